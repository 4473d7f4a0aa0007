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

const probeEvery = 20 * time.Millisecond

// rowLocks probes the row locks of one table.
type rowLocks interface {
	Existing(ctx context.Context, keys []string) ([]string, error)
	Free(ctx context.Context, keys []string) ([]string, error)
	Await(ctx context.Context, key string) error
}

// heldRows remembers which rows another transaction is sitting on, and watches
// for them to come free. Orders that need one wait in memory, and the others go on.
type heldRows struct {
	locks rowLocks
	count atomic.Int64 // len(rows), without the mutex

	mu       sync.Mutex
	rows     map[string]chan struct{}
	watching bool
}

func newHeldRows(locks rowLocks) *heldRows {
	return &heldRows{locks: locks, rows: map[string]chan struct{}{}}
}

func (h *heldRows) some() bool { return h.count.Load() > 0 }

// errParks has the pipeline park some of a batch and run the rest. A transaction that
// waited for a row known to be held would hold its other rows meanwhile, and stop their sales.
var errParks = errors.New("the batch needs a row that is known to be held")

func (h *heldRows) among(keys []string) bool { return h.some() && h.freed(keys) != nil }

// freed gives a channel that closes when the first held row among keys comes free, or nil if none is held.
func (h *heldRows) freed(keys []string) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, key := range keys {
		if freed, held := h.rows[key]; held {
			return freed
		}
	}
	return nil
}

// find marks the held rows among keys.
func (h *heldRows) find(ctx context.Context, keys []string) error {
	existing, err := h.locks.Existing(ctx, distinct(keys))
	if err != nil {
		return err
	}
	free, err := h.locks.Free(ctx, existing)
	if err != nil {
		return err
	}
	slices.Sort(free)

	h.mu.Lock()
	defer h.mu.Unlock()
	for _, key := range existing {
		if _, isFree := slices.BinarySearch(free, key); !isFree && h.rows[key] == nil {
			h.rows[key] = make(chan struct{})
		}
	}
	h.count.Store(int64(len(h.rows)))
	if len(h.rows) > 0 && !h.watching {
		h.watching = true
		go h.watch()
	}
	return nil
}

// watch polls all held rows. A row that busy nodes pass from hand to hand never
// looks free to a poll, so it also queues for one row at a time.
func (h *heldRows) watch() {
	ctx := context.Background()
	queued := make(chan struct{}, 1)
	for keys, turn := h.keys(), 0; len(keys) > 0; keys = h.keys() {
		select {
		case queued <- struct{}{}:
			turn++
			go func(key string) {
				defer func() { <-queued }()
				if err := h.locks.Await(ctx, key); !store.IsLockTimeout(err) {
					h.release(key)
				}
			}(keys[turn%len(keys)])
		default:
		}
		time.Sleep(probeEvery)
		free, err := h.locks.Free(ctx, keys)
		if err != nil {
			free = keys // let the orders meet the failure themselves
		}
		h.release(free...)
	}
}

// keys lists the held rows. When there are none, the watcher that asked must end.
func (h *heldRows) keys() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watching = len(h.rows) > 0
	return slices.Sorted(maps.Keys(h.rows))
}

func (h *heldRows) release(keys ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, key := range keys {
		if freed, held := h.rows[key]; held {
			close(freed)
			delete(h.rows, key)
		}
	}
	h.count.Store(int64(len(h.rows)))
}

// orderRows probes the locks on orders' rows.
type orderRows struct{ db *store.DB }

func (r orderRows) Existing(ctx context.Context, ids []string) ([]string, error) {
	rows, err := r.db.OrderGetMany(ctx, ids)
	existing := make([]string, len(rows))
	for i := range rows {
		existing[i] = rows[i].Order.ID
	}
	return existing, err
}

func (r orderRows) Free(ctx context.Context, ids []string) ([]string, error) {
	return r.db.OrdersSkipLocked(ctx, ids)
}

func (r orderRows) Await(ctx context.Context, id string) error {
	_, err := r.db.OrderGetManyForUpdate(ctx, []string{id})
	return err
}
