package lock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	minPoll, maxPoll = 5 * time.Millisecond, 200 * time.Millisecond
	// maxNap bounds the sleep through a minimum hold, in case its row is deleted by hand.
	maxNap = 5 * time.Second
	// maxRun is how long a process passes a name among its own waiters before it lets others look.
	maxRun = time.Second
	// raceBudget outlasts the transaction of a node that froze in the middle of a claim.
	raceBudget = store.IdleTimeout + 2*time.Second
)

// errRaced says that the row changed between looking and claiming.
var errRaced = errors.New("the lock's row keeps changing")

// A heldError is ErrHeld with what is left of a minimum hold, which nothing can shorten.
type heldError struct{ certain time.Duration }

func (heldError) Error() string { return ErrHeld.Error() }
func (heldError) Unwrap() error { return ErrHeld }

// acquire takes the lock. Of a process's waiters only the first asks the
// database; leave lets the next one go, and must be called even after an error.
func (r request) acquire(ctx context.Context) (h *holding, leave func(), err error) {
	if r.Wait == 0 {
		h, err = r.try(ctx)
		return h, func() {}, err
	}
	patience, cancel := context.WithTimeout(ctx, r.Wait)
	defer cancel()
	t := r.named.join([]string{r.key})
	if t.await(patience) == nil {
		r.yield(patience, t)
	}
	for pause := minPoll; ; pause = min(2*pause, maxPoll) {
		// A waiter whose time ran out in the queue asks too: only the database can say "held".
		h, err = r.try(ctx)
		held, ok := errors.AsType[heldError](err)
		if !ok || patience.Err() != nil {
			return h, t.leave, err
		}
		t.unmark() // another process has had its turn
		if held.certain > 0 {
			wait.Sleep(patience, min(held.certain, maxNap))
		} else {
			wait.Sleep(patience, pause/2+rand.N(pause/2))
		}
	}
}

// yield leaves the name free for one poll when this process has had it for too long.
func (r request) yield(ctx context.Context, t *ticket) {
	since := t.marked(r.key)
	if !since.IsZero() {
		if time.Since(since) < maxRun {
			return
		}
		wait.Sleep(ctx, maxPoll)
	}
	t.mark(r.key, time.Now())
}

// try takes the lock if it is free. It says "held" only when it has seen a
// holder: after a lost race or a lock wait timeout, it looks again.
func (r request) try(ctx context.Context) (*holding, error) {
	var start time.Time
	for {
		h, err := r.lookAndClaim(ctx)
		if start.IsZero() {
			start = time.Now() // the first attempt may have queued for a connection
		}
		raced := errors.Is(err, errRaced) || store.IsDuplicate(err) || contended(err)
		switch {
		case err == nil || errors.Is(err, ErrHeld):
			return h, err
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !raced || time.Since(start) > raceBudget:
			return nil, fmt.Errorf("take lock: %w", err)
		}
	}
}

func (r request) lookAndClaim(ctx context.Context) (*holding, error) {
	seen, err := r.claims.LeaseGet(ctx, r.key)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	if err := r.checkFree(ctx, seen); err != nil {
		return nil, err
	}
	switch r.Kind {
	case UniqueIndex:
		return r.lease(ctx, inserted{}, seen.Token)
	case CAS:
		return r.lease(ctx, standing{}, seen.Token)
	default:
		return r.lockRow(ctx, seen.Token)
	}
}

func (r request) checkFree(ctx context.Context, seen dbgen.LeaseGetRow) error {
	switch {
	case seen.MicrosLeft > 0 && seen.Released:
		return heldError{certain: time.Duration(seen.MicrosLeft) * time.Microsecond}
	case seen.MicrosLeft > 0:
		return heldError{}
	case Kind(seen.Kind) == ForUpdate && !seen.Released:
		return r.revokeAbandoned(ctx, seen.Token)
	}
	return nil
}

// contended reports whether a statement failed only because another was in its way.
func contended(err error) bool { return store.IsDeadlock(err) || store.IsLockTimeout(err) }
