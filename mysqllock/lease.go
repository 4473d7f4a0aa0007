package mysqllock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

const renewalRetry = 100 * time.Millisecond

var errUnconfirmed = fmt.Errorf("%w: the database did not confirm it in time", ErrLost)

// A lease is a claim that succeeded, of any kind. It serves one holder, or several of one Locker in turn.
type lease struct {
	request
	owner      int64
	rowLock    *rowLock // nil unless the kind is ForUpdate
	firstToken int64
	token      atomic.Int64 // the current holder's

	kept context.Context // cancelled, with the reason, when the lease is lost
	lose context.CancelCauseFunc
	ends atomic.Pointer[time.Time] // unless it is renewed

	mu      sync.Mutex // locked during a renewal
	ended   bool
	renewal *time.Timer
	alarm   *time.Timer // a timer of its own, because a renewal can hang
}

// start settles the token of a claim that succeeded, and begins to renew it.
func (l *lease) start(ctx context.Context, c *claim) error {
	// The row may be a new one for a name that was swept, whose earlier tokens only the floor remembers.
	l.firstToken = max(c.row.Token, c.row.TokenFloor+1)
	l.token.Store(l.firstToken)
	if l.firstToken > c.row.Token {
		if err := l.extend(ctx, c.LifeMicros); errors.Is(err, ErrLost) {
			return errRaced
		} else if err != nil {
			return err
		}
	}
	l.noteToken(l.firstToken)

	confirmed := c.sent
	if l.rowLock != nil {
		confirmed = l.rowLock.sent
	}
	l.kept, l.lose = context.WithCancelCause(context.Background())
	untilAlarm := l.confirm(confirmed)
	if untilAlarm <= 0 {
		return errRaced // the answer took so long that another may be about to enter
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.alarm = time.AfterFunc(untilAlarm, func() { l.lose(errUnconfirmed) })
	l.renewal = time.AfterFunc(l.interval()-time.Since(confirmed), l.renew)
	return nil
}

// confirm records that a statement sent at the given time has extended the lease, and returns how
// long the work may go on. The database began to count later, so the two clocks need not agree on the time.
func (l *lease) confirm(sent time.Time) time.Duration {
	ends := sent.Add(l.life())
	l.ends.Store(&ends)
	return time.Until(ends) - l.Notice()
}

func (l *lease) interval() time.Duration {
	if l.rowLock != nil {
		return pingInterval
	}
	return l.TTL / 5
}

func (l *lease) renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended || l.kept.Err() != nil {
		return
	}
	sent := time.Now()
	var err error
	if l.rowLock != nil {
		err = l.rowLock.ping(l.kept)
	} else {
		err = l.extend(l.kept, l.TTL.Microseconds())
	}
	switch {
	case err == nil:
		l.alarm.Reset(l.confirm(sent))
		l.renewal.Reset(l.interval() - time.Since(sent))
	case errors.Is(err, ErrLost):
		l.lose(err)
	default:
		l.renewal.Reset(renewalRetry)
	}
}

// extend writes the lease's new end and its current token.
func (l *lease) extend(ctx context.Context, lifeMicros int64) error {
	return l.holders.query(ctx, func(ctx context.Context, q *lockdb.Queries) error {
		renewed, err := q.LeaseRenew(ctx, lockdb.LeaseRenewParams{Name: l.key, Owner: l.owner, Token: l.token.Load(), LifeMicros: lifeMicros})
		if err == nil && renewed == 0 {
			return ErrLost
		}
		return err
	})
}

// safe reports whether work may start. It reads the clock, because the alarm is late after a pause.
func (l *lease) safe() bool { return l.kept.Err() == nil && time.Until(*l.ends.Load()) > l.Notice() }

// reusable reports whether the lease can serve one more holder.
func (l *lease) reusable() bool { return l.safe() && l.token.Load()+1 < l.firstToken+tokenReserve }

// stopRenewing waits for a renewal that is under way: cancelling it would close its connection.
func (l *lease) stopRenewing() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	l.renewal.Stop()
	l.alarm.Stop()
}
