package lock

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/store"
)

// A Guard runs transactions so that they seldom meet others on the same names.
//
// It only avoids conflicts. A transaction is correct because its writes check versions
// and fail with store.ErrConflict, so guards of different kinds can work on the same rows.
type Guard struct {
	DB *store.DB
	// Try runs fn in one transaction on DB, and takes and releases whatever the guard puts around it.
	Try      func(ctx context.Context, names []string, fn func(*store.Tx) error) error
	LockRows RowLocking

	afterConflict Cooldown
}

// RowLocking says when a guarded transaction reads its rows FOR UPDATE.
type RowLocking int

// The kinds of row locking.
const (
	Never RowLocking = iota
	// AfterConflict locks for a second after each conflict. If losers only
	// backed off, the node nearest the database would win every race.
	AfterConflict
	Always
)

// NewGuard makes a guard that takes no names, and relies on row locks alone.
func NewGuard(db *store.DB, lockRows RowLocking) *Guard {
	return &Guard{DB: db, LockRows: lockRows, Try: func(ctx context.Context, _ []string, fn func(*store.Tx) error) error {
		return db.Try(ctx, fn)
	}}
}

// Guard gives the guard of a kind, which runs its transactions on db. It panics on an unknown kind.
func (l *Locker) Guard(kind Kind, db *store.DB) *Guard {
	switch kind {
	case UniqueIndex: // it can still conflict with writers that take no names
		return &Guard{DB: db, LockRows: AfterConflict, Try: uniqueGuard{l, db}.try}
	case CAS:
		return NewGuard(db, AfterConflict)
	case ForUpdate:
		return NewGuard(db, Always)
	}
	panic("lock: unknown kind " + string(kind))
}

// ForUpdate reports whether a transaction that starts now must read its rows FOR UPDATE.
func (g *Guard) ForUpdate() bool {
	return g.LockRows == Always || g.LockRows == AfterConflict && g.afterConflict.Active()
}

// RecordConflict tells the guard that a version check has failed.
func (g *Guard) RecordConflict() { g.afterConflict.Start(time.Second) }

// Do is Try, repeated after a conflict or a deadlock. fn must read its rows FOR UPDATE when forUpdate is set.
func (g *Guard) Do(ctx context.Context, names []string, fn func(tx *store.Tx, forUpdate bool) error) error {
	return g.DB.Retry(func() error {
		err := g.Try(ctx, names, func(tx *store.Tx) error { return fn(tx, g.ForUpdate()) })
		if errors.Is(err, store.ErrConflict) {
			g.RecordConflict()
		}
		return err
	}, store.IsLostRace)
}
