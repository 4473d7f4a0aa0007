package labpage

import (
	"fmt"
	"math"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/scratch"
)

// A board is a race as three bar charts that share their rows, and as a table.
type board struct {
	Scenario *lab.Scenario
	Plan     lab.Plan
	Path     string // of the race
	Settings string // a link to the form with its settings
	Begun    bool
	Running  bool
	Status   string
	Server   scratch.Server
	Groups   []group
	Results  []lab.Result
	Short    bool // a round was cut off before all its calls
}

type group struct {
	Title string
	Rows  []row
}

// A row is a round. One that has not ended has no Result.
type row struct {
	lab.Contender
	Concurrency int
	Result      *lab.Result
	Live        bool
	Calls       int

	// Lengths and places, as shares of a chart's width.
	Sold, StockLine, Oversold, Speed, P50, P99 share
}

// A share prints as an SVG length.
type share float64

func (s share) String() string { return fmt.Sprintf("%.2f%%", 100*float64(s)) }

func shareOf[N ~int64 | ~float64](part, whole N) share {
	return share(float64(part) / math.Max(float64(whole), math.SmallestNonzeroFloat64))
}

func newBoard(s *lab.Scenario, r race) board {
	b := board{Scenario: s, Plan: r.plan, Begun: r.plan.Scenario != nil, Server: r.server, Results: r.results}
	if !b.Begun {
		return b
	}
	b.Running, b.Status = r.ending == "", r.status()
	b.Path, b.Settings = r.path(), "/lab?"+valuesOf(r.plan).Encode()
	scale, round := scaleOf(r.results), 0
	for _, c := range r.plan.Contenders {
		for _, concurrency := range r.plan.Concurrency {
			one := row{Contender: c, Concurrency: concurrency}
			if round++; round <= len(r.results) {
				one.draw(&r.results[round-1], scale)
				b.Short = b.Short || one.Result.Calls < int64(r.plan.Buyers)
			} else if b.Running && round == r.at.Round {
				one.Live, one.Calls = true, r.at.Calls
			}
			b.add(one)
		}
	}
	return b
}

func (b *board) add(one row) {
	title := "Flawed recipes"
	switch {
	case one.Batched:
		title = "Safe strategies, batched"
	case one.CanBatch():
		title = "Safe strategies, one transaction each"
	case one.Safe():
		title = "Safe strategies"
	}
	if n := len(b.Groups); n == 0 || b.Groups[n-1].Title != title {
		b.Groups = append(b.Groups, group{Title: title})
	}
	last := &b.Groups[len(b.Groups)-1]
	last.Rows = append(last.Rows, one)
}

// A scale is the figure that fills each chart.
type scale struct {
	units   int64
	speed   float64
	latency lab.Millis
}

func scaleOf(results []lab.Result) (s scale) {
	for _, r := range results {
		s = scale{max(s.units, r.Stock+r.Oversold), max(s.speed, r.PerSecond), max(s.latency, r.P99)}
	}
	return s
}

func (r *row) draw(result *lab.Result, s scale) {
	r.Result = result
	r.Sold, r.StockLine = shareOf(r.SoldWithinStock(result.Count), s.units), shareOf(result.Stock, s.units)
	r.Oversold, r.Speed = shareOf(result.Oversold, s.units), shareOf(result.PerSecond, s.speed)
	r.P50, r.P99 = shareOf(result.P50, s.latency), shareOf(result.P99, s.latency)
}

func (r race) status() string {
	broken := 0
	for _, result := range r.results {
		if result.Verdict.Broken() {
			broken++
		}
	}
	switch {
	case r.ending == finished:
		return fmt.Sprintf("Finished: %d of %d went wrong.", broken, len(r.results))
	case r.ending == stopped:
		return fmt.Sprintf("Stopped after %d of %d.", len(r.results), r.plan.Rounds())
	case r.ending == failed:
		return "The race failed. The shop's log has the cause."
	case r.at.Round == 0:
		return "Making a scratch database…"
	default:
		return fmt.Sprintf("Racing %s (%d of %d)…", r.at.Contender.Label(), r.at.Round, r.plan.Rounds())
	}
}
