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

func (l *Lab) newRound(ctx context.Context, c Contender, k Settings) (*round, error) {
	workload, err := c.Scenario.setUp(ctx, l, c, k)
	if err != nil {
		return nil, fmt.Errorf("set up %s: %w", c.ID(), err)
	}
	return &round{Contender: c, workload: workload, token: l.token, tally: tally{}}, nil
}

func (h *round) setHeaders(c call, set func(name, value string)) {
	set("Authorization", "Bearer "+h.token)
	set("Content-Type", "application/json")
	if c.key != "" {
		set("Idempotency-Key", c.key)
	}
}

// recordCall notes that a call is on its way.
func (h *round) recordCall(c call) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.calls++; h.calls == 1 {
		h.start = time.Now()
	}
	t := h.tally[c.subject]
	t.unknown++
	h.tally[c.subject] = t
}

func (h *round) build(c call, r *load.Request) {
	r.Header.SetMethod(http.MethodPost)
	r.Header.SetRequestURI(c.path)
	r.SetBodyString(c.body)
	h.setHeaders(c, r.Header.Set)
	h.recordCall(c)
}

// recordReply takes in a reply.
func (h *round) recordReply(a subject, status int, body []byte) outcome {
	h.mu.Lock()
	defer h.mu.Unlock()
	t, o := h.tally[a], outcomeOf(status)
	switch o {
	case busy:
		h.busy++
		return o
	case failed:
		h.fail(1, fmt.Sprintf("%d %.200s", status, body))
		return o
	case accepted:
		t.accepted++
	case refused:
		t.refused++
	}
	t.unknown--
	h.tally[a] = t
	if rateOf := h.Scenario.rateOf; rateOf == "" || rateOf == o {
		h.rated, h.end = h.rated+1, time.Now()
	}
	return o
}

func (h *round) fail(calls int64, why string) {
	if h.failed += calls; h.failure == "" {
		h.failure = why
	}
}

// result gives the result so far. No call may be under way.
func (h *round) result(ctx context.Context) (Result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	count, err := h.count(ctx, h.tally)
	if err != nil {
		return Result{}, fmt.Errorf("count %s: %w", h.ID(), err)
	}
	result := Result{
		Contender: h.Contender, Scenario: h.Scenario.Name, Strategy: h.Name, Safe: h.Safe(), Batched: h.Batched,
		Count: count, Verdict: h.verdict(count, h.rated > 0 && h.failed == 0),
		Calls: h.calls, Failed: h.failed, Failure: h.failure, Busy: h.busy,
	}
	if h.rated > 0 {
		result.PerSecond = float64(h.rated) / h.end.Sub(h.start).Seconds()
	}
	return result, nil
}
