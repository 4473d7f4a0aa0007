package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/shop/shop/internal/lab"
)

// A Table is a lab.Watcher that prints each result as its round ends.
type Table struct {
	screen  Screen
	plan    lab.Plan
	columns []lab.Column
	widths  []int // of the contender's name, and then of the columns
	bar     *progressbar.ProgressBar
	results []lab.Result
}

// NewTable prints the table's head. Progress shows on progress, if that is a terminal.
func NewTable(screen, progress Screen, plan lab.Plan, l *lab.Lab) *Table {
	t := &Table{screen: screen, plan: plan, columns: plan.Columns(), widths: []int{len("strategy")}}
	for _, c := range plan.Contenders {
		t.widths[0] = max(t.widths[0], len(c.Label()))
	}
	// Rows are printed before all are known, so each column is as wide as its figures can get.
	most := int64(plan.Buyers) * plan.Quantity
	widest := lab.Result{
		Count:   lab.Count{Sold: most, Oversold: most, Remaining: plan.Stock * int64(plan.SKUs)},
		Retries: 99_999, PerSecond: 99_999, P50: 9999, P99: 9999,
	}
	above, below := []string{""}, []string{"strategy"}
	for _, column := range t.columns {
		first, second := splitTitle(column.Title)
		above, below = append(above, first), append(below, second)
		t.widths = append(t.widths, max(len(first), len(second), len(column.Value(widest))))
	}
	t.bar = progressbar.NewOptions(plan.Buyers, progressbar.OptionSetWriter(progress), progressbar.OptionSetVisibility(progress.Terminal),
		progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())

	screen.paragraph(bold, plan.Scenario.Name+": "+plan.String())
	screen.paragraph(dim, l.Server.String()+"; in "+l.Database())
	screen.line("")
	screen.line(screen.paint(dim, strings.TrimRight(t.row(above), " ")))
	screen.line(screen.paint(dim, t.row(below)+"verdict"))
	return t
}

// splitTitle puts a title of several words on two lines.
func splitTitle(title string) (first, second string) {
	if first, second, ok := strings.Cut(title, " "); ok {
		if rest, ok := strings.CutPrefix(second, "and "); ok {
			return first + " and", rest
		}
		return first, second
	}
	return "", title
}

func (t *Table) row(cells []string) string {
	padded := []string{cells[0] + padding(cells[0], t.widths[0])}
	for i, cell := range cells[1:] {
		padded = append(padded, padding(cell, t.widths[i+1])+cell)
	}
	return strings.Join(padded, "  ") + "  "
}

// Progress moves the bar.
func (t *Table) Progress(p lab.Progress) {
	if p.Calls == 0 {
		t.bar.Reset()
		t.bar.Describe(fmt.Sprintf("%s (%d of %d)", p.Contender.Label(), p.Round, t.plan.Rounds()))
	}
	_ = t.bar.Set(p.Calls) // fails only when the screen has gone
}

// Finished prints a row. A blank line sets the groups apart, and in a sweep the contenders.
func (t *Table) Finished(r lab.Result) {
	_ = t.bar.Clear()
	if n := len(t.results); n > 0 {
		last := t.results[n-1]
		if last.Safe != r.Safe || last.Batched != r.Batched || t.plan.Sweep() && last.Strategy != r.Strategy {
			t.screen.line("")
		}
	}
	t.results = append(t.results, r)
	cells := []string{r.Contender.Label()}
	for _, column := range t.columns {
		cells = append(cells, column.Value(r))
	}
	t.screen.line(t.row(cells) + t.screen.paint(styleOf(r.Verdict), string(r.Verdict)))
}

// Close takes the bar away, and says what the table cannot.
func (t *Table) Close() {
	_ = t.bar.Clear()
	t.screen.line("")
	for _, r := range t.results {
		if r.Failed > 0 {
			t.screen.paragraph(yellow, fmt.Sprintf("%s: %d of the calls failed; --verbose shows the nodes' log. The first: %s", r.Contender.Label(), r.Failed, r.Failure))
		}
	}
	if len(t.results) == 0 {
		return
	}
	suggested := t.results[0]
	if i := slices.IndexFunc(t.results, func(r lab.Result) bool { return !r.Safe }); i >= 0 {
		suggested = t.results[i]
	}
	if i := slices.IndexFunc(t.results, func(r lab.Result) bool { return r.Verdict == lab.NotObserved }); i >= 0 {
		suggested = t.results[i]
		t.screen.paragraph(plain, `"not observed" is a flawed recipe that got away with it this time.`)
	}
	scenario := ""
	if t.plan.Scenario != lab.Scenarios[0] {
		scenario = " --scenario " + t.plan.Scenario.Name
	}
	t.screen.line("See why, statement by statement: " + t.screen.paint(bold, "shop race"+scenario+" --explain "+suggested.Strategy))
}
