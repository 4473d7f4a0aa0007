package lab

import (
	"context"
	"errors"
	"fmt"
)

// A Timeline is one forced interleaving, as it ran.
type Timeline struct {
	Scenario string   `json:"scenario"`
	Strategy string   `json:"strategy"`
	Safe     bool     `json:"safe"`
	How      string   `json:"how"`
	Premise  string   `json:"premise"`
	Callers  []string `json:"callers"` // each on a node of its own
	Steps    []Step   `json:"steps"`
	Count
	Verdict Verdict `json:"verdict"`
	Why     string  `json:"why"`

	Words Words `json:"-"`
}

// Explain attacks a strategy with the interleaving that breaks its kind, and
// records what the database did. It fails if the attack does not end as the
// strategy's Why says, so that no timeline carries a sentence that is untrue of it.
func (l *Lab) Explain(ctx context.Context, s *Scenario, strategy *Strategy) (t Timeline, err error) {
	c := Contender{Strategy: strategy, Scenario: s}
	h, err := l.newHeat(ctx, c, Knobs{Stock: 1, Quantity: 1, SKUs: 1, Buyers: strategy.callers})
	if err != nil {
		return t, err
	}
	t = Timeline{Scenario: s.Name, Strategy: c.Name, Safe: c.Safe(), How: c.How, Premise: s.premise, Why: c.Why, Words: s.Words}
	d := &director{ctx: ctx, scenario: s, heat: h, over: make(chan struct{})}
	for i := range strategy.callers {
		t.Callers = append(t.Callers, string(rune('A'+i)))
		d.callers = append(d.callers, &caller{name: t.Callers[i], call: s.cast(h.course, i), moves: make(chan func() Step)})
	}
	f, err := l.newFleet(ctx, c, len(d.callers), d.wraps)
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	for i, url := range f.urls() {
		d.callers[i].url = url
	}

	defer d.dismiss()
	d.rolling.Store(true)
	if strategy.attack(d); d.err != nil {
		return t, fmt.Errorf("attack %s: %w", c.Name, d.err)
	}
	result, err := h.judge(ctx)
	t.Steps, t.Count, t.Verdict = d.steps, result.Count, result.Verdict
	if err == nil && (c.Safe() && t.Verdict != Safe || !c.Safe() && !t.Verdict.Broken()) {
		err = fmt.Errorf("the attack on %s ended as it never should: %s %s", c.Name, t.Verdict, result.Failure)
	}
	return t, err
}

// Outcome gives the judge's figures as a sentence.
func (t Timeline) Outcome() string {
	w := t.Words
	return fmt.Sprintf("%s %d, %s %d, %s %d, %s %d", w.Stock, t.Stock, w.Sold, t.Sold, w.Remaining, t.Remaining, w.Oversold, t.Oversold)
}

// Headings names the columns.
func (t Timeline) Headings() []string {
	headings := make([]string, len(t.Callers))
	for i, name := range t.Callers {
		headings[i] = fmt.Sprintf("%s %s, on node %d", t.Words.Caller, name, i+1)
	}
	return headings
}
