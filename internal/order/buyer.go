package order

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/store"
)

// A buyerRow is a tally or a holder. Their rules span products, so no product's version protects them.
// Such a row is read before any of the buyer's orders, and its own version is checked after.
type buyerRow struct {
	name    string
	version int64 // 0 while it is not stored
	first   int64 // the version that it will be stored with, once drawn
	changed bool
	wait    <-chan struct{} // if set, the row cannot be used until this closes
}

func (r *buyerRow) row() *buyerRow { return r }

// nextVersion is the version that saving the row writes. The first is random: rows can be
// deleted, and a copy of one that was must not pass the check against its successor.
func (r *buyerRow) nextVersion() int64 {
	if r.version != 0 {
		return r.version + 1
	}
	if r.first == 0 {
		r.first = 1 + rand.Int64N(1<<48)
	}
	return r.first
}

// noteLock makes the row wait if another transaction is known to keep it locked.
func (r *buyerRow) noteLock(locked *lockedRows) {
	if r.wait == nil && locked.some() {
		r.wait = locked.freed([]string{r.name})
	}
}

// saveBuyerRows writes those of rows that have changed. Given lockNoWait, it does not wait for a lock:
// the products are locked by now, so waiting for one buyer would stop their sales.
func saveBuyerRows[Row interface{ row() *buyerRow }](ctx context.Context, tx *store.Tx, rows map[string]Row,
	lockNoWait func(context.Context, []string) error, compareAndSet func(*dbgen.Queries, context.Context, Row) error,
) error {
	changed := make([]Row, 0, len(rows))
	for _, r := range rows {
		if r.row().changed {
			changed = append(changed, r)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	slices.SortFunc(changed, func(a, b Row) int { return strings.Compare(a.row().name, b.row().name) })
	if lockNoWait != nil {
		if err := lockNoWait(ctx, list.Map(changed, func(r Row) string { return r.row().name })); err != nil {
			return err
		}
	}
	return store.CompareAndSetRows(ctx, tx, compareAndSet, changed, func(r Row) int64 {
		if r.row().version == 0 {
			return store.Inserted
		}
		return store.Updated
	})
}

// A buyerUse is the buyer rows that a task needs. They are known once its products have been read.
type buyerUse struct{ buyerRows []*buyerRow }

func (u *buyerUse) appendBuyers(names []string) []string {
	for _, row := range u.buyerRows {
		names = append(names, row.name)
	}
	return names
}

// setAside makes a task wait outside the batch if one of its rows cannot be used, and reports whether it must.
func (u *buyerUse) setAside(t *taskState) bool {
	t.unlocked = nil
	for _, row := range u.buyerRows {
		if row.wait != nil {
			t.unlocked, t.err = row.wait, errBusy
		}
	}
	return t.unlocked != nil
}

// buyerRowLocks probes the locks on tallies and holders. A row that is being inserted is locked before
// it can be read, so every name counts as existing.
type buyerRowLocks struct{ db *store.DB }

func (buyerRowLocks) Existing(_ context.Context, names []string) ([]string, error) { return names, nil }

func (r buyerRowLocks) Free(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	err := r.db.TallyLockNoWait(ctx, names)
	if err == nil {
		err = r.db.BuyerLockNoWait(ctx, names)
	}
	if !store.IsLockTimeout(err) {
		return slices.Clone(names), err
	} else if len(names) == 1 {
		return nil, nil
	}
	first, err := r.Free(ctx, names[:len(names)/2])
	if err != nil {
		return nil, err
	}
	second, err := r.Free(ctx, names[len(names)/2:])
	return append(first, second...), err
}

func (r buyerRowLocks) Await(ctx context.Context, name string) error {
	if err := r.db.TallyLock(ctx, name); err != nil {
		return err
	}
	return r.db.BuyerLock(ctx, name)
}
