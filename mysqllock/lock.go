package mysqllock

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Lock is a name that is held. Its methods are safe for concurrent use.
type Lock struct {
	*grant
	ctx       context.Context
	cancel    func()
	outer     *Lock // the innermost lock of the context that this one was taken with
	reentered bool

	once     sync.Once
	loss     error
	unlocked atomic.Bool
}

// A grant is one holder's use of a lease. Calls that enter again share it, and the last to unlock releases it.
type grant struct {
	lease *lease
	token int64
	// release gives up the name, and returns the reason if the lock had been lost.
	release         func(keepMinimumHold bool) error
	handles         atomic.Int64 // that are not unlocked
	keepMinimumHold bool         // set by the first handle, before it counts itself out
}

type lockKey struct{}

func newLock(ctx context.Context, held *lease, release func(bool) error) *Lock {
	g := &grant{lease: held, token: held.token.Load(), release: release}
	g.handles.Store(1)
	return g.newHandle(ctx, false)
}

func (g *grant) newHandle(ctx context.Context, reentered bool) *Lock {
	l, kept := &Lock{grant: g, outer: innermost(ctx), reentered: reentered}, g.lease.kept
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, lockKey{}, l))
	stop := context.AfterFunc(kept, func() { cancel(context.Cause(kept)) })
	l.ctx, l.cancel = ctx, func() { stop(); cancel(context.Cause(kept)) }
	return l
}

// addHandle counts one more handle, unless the last has been unlocked.
func (g *grant) addHandle() bool {
	for n := g.handles.Load(); n > 0; n = g.handles.Load() {
		if g.handles.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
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
		if !l.reentered {
			l.keepMinimumHold = keepMinimumHold
		}
		if l.handles.Add(-1) > 0 {
			l.loss = context.Cause(l.lease.kept)
		} else {
			l.loss = l.release(l.keepMinimumHold)
		}
	})
	return l.loss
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
	if l := innermost(ctx); l != nil && l.handles.Load() > 0 {
		return max(0, time.Until(*l.lease.ends.Load()))
	}
	return 0
}
