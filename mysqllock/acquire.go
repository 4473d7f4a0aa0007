package mysqllock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

const (
	minPoll, maxPoll = 5 * time.Millisecond, 200 * time.Millisecond
	// maxSleep bounds the sleep through a minimum hold, in case the clock or the row is changed.
	maxSleep = 5 * time.Second
	// raceTimeout bounds one attempt's repeats after lost races.
	raceTimeout = 5 * time.Second
)

// errRaced says that the row has changed since it was read.
var errRaced = errors.New("the lock's row keeps changing")

// A heldError is ErrHeld with what is left of a minimum hold, during which polling is useless.
type heldError struct{ minimum time.Duration }

func (heldError) Error() string { return ErrHeld.Error() }
func (heldError) Unwrap() error { return ErrHeld }

// acquire takes the lock, and waits for the name or for a connection as long as it may.
func (r request) acquire(ctx context.Context) (*Lock, error) {
	if r.Wait == 0 {
		return r.acquireNow(ctx)
	}
	waiting, cancel := context.WithTimeout(ctx, r.Wait)
	defer cancel()
	for pause := minPoll; ; pause = min(2*pause, maxPoll) {
		lock, err := r.acquireInTurn(ctx, waiting)
		if !errors.Is(err, errNoConnection) || waiting.Err() != nil {
			return lock, err
		}
		// This wait is outside the name's queue, where the call that has the connection could be behind this one.
		sleep(waiting, jitter(pause))
	}
}

// acquireInTurn queues for the name. Of a Locker's waiters for a name, only the first asks the database.
func (r request) acquireInTurn(ctx, waiting context.Context) (*Lock, error) {
	w := r.join()
	var held *lease
	select {
	case held = <-w.turn:
	case <-waiting.Done():
		if w.leaveEarly() {
			return r.acquireNow(ctx) // only the database can say that the name is held
		}
		held = <-w.turn
	}
	if held != nil && (ctx.Err() != nil || !held.safe()) { // the handover came too late, or this process was paused after it
		_ = held.end(0)
		held = nil
	}
	if held == nil {
		var err error
		if held, err = w.poll(ctx, waiting); err != nil {
			w.leave()
			return nil, err
		}
	}
	return newLock(ctx, held, func(keepMinimumHold bool) error {
		if w.handOver(held) {
			return nil
		}
		defer w.leave()
		return held.end(r.minimumHold(keepMinimumHold))
	}), nil
}

func (r request) acquireNow(ctx context.Context) (*Lock, error) {
	held, err := r.try(ctx, false)
	if err != nil {
		return nil, err
	}
	return newLock(ctx, held, func(keepMinimumHold bool) error {
		return held.end(r.minimumHold(keepMinimumHold))
	}), nil
}

func (r request) minimumHold(keep bool) time.Duration {
	if keep {
		return r.AtLeast
	}
	return 0
}

// poll tries until waiting ends, and once more then.
func (w *waiter) poll(ctx, waiting context.Context) (*lease, error) {
	start := &w.queue.runStart
	if !start.IsZero() && time.Since(*start) >= maxRun {
		sleep(waiting, maxPoll) // long enough for every other process to poll
		*start = time.Time{}
	}
	for pause := minPoll; ; pause = min(2*pause, maxPoll) {
		held, err := w.try(ctx, pause > minPoll)
		if err == nil && start.IsZero() {
			*start = time.Now()
		}
		refusal, refused := errors.AsType[heldError](err)
		if !refused || waiting.Err() != nil {
			return held, err
		}
		*start = time.Time{}
		if refusal.minimum > 0 {
			sleep(waiting, min(refusal.minimum, maxSleep))
		} else {
			sleep(waiting, jitter(pause))
		}
	}
}

// try takes the lock if it is free. It returns ErrHeld only when it has seen a holder: after a
// lost race it tries again. If the name is likely to be held, it reads before it writes.
func (r request) try(ctx context.Context, likelyHeld bool) (*lease, error) {
	r.sweepIfDue()
	for start := time.Now(); ctx.Err() == nil; {
		held, err := r.tryOnce(ctx, likelyHeld)
		switch raced := errors.Is(err, errRaced) || contended(err); {
		case err == nil || errors.Is(err, ErrHeld):
			return held, err
		case ctx.Err() == nil && (!raced || time.Since(start) > raceTimeout):
			return nil, fmt.Errorf("take lock: %w", err)
		}
	}
	return nil, ctx.Err()
}

func (r request) tryOnce(ctx context.Context, likelyHeld bool) (*lease, error) {
	var seen leaseRow
	if likelyHeld || r.Kind != UniqueIndex {
		err := r.takers.query(ctx, func(ctx context.Context, q *lockdb.Queries) error {
			rows, err := readRows(ctx, q, r.key)
			seen = rows[r.key]
			return err
		})
		if err != nil {
			return nil, err
		}
		if seen.MicrosLeft > 0 {
			return nil, r.whyNotTaken(ctx, seen)
		}
	}
	return r.take(ctx, seen)
}

// whyNotTaken judges another holder's row. It returns errRaced if the name may be free by now.
func (r request) whyNotTaken(ctx context.Context, row leaseRow) error {
	switch {
	case row.MicrosLeft <= 0:
		return errRaced
	case row.FromFuture != 0: // the clock has been set back, which would lengthen the lease by as much
		return cmp.Or(r.takers.query(ctx, func(ctx context.Context, q *lockdb.Queries) error {
			return q.LeaseRewind(ctx, lockdb.LeaseRewindParams{Name: r.key, WrittenMicros: row.WrittenMicros})
		}), errRaced)
	case row.Released:
		return heldError{minimum: time.Duration(row.MicrosLeft) * time.Microsecond}
	case Kind(row.Kind) != ForUpdate:
		return heldError{}
	}
	revoked, err := r.revokeIfAbandoned(ctx, r.key, row.Owner)
	if revoked {
		sleep(ctx, grace) // even without Wait: the holder may have died long ago
	}
	return cmp.Or(err, errRaced)
}

func jitter(pause time.Duration) time.Duration { return pause/2 + rand.N(pause/2) }

// sleep waits for d, and reports whether ctx lasted that long.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
