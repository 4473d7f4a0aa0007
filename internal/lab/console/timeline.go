package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shop/shop/internal/lab"
)

const (
	gutter           = len("99")
	divider          = " │ "
	minLane, maxLane = 20, 68
)

// A piece is text in one style, which begins a new line of a lane.
type piece struct {
	style style
	text  string
}

// Timeline prints the callers' steps side by side.
func Timeline(s Screen, t lab.Timeline) {
	s.paragraph(bold, t.Strategy+": "+t.How)
	s.paragraph(plain, t.Premise)
	s.line("")

	l := lanes{s, len(t.Callers), min(max((s.Width-gutter)/len(t.Callers)-3, minLane), maxLane)}
	head, rule := padding("", gutter), strings.Repeat("─", gutter)
	for i, name := range t.Callers {
		title := fmt.Sprintf("%s %s, on node %d", t.Words.Caller, name, i+1)
		head += s.paint(dim, divider) + s.paint(bold, title) + padding(title, l.width)
		rule += "─┼─" + strings.Repeat("─", l.width)
	}
	s.line(head)
	s.line(s.paint(dim, rule))
	for i, step := range t.Steps {
		l.print(fmt.Sprintf("%*d", gutter, i+1), slices.Index(t.Callers, step.Caller), pieces(step))
	}

	s.line("")
	s.line(s.paint(styleOf(t.Verdict), string(t.Verdict)) + ": " + t.Outcome())
	s.paragraph(plain, t.Why)
}

func pieces(step lab.Step) []piece {
	all := []piece{{plain, step.Text}}
	switch {
	case step.Kind == lab.CallStep:
		all[0] = piece{bold, step.Text}
	case step.Kind == lab.ReplyStep:
		all[0] = piece{bold, "← " + step.Text}
	case step.Kind == lab.StallStep:
		all[0] = piece{yellow, "(" + step.Text + ")"}
	case step.WaitsFor != "":
		all = append(all, piece{yellow, "→ " + step.Result + ": waits for " + step.WaitsFor})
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

// lanes is a column for each caller.
type lanes struct {
	Screen
	count, width int
}

func (l lanes) print(number string, lane int, pieces []piece) {
	for _, p := range pieces {
		for _, text := range wrap(p.text, l.width, "  ") {
			cells := slices.Repeat([]string{padding("", l.width)}, 1+l.count)
			cells[0], cells[1+lane] = l.paint(dim, number), l.paint(p.style, text)+padding(text, l.width)
			l.line(strings.Join(cells, l.paint(dim, divider)))
			number = padding("", gutter)
		}
	}
}
