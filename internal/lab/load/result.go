package load

import (
	"cmp"
	"slices"
	"time"
)

// A Result is what a run measured.
type Result struct {
	Elapsed  time.Duration
	Replies  int // requests that were answered and judged
	Outcomes map[Outcome]int
	Resent   int           // tries after the first
	P50, P99 time.Duration // over all the replies

	Errors     int // requests that got no reply to judge
	FirstError error
}

// Rate is replies a second.
func (r Result) Rate() float64 { return float64(r.Replies) / r.Elapsed.Seconds() }

// RateOf is replies a second with one outcome.
func (r Result) RateOf(outcome Outcome) float64 {
	return float64(r.Outcomes[outcome]) / r.Elapsed.Seconds()
}

func (r *Result) fail(count int, err error) {
	r.Errors += count
	r.FirstError = cmp.Or(r.FirstError, err)
}

func summarize(workers []*worker, elapsed time.Duration) Result {
	result := Result{Elapsed: elapsed, Outcomes: map[Outcome]int{}}
	var latencies []time.Duration
	for _, w := range workers {
		latencies = append(latencies, w.latencies...)
		for outcome, count := range w.tally.Outcomes {
			result.Outcomes[outcome] += count
		}
		result.Resent += w.tally.Resent
		result.fail(w.tally.Errors, w.tally.FirstError)
	}
	slices.Sort(latencies)
	result.Replies, result.P50, result.P99 = len(latencies), Percentile(latencies, 50), Percentile(latencies, 99)
	return result
}

// Percentile is the least of sorted that percent of them do not exceed, or 0 if there are none.
func Percentile(sorted []time.Duration, percent int) time.Duration {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)*percent+99)/100-1]
}
