package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/store"
)

var (
	// ErrHeld says that another holder has the name. It never stands for a database error.
	ErrHeld = errors.New("lock is held")
	// ErrLost says that the lock could not be kept until the work was done.
	ErrLost = errors.New("lock was lost")
)

// A Locker takes locks in one database. A process needs one.
type Locker struct {
	// Locks have their own pools, so that waiters cannot take the connections
	// that holders work with, and nothing delays a renewal.
	claims, renewals, rows *store.DB

	holder         string
	named, guarded queue
	crowd          crowd
}

// New makes a Locker. It starts nothing, and its connections close with db.
func New(db *store.DB) *Locker {
	host, _ := os.Hostname() // only a label
	return &Locker{
		claims:   db.Fork("lock", 16),
		renewals: db.Fork("lock-renewal", 4),
		rows:     db.Fork("lock-row", 32),
		holder:   fmt.Sprintf("%s:%d", host, os.Getpid()),
	}
}

// Do holds name while fn runs, and returns fn's error, or ErrHeld if the name
// stayed held for all of opts.Wait.
//
// When the lock cannot be kept, fn's context is cancelled at least opts.Notice()
// before anybody else can have it, and Do's error wraps ErrLost. A call with
// that context for the same name enters at once, and its options have no effect.
func (l *Locker) Do(ctx context.Context, name string, opts Options, fn func(context.Context) error) error {
	opts = opts.withDefaults()
	if err := cmp.Or(opts.Check(name), ctx.Err()); err != nil {
		return err
	}
	r := request{l, string(opts.Scope) + ":" + name, opts}
	if outer, ok := ctx.Value(entryKey{l, r.key}).(*entry); ok && !outer.over.Load() {
		return outer.reenter(ctx, fn)
	}
	h, leave, err := r.acquire(ctx)
	defer leave()
	if err != nil {
		return err
	}
	return h.run(ctx, fn)
}

// A request is one call of Do.
type request struct {
	*Locker
	key string // the name with its scope
	Options
}

// Token gives the fencing token of the innermost lock that ctx is under, or 0.
// Each holder of a name has a higher token than all before it, so a resource
// that remembers the highest can refuse a holder that has been replaced.
func Token(ctx context.Context) int64 {
	if e, ok := ctx.Value(innermostKey{}).(*entry); ok {
		return e.token
	}
	return 0
}

// Left gives how long the innermost lock that ctx is under would last if the
// database never heard from its holder again, or 0.
func Left(ctx context.Context) time.Duration {
	if e, ok := ctx.Value(innermostKey{}).(*entry); ok && !e.over.Load() {
		return max(0, time.Until(*e.ends.Load()))
	}
	return 0
}

type (
	innermostKey struct{}
	entryKey     struct {
		locker *Locker
		key    string
	}
)

// An entry is what a holder's context knows of its lock.
type entry struct {
	token int64
	kept  context.Context           // cancelled when the lock is lost
	ends  atomic.Pointer[time.Time] // unless it is renewed
	over  atomic.Bool               // the context has outlived the call
}

func (e *entry) reenter(ctx context.Context, fn func(context.Context) error) error {
	if e.kept.Err() != nil {
		return context.Cause(e.kept)
	}
	return withLoss(e.enter(ctx, fn), context.Cause(e.kept))
}

func (e *entry) enter(ctx context.Context, fn func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, innermostKey{}, e))
	defer cancel(nil)
	defer context.AfterFunc(e.kept, func() { cancel(context.Cause(e.kept)) })()
	return fn(ctx)
}

func withLoss(err, loss error) error {
	if !errors.Is(loss, ErrLost) || errors.Is(err, ErrLost) {
		return err
	}
	return errors.Join(loss, err)
}
