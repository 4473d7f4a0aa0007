package lab

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab/scratch"
)

// A Count is what the database holds, and how far the replies disagree. For sms, a unit is a code.
type Count struct {
	Stock     int64 `json:"stock"`
	Sold      int64 `json:"sold"`      // units in pending and paid orders
	Remaining int64 `json:"remaining"` // by the stock column
	Oversold  int64 `json:"oversold"`  // units promised, or put on sale again, beyond the stock

	Miscounted       int64 `json:"miscounted"` // how far the stock column is from stock less sold
	RefusedInStock   int64 `json:"refused_in_stock"`
	ReturnedTwice    int64 `json:"returned_twice"`     // orders
	PaidAndCancelled int64 `json:"paid_and_cancelled"` // orders
	Mismatched       int64 `json:"mismatched"`         // replies that the database does not bear out
}

// A Verdict is one of those below, or the name of a fault.
type Verdict string

// The verdicts that name no fault.
const (
	Safe         Verdict = "safe"
	NotObserved  Verdict = "not observed" // a flawed recipe got away with it this time
	Inconclusive Verdict = "inconclusive" // calls failed, or there were none
)

// Broken reports whether the verdict names a fault.
func (v Verdict) Broken() bool { return v != Safe && v != NotObserved && v != Inconclusive }

// verdict names the gravest fault in a count.
func (c Contender) verdict(count Count, conclusive bool) Verdict {
	switch {
	case count.ReturnedTwice > 0:
		return "returned twice"
	case count.PaidAndCancelled > 0:
		return "paid and cancelled"
	case count.Oversold > 0:
		return Verdict(c.Scenario.Words.Oversold)
	case count.Miscounted > 0:
		return "miscounted"
	case count.RefusedInStock > 0:
		return "refused in stock"
	case count.Mismatched > 0:
		return "replies disagree"
	case !conclusive:
		return Inconclusive
	case c.Safe():
		return Safe
	default:
		return NotObserved
	}
}

// A Result is one round.
type Result struct {
	Scenario string `json:"scenario"`
	Strategy string `json:"strategy"`
	Safe     bool   `json:"safe"` // it is one of the shop's own strategies; Verdict says how it did
	Batched  bool   `json:"batched"`
	Count
	Verdict Verdict `json:"verdict"`

	Concurrency int    `json:"concurrency,omitzero"`
	Calls       int64  `json:"calls"`
	Failed      int64  `json:"failed"`           // calls that were neither accepted nor refused
	Failure     string `json:"failure,omitzero"` // the first of them
	Busy        int64  `json:"busy"`             // 503 replies
	Retries     int64  `json:"retries"`          // transactions run again, and calls sent again after a 503
	Deadlocks   int64  `json:"deadlocks"`

	PerSecond float64 `json:"per_second"`
	P50       Millis  `json:"p50_ms"`
	P99       Millis  `json:"p99_ms"`

	Contender Contender `json:"-"`
}

// A RaceReport is the JSON of a race.
type RaceReport struct {
	Server   scratch.Server `json:"server"`
	Settings Settings       `json:"knobs"`
	Results  []Result       `json:"results"`
}

// Finding is the verdict with its figure.
func (r Result) Finding() string {
	if r.Verdict == Inconclusive {
		return fmt.Sprintf("%s: %s failed", r.Verdict, english.Number(r.Failed))
	}
	// The gravest fault is the verdict.
	if figure := cmp.Or(r.ReturnedTwice, r.PaidAndCancelled, r.Oversold, r.Miscounted, r.RefusedInStock, r.Mismatched); figure > 0 {
		return english.Number(figure) + " " + string(r.Verdict)
	}
	return string(r.Verdict)
}

// SoldWithinStock leaves out the units that Oversold counts. One product can be oversold while another has stock left.
func (c Contender) SoldWithinStock(count Count) int64 {
	if c.Scenario == &orderStatus { // whose phantom units are on sale, not sold
		return count.Sold
	}
	return count.Sold - count.Oversold
}

// Millis is a time in milliseconds.
type Millis float64

func millis(d time.Duration) Millis { return Millis(d.Microseconds()) / 1000 }

func (m Millis) String() string {
	if m < 9.95 {
		return fmt.Sprintf("%.1f", float64(m))
	}
	return english.Number(int64(m + 0.5))
}

// Rate is PerSecond, as tables show it.
func (r Result) Rate() string { return english.Number(int64(r.PerSecond + 0.5)) }

// A Column is one figure of a result, as tables show it.
type Column struct {
	Title string
	Value func(Result) string
}

// Columns lists the figures of the plan's results.
func (p Plan) Columns() []Column {
	var sweep []Column
	if p.Sweep() {
		sweep = []Column{{"at once", func(r Result) string { return english.Number(r.Concurrency) }}}
	}
	words := p.Scenario.Words
	return slices.Concat(sweep, []Column{
		{words.Sold, func(r Result) string { return english.Number(r.Sold) }},
		{words.Remaining, func(r Result) string { return english.Number(r.Remaining) }},
		{words.Oversold, func(r Result) string { return english.Number(r.Oversold) }},
	}, p.Scenario.Extra, []Column{
		{"retries", func(r Result) string { return english.Number(r.Retries) }},
		{"deadlocks", func(r Result) string { return english.Number(r.Deadlocks) }},
		{words.Rate, Result.Rate},
		{"p50 ms", func(r Result) string { return r.P50.String() }},
		{"p99 ms", func(r Result) string { return r.P99.String() }},
	})
}
