package lock

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/shop/shop/internal/wait"
)

const (
	retryRenewal   = 100 * time.Millisecond
	releaseTimeout = 5 * time.Second
)

var errUnconfirmed = fmt.Errorf("%w: the database did not confirm it in time", ErrLost)

// A holding is a lock that has been taken, of any kind.
type holding struct {
	request
	token     int64
	confirmed time.Time     // when the request that took it was sent
	beat      time.Duration // between renewals

	// Both fail with ErrLost when the lock is known to be gone.
	renew   func(context.Context) error
	release func(ctx context.Context, atLeast time.Duration) error
}

// run keeps the lock until fn returns or panics, even if ctx ends first.
func (h *holding) run(ctx context.Context, fn func(context.Context) error) (err error) {
	kept, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	defer lose(nil)
	e := &entry{token: h.token, kept: kept}
	stop := h.keep(e, lose)
	finished := false
	defer func() {
		e.over.Store(true)
		loss := stop()
		atLeast := h.AtLeast
		if !finished || loss != nil {
			atLeast = 0
		}
		if refusal := h.end(ctx, atLeast); loss == nil {
			loss = refusal
		}
		err = withLoss(err, loss)
	}()
	if time.Until(*e.ends.Load()) <= h.Notice() {
		return errUnconfirmed
	}
	err = e.enter(context.WithValue(ctx, entryKey{h.Locker, h.key}, e), fn)
	finished = err == nil || ctx.Err() == nil
	return err
}

// confirm records a confirmation that was asked for at the given time, and
// returns how much longer the work may go on. The database started its own count
// later than that, so the two clocks need to agree only on how long a second is.
func (h *holding) confirm(e *entry, asked time.Time) time.Duration {
	ends := asked.Add(h.life())
	e.ends.Store(&ends)
	return time.Until(ends) - h.Notice()
}

// keep renews in the background. The function that it returns ends that, and
// gives the reason if the lock was lost.
func (h *holding) keep(e *entry, lose context.CancelCauseFunc) (stop func() error) {
	// On a timer of its own, since a renewal can hang.
	alarm := time.AfterFunc(h.confirm(e, h.confirmed), func() { lose(errUnconfirmed) })
	// A renewal under way is left to finish: cancelling it would close its connection.
	working, finish := context.WithCancel(e.kept)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for pause := h.beat - time.Since(h.confirmed); wait.Sleep(working, pause); {
			asked := time.Now()
			switch err := h.renew(e.kept); {
			case err == nil:
				alarm.Reset(h.confirm(e, asked))
				pause = h.beat - time.Since(asked)
			case errors.Is(err, ErrLost):
				lose(err)
			default:
				pause = retryRenewal
			}
		}
	}()
	return func() error {
		loss := context.Cause(e.kept)
		finish()
		<-done
		alarm.Stop()
		return loss
	}
}

// end releases the lock. Only a loss is the caller's concern: after any other
// failure the work was still done under the lock, which will run out by itself.
func (h *holding) end(ctx context.Context, atLeast time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	for {
		err := h.release(ctx, atLeast)
		if err == nil || errors.Is(err, ErrLost) {
			return err
		}
		if h.Kind == ForUpdate || !contended(err) || ctx.Err() != nil {
			slog.Warn("lock not released; it will run out", "name", h.key, "error", err)
			return nil
		}
	}
}
