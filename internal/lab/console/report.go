package console

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/recipe"
)

// Report prints a recipe's verdict, and the interleaving that breaks it.
func Report(s Screen, r recipe.Report) {
	s.paragraph(dim, r.Recipe+" at "+r.Isolation.SQL()+", on "+r.Server.Product())
	s.paragraph(map[recipe.Verdict]style{recipe.Safe: green, recipe.Broken: red, recipe.Incomplete: yellow}[r.Verdict], string(r.Verdict)+r.Finding())
	if r.Verdict == recipe.Broken {
		s.line("")
		sideBySide(s, r.Headings(), r.Timeline)
		s.line("")
		s.paragraph(red, "✗ not true: "+r.FailedCheck)
		for _, table := range r.Left {
			s.paragraph(plain, table)
		}
	}
	for _, warning := range r.Warnings {
		s.paragraph(yellow, warning)
	}
	if r.Verdict != recipe.Broken {
		s.paragraph(dim, r.Limits())
	}
}

// Recipes lists the recipes that ship with the shop.
func Recipes(s Screen, all []recipe.Known) {
	const nameWidth = 20
	for _, known := range all {
		for _, line := range wrap(known.Name+padding(known.Name, nameWidth)+known.Summary, max(s.Width, 2*nameWidth), strings.Repeat(" ", nameWidth)) {
			s.line(line)
		}
	}
	s.line("")
	s.line("Run one with `shop check NAME`. Copy it with `shop check NAME --print > mine.sql`.")
}

// A SearchProgress shows that a long search is going on: in one line of a terminal, or a line now and then in a log.
type SearchProgress struct {
	screen      Screen
	start, next time.Time
}

// NewSearchProgress shows nothing in the first two seconds.
func NewSearchProgress(s Screen) *SearchProgress {
	return &SearchProgress{screen: s, start: time.Now(), next: time.Now().Add(2 * time.Second)}
}

// Show is for recipe.Options.
func (p *SearchProgress) Show(sofar interleave.Result, _ interleave.Outcome) {
	if time.Now().Before(p.next) {
		return
	}
	text := fmt.Sprintf("%s interleavings in %v, %s failed. Ctrl-C stops.", english.Number(sofar.Schedules), time.Since(p.start).Round(time.Second), english.Number(sofar.Failed))
	if p.screen.Terminal {
		p.next = time.Now().Add(200 * time.Millisecond)
		_, _ = io.WriteString(p.screen, clearLine+text)
	} else {
		p.next = time.Now().Add(10 * time.Second)
		p.screen.line(text)
	}
}

const clearLine = "\r\x1b[K"

// Close takes the line away.
func (p *SearchProgress) Close() {
	if p.screen.Terminal {
		_, _ = io.WriteString(p.screen, clearLine)
	}
}
