package lab

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/shop/shop/internal/lab/load"
)

// An outcome is what a reply means.
type outcome = load.Outcome

const (
	accepted outcome = "accepted"
	refused  outcome = "refused"
	busy             = load.Again
	failed   outcome = "failed"
)

func outcomeOf(status int) outcome {
	switch status {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted:
		return accepted
	case http.StatusConflict, http.StatusTooManyRequests:
		return refused
	case http.StatusServiceUnavailable:
		return busy
	default:
		return failed
	}
}

// A tally is what the callers were told.
type tally map[subject]told

type told struct {
	accepted, refused int64
	unknown           int64 // calls that may or may not have taken effect
}

// mismatch is how far the records are from anything that the replies allow.
func (t told) mismatch(records int64) int64 {
	return max(0, t.accepted-records, records-t.accepted-t.unknown)
}

// A round is one contender's run of a workload.
type round struct {
	Contender
	workload
	token string

	mu           sync.Mutex
	tally        tally
	start, end   time.Time // from the first call to the last reply that counts for speed
	rated, calls int64
	busy, failed int64
	failure      string
}

func (l *Lab) newRound(ctx context.Context, c Contender, settings Settings) (*round, error) {
	workload, err := c.Scenario.setUp(ctx, l, c, settings)
	if err != nil {
		return nil, fmt.Errorf("set up %s: %w", c.ID(), err)
	}
	return &round{Contender: c, workload: workload, token: l.token, tally: tally{}}, nil
}

func (rnd *round) setHeaders(c call, set func(name, value string)) {
	set("Authorization", "Bearer "+rnd.token)
	set("Content-Type", "application/json")
	if c.key != "" {
		set("Idempotency-Key", c.key)
	}
}

// recordCall notes that a call is on its way.
func (rnd *round) recordCall(c call) {
	rnd.mu.Lock()
	defer rnd.mu.Unlock()
	if rnd.calls++; rnd.calls == 1 {
		rnd.start = time.Now()
	}
	t := rnd.tally[c.subject]
	t.unknown++
	rnd.tally[c.subject] = t
}

func (rnd *round) build(c call, r *load.Request) {
	r.Header.SetMethod(http.MethodPost)
	r.Header.SetRequestURI(c.path)
	r.SetBodyString(c.body)
	rnd.setHeaders(c, r.Header.Set)
	rnd.recordCall(c)
}

// recordReply takes in a reply.
func (rnd *round) recordReply(a subject, status int, body []byte) outcome {
	rnd.mu.Lock()
	defer rnd.mu.Unlock()
	t, o := rnd.tally[a], outcomeOf(status)
	switch o {
	case busy:
		rnd.busy++
		return o
	case failed:
		rnd.fail(1, fmt.Sprintf("%d %.200s", status, body))
		return o
	case accepted:
		t.accepted++
	case refused:
		t.refused++
	}
	t.unknown--
	rnd.tally[a] = t
	if rateOf := rnd.Scenario.rateOf; rateOf == "" || rateOf == o {
		rnd.rated, rnd.end = rnd.rated+1, time.Now()
	}
	return o
}

func (rnd *round) fail(calls int64, why string) {
	if rnd.failed += calls; rnd.failure == "" {
		rnd.failure = why
	}
}

// result gives the result so far. No call may be under way.
func (rnd *round) result(ctx context.Context) (Result, error) {
	rnd.mu.Lock()
	defer rnd.mu.Unlock()
	count, err := rnd.count(ctx, rnd.tally)
	if err != nil {
		return Result{}, fmt.Errorf("count %s: %w", rnd.ID(), err)
	}
	result := Result{
		Contender: rnd.Contender, Scenario: rnd.Scenario.Name, Strategy: rnd.Name, Safe: rnd.Safe(), Batched: rnd.Batched,
		Count: count, Verdict: rnd.verdict(count, rnd.rated > 0 && rnd.failed == 0),
		Calls: rnd.calls, Failed: rnd.failed, Failure: rnd.failure, Busy: rnd.busy,
	}
	if rnd.rated > 0 {
		result.PerSecond = float64(rnd.rated) / rnd.end.Sub(rnd.start).Seconds()
	}
	return result, nil
}
