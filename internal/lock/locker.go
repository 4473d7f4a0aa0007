package lock

import (
	"context"
	"errors"
	"fmt"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/mysqllock"
)

// A Kind is a way to guard a transaction.
type Kind string

// The kinds of guard.
const (
	UniqueIndex Kind = "unique-index" // a row is inserted for each name
	CAS         Kind = "cas"          // only the versions are checked
	ForUpdate   Kind = "for-update"   // the rows are locked as they are read
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{UniqueIndex, CAS, ForUpdate} }

const (
	// Scope keeps the shop's own named locks apart from those of `shop lock run`.
	Scope = "shop"
	// MaxName is the longest name that a guard takes, in bytes.
	MaxName = 255

	sweepPage = 200
)

// ErrHeld says that another node's guard has a name. It never stands for a database error.
var ErrHeld = errors.New("lock is held")

// A Locker is a process's guards and named locks in one database.
type Locker struct {
	Named *mysqllock.Locker

	// Locks have their own pools, so that waiters cannot take the connections
	// that holders work with, and nothing delays a renewal.
	claims, renewals *store.DB

	guarded queue
	crowd   crowd
}

// New makes a Locker. It starts nothing, and its connections close with db.
func New(db *store.DB) *Locker {
	return &Locker{
		Named:    mysqllock.New(db.Fork("named-lock", 16).Pool()),
		claims:   db.Fork("lock", 16),
		renewals: db.Fork("lock-renewal", 4),
	}
}

// Sweep deletes the guards' rows that dead nodes left behind. No guard depends on it, and any node may call it at any time.
func (l *Locker) Sweep(ctx context.Context) error {
	for {
		deleted, err := l.claims.GuardSweep(ctx, sweepPage)
		switch {
		case store.IsDeadlock(err) || store.IsLockTimeout(err):
			return nil // rows that are in use are left to the next sweep
		case err != nil:
			return fmt.Errorf("sweep guards: %w", err)
		case deleted < sweepPage:
			return nil
		}
	}
}

func checkName(name string) error {
	if name == "" || len(name) > MaxName {
		return fault.Invalid("name", "of a lock must be 1 to %d bytes, not %d", MaxName, len(name))
	}
	return nil
}
