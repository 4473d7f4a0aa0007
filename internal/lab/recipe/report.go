package recipe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
)

// A Verdict is the answer to a check.
type Verdict string

// The verdicts.
const (
	Safe       Verdict = "safe"
	Broken     Verdict = "broken"
	Incomplete Verdict = "incomplete" // none failed, but not all were tried
)

// A Report is what a check found.
type Report struct {
	Recipe    string         `json:"recipe"`
	Isolation Level          `json:"isolation"`
	Server    scratch.Server `json:"server"`
	Sessions  []string       `json:"sessions"` // the kind of each, from A on

	Verdict   Verdict `json:"verdict"`
	Schedules int     `json:"schedules"`
	Failed    int     `json:"failed"`
	Deadlocks int     `json:"deadlocks"`
	CutShort  string  `json:"cut_short,omitzero"` // why

	// Timeline is the shortest interleaving that fails. If none does, it is one in which the sessions meet.
	Timeline    []interleave.Step `json:"timeline"`
	FailedCheck string            `json:"failed_check,omitzero"`
	Left        []string          `json:"left,omitzero"` // the tables after a failure

	Warnings  []string `json:"warnings"`
	CannotSee []string `json:"cannot_see"`

	Summary string `json:"-"`
	Source  string `json:"-"`
}

func (c *checker) report(found interleave.Result, byTime bool) Report {
	r := Report{
		Recipe: c.recipe.Name, Isolation: c.level, Server: c.db.Server, Summary: c.recipe.Summary, Source: c.recipe.Source,
		Verdict: Safe, Schedules: found.Schedules, Failed: found.Failed, Deadlocks: found.Deadlocks, CutShort: found.CutShort,
		Timeline: found.Example.Steps, FailedCheck: found.Example.Fault, Left: found.Example.Left,
		CannotSee: []string{"a race inside one statement", "more sessions, or other data", "a crash", "chance", "time passing, such as a timeout or the end of a lease"},
	}
	for _, s := range c.sessions {
		r.Sessions = append(r.Sessions, s.script.name)
	}
	statements := c.recipe.sessionStatements()
	if i := slices.IndexFunc(statements, func(s statement) bool { return s.tokens.At(0, "call") }); i >= 0 && r.CutShort == "" {
		r.CutShort = fmt.Sprintf("the CALL on line %d runs as one step (write the procedure's statements in the session)", statements[i].line)
	}
	if r.Failed > 0 {
		r.Verdict = Broken
	} else if r.CutShort != "" {
		r.Verdict = Incomplete
	}
	warn := func(when bool, format string, args ...any) {
		if when {
			r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
		}
	}
	var unreached []string
	for _, s := range statements {
		if !c.reached[s.line] {
			unreached = append(unreached, strconv.Itoa(s.line))
		}
	}
	warn(unreached != nil && r.CutShort == "", "Some lines never ran, so nothing is known of them: %s.", strings.Join(unreached, ", "))
	warn(r.Failed == r.Schedules && r.Failed > 0 && r.CutShort == "", "It fails even when the sessions run one after another, so the fault is not a race.")
	warn(c.gaveUp > 0, "In %d of the interleavings a session gave up after %d tries.", c.gaveUp, c.tries)
	warn(byTime, "A statement counted as waiting once it had run for %v, so a slow one may have hidden an interleaving. "+
		"To ask the server instead, the user needs PROCESS (on MySQL, SELECT on performance_schema too), and the recipe no LOCK TABLES.", interleave.Patience)
	return r
}

// Finding is the rest of the sentence that the verdict begins.
func (r Report) Finding() string {
	of := fmt.Sprintf("%d interleavings of %d sessions", r.Schedules, len(r.Sessions))
	if r.Schedules == 1 {
		of = strings.Replace(of, "interleavings", "interleaving", 1)
	}
	text := map[Verdict]string{
		Safe:       " in all " + of,
		Broken:     fmt.Sprintf(" in %d of %s", r.Failed, of),
		Incomplete: ": no failure in " + of,
	}[r.Verdict]
	if r.CutShort != "" {
		text += ", but the search was cut short, as " + r.CutShort
	}
	switch r.Deadlocks {
	case 0:
		return text + "; none deadlocks."
	case 1:
		return text + "; 1 deadlocks."
	default:
		return fmt.Sprintf("%s; %d deadlock.", text, r.Deadlocks)
	}
}

// Limits says what no search can see.
func (r Report) Limits() string { return "It cannot see: " + strings.Join(r.CannotSee, "; ") + "." }

// Headings names the columns of the timeline.
func (r Report) Headings() []string {
	headings := make([]string, len(r.Sessions))
	for i, kind := range r.Sessions {
		headings[i] = kind + " " + interleave.Name(i)
	}
	return headings
}
