package mysqllock

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Lock is a name that is held. Its methods are safe for concurrent use.
type Lock struct {
	ctx    context.Context
	cancel func()
	token  int64
	lease  *lease
	outer  *Lock // the innermost lock of the context that this one was taken with
	// release gives up the name, and returns the reason if the lock had been lost.
	release func(keepMinimumHold bool) error

	once     sync.Once
	loss     error
	unlocked atomic.Bool
}

type lockKey struct{}

func newLock(ctx context.Context, held *lease, token int64, release func(bool) error) *Lock {
	l := &Lock{token: token, lease: held, outer: innermost(ctx), release: release}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, lockKey{}, l))
	stop := context.AfterFunc(held.kept, func() { cancel(context.Cause(held.kept)) })
	l.ctx, l.cancel = ctx, func() { stop(); cancel(context.Cause(held.kept)) }
	return l
}

// Context is the context to work under. It ends with the one given to [Locker.Lock], at
// [Lock.Unlock], and when the lock cannot be kept; then its [context.Cause] wraps [ErrLost].
func (l *Lock) Context() context.Context { return l.ctx }

// Token is the lock's fencing token, which the function [Token] explains.
func (l *Lock) Token() int64 { return l.token }

// Unlock releases the lock, apart from its minimum hold. Later calls return the same result.
//
// Its only error wraps [ErrLost], and says that another holder may have entered before the work was
// done. If the database does not answer, Unlock logs that through [log/slog] and the lock expires.
func (l *Lock) Unlock() error { return l.unlock(true) }

func (l *Lock) unlock(keepMinimumHold bool) error {
	l.once.Do(func() {
		l.unlocked.Store(true)
		l.cancel()
		l.loss = l.release(keepMinimumHold)
	})
	return l.loss
}

// reenter gives a second handle on l, which releases nothing.
func (l *Lock) reenter(ctx context.Context) (*Lock, error) {
	loss := func(bool) error { return context.Cause(l.lease.kept) }
	if err := loss(false); err != nil {
		return nil, err
	}
	inner := newLock(ctx, l.lease, l.token, loss)
	inner.unlocked.Store(true) // so that only l decides whether a later call may enter
	return inner, nil
}

func innermost(ctx context.Context) *Lock {
	l, _ := ctx.Value(lockKey{}).(*Lock)
	return l
}

// Token gives the fencing token of the innermost lock that ctx is under, or 0.
//
// No lock can stop a holder that was paused, or ignores its context, from acting late. So each
// holder of a name has a higher token than all before it, and a resource that remembers the
// highest can refuse a holder that has been replaced. Tokens of different names are not ordered.
func Token(ctx context.Context) int64 {
	if l := innermost(ctx); l != nil {
		return l.token
	}
	return 0
}

// TimeLeft gives how long the innermost lock that ctx is under would last if the
// database never heard from its holder again, or 0 if there is none.
func TimeLeft(ctx context.Context) time.Duration {
	l := innermost(ctx)
	if l == nil {
		return 0
	}
	for holder := l; holder != nil; holder = holder.outer {
		if holder.lease == l.lease && !holder.unlocked.Load() {
			return max(0, time.Until(*l.lease.ends.Load()))
		}
	}
	return 0
}
