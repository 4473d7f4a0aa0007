package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab/interleave"
)

// A Timeline is one interleaving that a search found, as it ran.
type Timeline struct {
	Scenario string   `json:"scenario"`
	Strategy string   `json:"strategy"`
	Safe     bool     `json:"safe"`
	How      string   `json:"how"`
	Premise  string   `json:"premise"`
	Callers  []string `json:"callers"` // each on a node of its own
	Steps    []Step   `json:"steps"`
	Count
	Verdict   Verdict `json:"verdict"`
	Why       string  `json:"why"`
	Schedules int     `json:"schedules"` // all of a safe strategy's; of a flawed recipe's, those up to the first that fails

	Words Words `json:"-"`
}

// A blame points out the step at which a recipe goes wrong: the last of a query that changed a row, or the first.
type blame struct {
	query string
	first bool
	what  string // @ is the step's caller
}

// Explain searches the interleavings of a few callers. It gives the first that breaks a flawed
// recipe. For a safe strategy it tries all, and gives the shortest in which the callers meet.
// It fails if the search ends otherwise than the strategy's Why says.
func (l *Lab) Explain(ctx context.Context, s *Scenario, strategy *Strategy) (Timeline, error) {
	c := Contender{Strategy: strategy, Scenario: s}
	contenders := slices.Repeat([]Contender{c}, max(2, strategy.callers))
	found, err := l.search(ctx, s.encounter, contenders...)
	if err != nil {
		return Timeline{}, fmt.Errorf("explain %s: %w", c.Name, err)
	}
	t := Timeline{
		Scenario: s.Name, Strategy: c.Name, Safe: c.Safe(), How: c.How, Premise: s.encounter.premise, Why: c.Why, Words: s.Words,
		Steps: found.Example.Steps, Count: found.example.Count, Verdict: found.example.Verdict, Schedules: found.Schedules,
	}
	for i := range contenders {
		t.Callers = append(t.Callers, interleave.Name(i))
	}
	t.annotate(strategy.blame)
	if c.Safe() != (found.Failed == 0) {
		err = fmt.Errorf("the search of %s ended as it never should: %s %s", c.Name, t.Verdict, found.example.Failure)
	}
	return t, err
}

// annotate marks the step that is to blame, and shows the end of a lease as a stall of its holder.
func (t *Timeline) annotate(b blame) {
	blamed, holder := -1, t.Callers[0]
	for i := range t.Steps {
		step := &t.Steps[i]
		wrote := step.Result == interleave.Changed(1)
		if wrote && step.Query == b.query && (blamed < 0 || !b.first) {
			blamed = i
		}
		if wrote && step.Query == "LockInsertExpiring" {
			holder = step.Caller
		}
		if step.Kind == interleave.StallStep {
			step.Caller = holder
		}
		if step.WaitsFor != "" && !slices.Contains(t.Callers, step.WaitsFor) {
			step.WaitsFor = holder
		}
	}
	if blamed >= 0 {
		t.Steps[blamed].Wrong = strings.ReplaceAll(b.what, "@", t.Steps[blamed].Caller)
	}
}

// Outcome gives the figures at the end as a sentence.
func (t Timeline) Outcome() string {
	w := t.Words
	return fmt.Sprintf("%s %d, %s %d, %s %d, %s %d", w.Stock, t.Stock, w.Sold, t.Sold, w.Remaining, t.Remaining, w.Oversold, t.Oversold)
}

// Searched says how far the search went.
func (t Timeline) Searched() string {
	if t.Safe {
		return fmt.Sprintf("It is safe in all %d interleavings of %d %ss.", t.Schedules, len(t.Callers), t.Words.Caller)
	}
	return fmt.Sprintf("The search found this after %s.", english.Count(t.Schedules, "interleaving"))
}

// Headings names the columns.
func (t Timeline) Headings() []string {
	headings := make([]string, len(t.Callers))
	for i, name := range t.Callers {
		headings[i] = fmt.Sprintf("%s %s, on node %d", t.Words.Caller, name, i+1)
	}
	return headings
}
