package outbox

import (
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	sendTimeout = 15 * time.Second            // the least that Standard Webhooks recommends
	lease       = sendTimeout + 5*time.Second // no send outlasts its claim

	// An idle dispatcher looks less and less often, but before its pool would drop the connection.
	quickPoll = 2 * time.Millisecond
	slowPoll  = 500 * time.Millisecond

	// failurePause follows each round while nothing gets through, so that a dead receiver does not keep the database busy.
	failurePause = 100 * time.Millisecond
	// stopGrace is how long a stopping node waits for a send that is safe to repeat, and for the database.
	stopGrace = 2 * time.Second
	logEvery  = 10 * time.Second
)

// A dispatcher works in rounds: one transaction records the sends that have
// ended and claims a message for each free slot. So the batches grow with the
// load, and a crash leaves in doubt only what was really under way.
type dispatcher struct {
	policy
	id      int64
	channel Channel
	db      *store.DB
	send    Sender
	wakeups <-chan struct{}
	results chan result

	claimed  map[string]bool      // claimed, and not recorded yet
	ended    map[outcome][]string // those of them whose send is over
	position position
	failures int // in a row
	loggedAt time.Time
}

type result struct {
	id string
	outcome
}

// Dispatch sends a channel's messages until ctx ends, then finishes those under way.
// Any number of nodes may dispatch one channel; a node that does not leaves its messages alone.
func (o *Outbox) Dispatch(ctx context.Context, channel Channel, send Sender) {
	p := policies[channel]
	d := &dispatcher{
		policy: p, id: 1 + rand.Int64N(math.MaxInt64), channel: channel, send: send,
		db: o.db.Fork("outbox-"+string(channel), 1), wakeups: o.wakeups[channel],
		results: make(chan result, p.slots), claimed: map[string]bool{}, ended: map[outcome][]string{}, position: position{at: queueStart},
	}
	// The work outlives ctx, because a send or a commit that is cut short has an unknown outcome.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	d.run(ctx, work)
	if d.atLeastOnce {
		defer time.AfterFunc(stopGrace, abandon).Stop()
	}
	d.drain(context.WithoutCancel(ctx))
}

func (d *dispatcher) run(ctx, work context.Context) {
	for poll := quickPoll; ctx.Err() == nil; {
		busy, err := d.round(work)
		switch {
		case err != nil:
			d.warn("cannot reach the outbox", "error", err)
			wait.Sleep(ctx, slowPoll)
		case busy && d.failures >= d.slots:
			wait.Sleep(ctx, failurePause)
		case busy:
			poll = quickPoll
		}
		select {
		case r := <-d.results:
			d.collect(r)
		case <-d.wakeups:
			poll = quickPoll
		case <-time.After(poll):
			poll = min(2*poll, slowPoll)
		case <-ctx.Done():
		}
	}
}

// round reports whether it found anything to do.
func (d *dispatcher) round(ctx context.Context) (bool, error) {
	for len(d.results) > 0 {
		d.collect(<-d.results)
	}
	free := d.slots - d.underWay()
	if free == 0 {
		return false, nil
	}
	if len(d.ended) == 0 || d.position.stale() {
		if due, err := d.position.seek(ctx, d.db, d.channel); err != nil || !due && len(d.ended) == 0 {
			return false, err
		}
	}
	claims, progress, err := d.recordAndClaim(ctx, free)
	for _, c := range claims {
		go d.attempt(ctx, c)
	}
	return progress, err
}

func (d *dispatcher) attempt(ctx context.Context, c claim) {
	ctx, cancel := context.WithDeadline(ctx, c.deadline)
	defer cancel()
	d.results <- result{c.ID, d.outcomeOf(d.send(ctx, c.Message), c.attempt)}
}

func (d *dispatcher) collect(r result) {
	d.ended[r.outcome] = append(d.ended[r.outcome], r.id)
	if r.state == Sent {
		d.failures = 0
		return
	}
	d.failures++
	d.warn("a message did not get through", "id", r.id, "state", r.state, "problem", r.problem)
}

func (d *dispatcher) underWay() int {
	n := len(d.claimed)
	for _, ids := range d.ended {
		n -= len(ids)
	}
	return n
}

// drain waits for the sends under way and records them.
func (d *dispatcher) drain(ctx context.Context) {
	for d.underWay() > 0 {
		d.collect(<-d.results)
	}
	if len(d.ended) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	if err := d.db.Transact(ctx, func(tx *store.Tx) error { return d.recordEnded(ctx, tx) }); err != nil {
		slog.Warn("stopped with sends unrecorded", "channel", d.channel, "count", len(d.claimed), "error", err)
	}
}

// warn logs at most one line in a while: an outage fails thousands of messages a second, and each row keeps its own problem.
func (d *dispatcher) warn(what string, args ...any) {
	if time.Since(d.loggedAt) >= logEvery {
		d.loggedAt = time.Now()
		slog.With("channel", d.channel).Warn(what, args...)
	}
}
