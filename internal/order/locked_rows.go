package order

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/store"
)

const (
	probeEvery = 20 * time.Millisecond
	// maxLockedRows is where a table counts as locked whole, and a batch that meets another locked row is refused.
	maxLockedRows = 8192
)

// rowLocks probes the row locks of one table.
type rowLocks interface {
	Existing(ctx context.Context, keys []string) ([]string, error)
	Free(ctx context.Context, keys []string) ([]string, error)
	Await(ctx context.Context, key string) error
}

// lockedRows remembers which rows another transaction keeps locked, and watches
// for them to come free. Orders that need one wait in memory, and the others go on.
type lockedRows struct {
	locks rowLocks
	count atomic.Int64 // len(rows), without the mutex

	mu       sync.Mutex
	rows     map[string]chan struct{}
	watching bool
}

func newLockedRows(locks rowLocks) *lockedRows {
	return &lockedRows{locks: locks, rows: map[string]chan struct{}{}}
}

func (l *lockedRows) some() bool { return l.count.Load() > 0 }

// errRowLocked is a lock timeout that did not wait. While a transaction waited, it
// would keep its other rows locked, and stop their sales.
var errRowLocked = errors.New("the batch needs a row that is known to be locked")

func (l *lockedRows) among(keys []string) bool { return l.some() && l.freed(keys) != nil }

// freed gives a channel that closes when the first locked row among keys comes free, or nil if none is locked.
func (l *lockedRows) freed(keys []string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		if freed, locked := l.rows[key]; locked {
			return freed
		}
	}
	return nil
}

// find marks the locked rows among keys.
func (l *lockedRows) find(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	existing, err := l.locks.Existing(ctx, distinct(keys))
	if err != nil {
		return err
	}
	free, err := l.locks.Free(ctx, existing)
	if err != nil {
		return err
	}
	slices.Sort(free)

	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.rows) >= maxLockedRows && len(free) < len(existing) {
		return store.InTheWay(nil)
	}
	for _, key := range existing {
		if _, isFree := slices.BinarySearch(free, key); !isFree && l.rows[key] == nil {
			l.rows[key] = make(chan struct{})
		}
	}
	l.count.Store(int64(len(l.rows)))
	if len(l.rows) > 0 && !l.watching {
		l.watching = true
		go l.watch()
	}
	return nil
}

// watch polls all locked rows. A row that busy nodes lock in turn never
// looks free to a poll, so it also waits for the lock of one row at a time.
func (l *lockedRows) watch() {
	ctx := context.Background()
	queued := make(chan struct{}, 1)
	for keys, turn := l.keys(), 0; len(keys) > 0; keys = l.keys() {
		select {
		case queued <- struct{}{}:
			turn++
			go func(key string) {
				defer func() { <-queued }()
				if err := l.locks.Await(ctx, key); !store.IsLockTimeout(err) {
					l.release(key)
				}
			}(keys[turn%len(keys)])
		default:
		}
		time.Sleep(probeEvery)
		free, err := l.locks.Free(ctx, keys)
		if err != nil {
			free = keys // let the orders meet the failure themselves
		}
		l.release(free...)
	}
}

// keys lists the locked rows. When there are none, the watcher that asked must end.
func (l *lockedRows) keys() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watching = len(l.rows) > 0
	return slices.Sorted(maps.Keys(l.rows))
}

func (l *lockedRows) release(keys ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		if freed, locked := l.rows[key]; locked {
			close(freed)
			delete(l.rows, key)
		}
	}
	l.count.Store(int64(len(l.rows)))
}

// orderRowLocks probes the locks on orders' rows.
type orderRowLocks struct{ db *store.DB }

func (r orderRowLocks) Existing(ctx context.Context, ids []string) ([]string, error) {
	rows, err := r.db.OrderGetMany(ctx, ids)
	existing := make([]string, len(rows))
	for i := range rows {
		existing[i] = rows[i].Order.ID
	}
	return existing, err
}

func (r orderRowLocks) Free(ctx context.Context, ids []string) ([]string, error) {
	return r.db.OrdersSkipLocked(ctx, ids)
}

func (r orderRowLocks) Await(ctx context.Context, id string) error {
	_, err := r.db.OrderGetManyForUpdate(ctx, []string{id})
	return err
}
