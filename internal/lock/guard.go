package lock

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/store"
)

// A Guard runs a transaction so that it seldom meets another on the same names:
// it guards, begins, retries, commits and releases. It only avoids conflicts.
// What makes fn correct is that its writes check versions, and fail with
// store.ErrConflict, so guards of different kinds can work on the same rows.
//
// fn must read its rows FOR UPDATE when forUpdate is set, and may be run again.
type Guard interface {
	Do(ctx context.Context, names []string, fn func(tx *store.Tx, forUpdate bool) error) error
}

// Guard gives the guard of a kind, which runs its transactions on db. It panics on an unknown kind.
func (l *Locker) Guard(kind Kind, db *store.DB) Guard {
	switch kind {
	case UniqueIndex:
		return &unique{locker: l, inner: Optimistic(db)}
	case CAS:
		return Optimistic(db)
	case ForUpdate:
		return Pessimistic(db)
	}
	panic("lock: unknown kind " + string(kind))
}

// Pessimistic is the for-update guard: every read locks its rows.
func Pessimistic(db *store.DB) Guard { return pessimistic{db} }

type pessimistic struct{ db *store.DB }

func (g pessimistic) Do(ctx context.Context, _ []string, fn func(*store.Tx, bool) error) error {
	return g.db.Transact(ctx, func(tx *store.Tx) error { return fn(tx, true) })
}

// lockingSpell is how long the optimistic guard goes on locking after a conflict.
// With back-off alone, the node nearest the database would win every race.
const lockingSpell = time.Second

// Optimistic is the cas guard: it locks nothing until it has lost a race.
func Optimistic(db *store.DB) Guard { return &optimistic{db: db} }

type optimistic struct {
	db      *store.DB
	locking Spell
}

func (g *optimistic) Do(ctx context.Context, _ []string, fn func(*store.Tx, bool) error) error {
	return g.db.Transact(ctx, func(tx *store.Tx) error {
		if errors.Is(tx.Retrying, store.ErrConflict) {
			g.locking.Start(lockingSpell)
		}
		return fn(tx, g.locking.Lasts())
	})
}

// A Spell is a while of caution, after an optimistic attempt has failed. The zero value has ended.
type Spell struct{ ends atomic.Pointer[time.Time] }

// Start begins the spell, or begins it again.
func (s *Spell) Start(length time.Duration) { s.ends.Store(new(time.Now().Add(length))) }

// Lasts reports whether the spell has begun and not yet ended.
func (s *Spell) Lasts() bool {
	ends := s.ends.Load()
	return ends != nil && time.Until(*ends) > 0
}
