package webhook

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/shop/shop/internal/event"
)

const (
	// downAfter failures in a row mean that the receiver is at fault, and not the events.
	downAfter = 32
	// The wait between probes doubles from firstProbe to lastProbe.
	firstProbe = time.Second
	lastProbe  = 30 * time.Second
	// What failed this shortly before an outage counts as part of it, since a receiver may come and go.
	outageMargin = 10 * time.Minute
	// unknownOutage is the length assumed of one that another run saw begin. It outlasts every back-off.
	unknownOutage = 7 * 24 * time.Hour
)

// health is what the latest posts say of a receiver.
type health struct {
	mu       sync.Mutex
	failures int // in a row
	problem  string
	since    time.Time // the first of those failures
	probeAt  time.Time
	ended    time.Time // the start of an outage that is over, until the outbox is told
}

// newHealth takes over the problem that another run has stored.
func newHealth(problem string) *health {
	if problem == "" {
		return &health{}
	}
	return &health{failures: 1, problem: problem, since: time.Now().Add(-unknownOutage)}
}

func (h *health) fail(problem string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failures == 0 {
		h.since, h.probeAt = time.Now(), time.Now().Add(firstProbe)
	}
	h.failures, h.problem = h.failures+1, problem
}

func (h *health) succeed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failures > 0 && h.ended.IsZero() && time.Since(h.since) >= firstProbe { // shorter failures are left to the back-off
		h.ended = h.since
	}
	h.failures, h.problem = 0, ""
}

func (h *health) down() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failures >= downAfter
}

// allowOne lets the next event be posted, as the probe of a receiver that has no backlog.
func (h *health) allowOne() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures = min(h.failures, downAfter-1)
}

// take gives the present problem, and what is to be done now.
func (h *health) take() (problem string, probe bool, ended time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if probe = h.failures > 0 && !time.Now().Before(h.probeAt); probe {
		h.probeAt = time.Now().Add(min(max(firstProbe, time.Since(h.since)), lastProbe))
	}
	ended, h.ended = h.ended, time.Time{}
	return h.problem, probe, ended
}

// checkReceiver probes a receiver that is failing, has the outbox catch up once it is back, and stores its problem for the dashboard.
func (r *relayRun) checkReceiver(ctx context.Context) error {
	problem, probe, ended := r.health.take()
	if !ended.IsZero() {
		if err := r.Outbox.HastenWebhooks(ctx, ended.Add(-outageMargin)); err != nil {
			return err
		}
	}
	if problem != r.problem {
		if r.problem = problem; problem != "" && time.Since(r.loggedAt) > lastProbe {
			r.loggedAt = time.Now()
			slog.Warn("a webhook did not get through", "problem", problem)
		}
		if err := r.reading.SetProblem(ctx, problem); err != nil {
			return err
		}
	}
	if !probe {
		return nil
	}
	if r.health.down() {
		if err := r.probeWithFeed(ctx); err != nil || !r.health.down() {
			return err
		}
	}
	// In a quiet shop no new event would show that the receiver is back. This probe may hang, so new events do not wait for it.
	r.probes.Go(func() {
		if arrived, _ := r.Outbox.ProbeWaiting(ctx, r.SendStored); arrived { // after an error, the next probe tries again
			r.health.succeed()
		}
	})
	return nil
}

// probeWithFeed posts a sample of the backlog, so that a receiver that refuses only some events is not taken for down. A failure leaves no row.
func (r *relayRun) probeWithFeed(ctx context.Context) error {
	sample, err := r.reading.Sample(ctx)
	if err != nil {
		return err
	}
	if len(sample) == 0 {
		r.health.allowOne()
	}
	var underWay sync.WaitGroup
	var mu sync.Mutex
	defer underWay.Wait()
	return render(ctx, r.Orders, sample, false, func(e event.Event, body []byte) {
		underWay.Go(func() {
			if r.try(ctx, e, body) == nil {
				mu.Lock()
				defer mu.Unlock()
				r.probed[e.ID] = true
			}
		})
	})
}
