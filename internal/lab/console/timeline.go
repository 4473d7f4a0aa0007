package console

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/interleave"
)

const (
	gutter               = len("99")
	divider              = " │ "
	minColumn, maxColumn = 20, 68
)

// A piece is text in one style, which begins a new line of a column.
type piece struct {
	style style
	text  string
}

// Timeline prints what the search found of one strategy.
func Timeline(s Screen, t lab.Timeline) {
	s.paragraph(bold, t.Strategy+": "+t.How)
	s.paragraph(plain, t.Premise)
	s.line("")
	sideBySide(s, t.Headings(), t.Steps)
	s.line("")
	s.line(s.paint(styleOf(t.Verdict), string(t.Verdict)) + ": " + t.Outcome())
	s.paragraph(plain, t.Why+" "+t.Searched())
}

// sideBySide prints steps in a column for each caller.
func sideBySide(s Screen, headings []string, steps []interleave.Step) {
	needed := minColumn
	for _, step := range steps {
		for _, p := range pieces(step) {
			needed = max(needed, utf8.RuneCountInString(p.text))
		}
	}
	c := columns{s, len(headings), min(max((s.Width-gutter)/len(headings)-3, minColumn), maxColumn, needed)}
	head, rule := padding("", gutter), strings.Repeat("─", gutter)
	for _, title := range headings {
		head += s.paint(dim, divider) + s.paint(bold, title) + padding(title, c.width)
		rule += "─┼─" + strings.Repeat("─", c.width)
	}
	s.line(head)
	s.line(s.paint(dim, rule))
	for i, step := range steps {
		c.print(fmt.Sprintf("%*d", gutter, i+1), step.Column(), pieces(step))
	}
}

func pieces(step interleave.Step) []piece {
	all := []piece{{plain, step.Text}}
	if note := step.Note(); note != "" {
		all[0].text = "(" + note + ") " + step.Text
	}
	switch {
	case step.Kind == interleave.CallStep:
		all[0].style = bold
	case step.Kind == interleave.ReplyStep:
		all[0] = piece{bold, "← " + step.Text}
	case step.Kind == interleave.StallStep:
		all[0] = piece{yellow, "(" + step.Text + ")"}
	case step.WaitsFor != "" || step.Deadlock:
		all = append(all, piece{yellow, "→ " + step.Outcome()})
	case step.Result != "":
		all = append(all, piece{cyan, "→ " + step.Result})
	default:
		all[0].style = dim
	}
	if step.Wrong != "" {
		all = append(all, piece{red, "✗ " + step.Wrong})
	}
	return all
}

type columns struct {
	Screen
	count, width int
}

func (c columns) print(number string, column int, pieces []piece) {
	for _, p := range pieces {
		for _, text := range wrap(p.text, c.width, "  ") {
			cells := slices.Repeat([]string{padding("", c.width)}, 1+c.count)
			cells[0], cells[1+column] = c.paint(dim, number), c.paint(p.style, text)+padding(text, c.width)
			c.line(strings.Join(cells, c.paint(dim, divider)))
			number = padding("", gutter)
		}
	}
}
