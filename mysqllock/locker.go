package mysqllock

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

var (
	// ErrHeld says that another holder has the name. It never stands for a database error.
	ErrHeld = errors.New("lock is held")
	// ErrLost says that the lock could not be kept until the work was done.
	ErrLost = errors.New("lock was lost")
)

// A Locker takes locks in one database. It is safe for concurrent use, and a process
// should share one: its callers wait in order of arrival, and share statements.
type Locker struct {
	// Two limits on one sql.DB, so that callers who poll cannot delay a renewal or a release.
	takers, holders *pool

	holder    string // host:pid
	waiters   waiters
	claims    batcher[claim]
	releases  batcher[release]
	lastToken atomic.Int64 // the highest that this Locker has given out, or seen as the floor
	lastSweep atomic.Pointer[time.Time]
}

// New makes a Locker on a database that has the tables of [CreateTables]. It
// does not use the database yet, and there is nothing to close but db.
func New(db *sql.DB) *Locker {
	host, _ := os.Hostname() // only a label
	l := &Locker{takers: newPool(db), holders: newPool(db), holder: fmt.Sprintf("%s:%d", host, os.Getpid())}
	l.claims.run, l.releases.run = l.insertClaims, l.releaseAll
	l.lastSweep.Store(new(time.Now()))
	return l
}

// Do holds name while fn runs. It returns fn's error, or [ErrHeld] if the name stayed held for
// all of opts.Wait. A name is 1 to 255 bytes, and is compared exactly.
//
// The lock is kept until fn returns or panics, even if ctx ends first. If it cannot be kept, fn's
// context is cancelled at least [Options.Notice] before anybody else can take it, and the error
// wraps [ErrLost]. The minimum hold is forfeited if fn panics, or fails after ctx has ended.
//
// A call with fn's context for the same name enters at once, and its options have no effect.
// The name stays held until the last of these calls has ended.
func (l *Locker) Do(ctx context.Context, name string, opts Options, fn func(context.Context) error) (err error) {
	lock, err := l.Lock(ctx, name, opts)
	if err != nil {
		return err
	}
	finished := false
	defer func() {
		if loss := lock.unlock(finished); loss != nil && !errors.Is(err, ErrLost) {
			err = errors.Join(loss, err)
		}
	}()
	err = fn(lock.ctx)
	finished = err == nil || ctx.Err() == nil
	return err
}

// Lock takes name as [Locker.Do] does, for work that does not fit in one function.
// The lock is renewed until [Lock.Unlock] is called, even if ctx ends first.
func (l *Locker) Lock(ctx context.Context, name string, opts Options) (*Lock, error) {
	opts = opts.withDefaults()
	if err := cmp.Or(opts.Check(name), ctx.Err()); err != nil {
		return nil, err
	}
	r := request{l, opts.Scope + ":" + name, opts}
	for outer := innermost(ctx); outer != nil; outer = outer.outer {
		if outer.lease.Locker != l || outer.lease.key != r.key || outer.unlocked.Load() {
			continue
		}
		if loss := context.Cause(outer.lease.kept); loss != nil {
			return nil, loss
		}
		if outer.addHandle() {
			return outer.newHandle(ctx, true), nil
		}
	}
	return r.acquire(ctx)
}

// A request is one call for a lock.
type request struct {
	*Locker
	key string // the name with its scope
	Options
}

// noteToken raises lastToken.
func (l *Locker) noteToken(token int64) {
	for last := l.lastToken.Load(); last < token && !l.lastToken.CompareAndSwap(last, token); {
		last = l.lastToken.Load()
	}
}
