package lock

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	// guardLife is how long a dead or frozen node keeps its names.
	guardLife = store.IdleTimeout
	guardBeat = guardLife / 6
)

// uniqueGuard is the unique-index guard: it inserts a row for each name, and runs the
// transaction, which ends by deleting them. It draws no token, because the versions
// that the transaction checks are its fence.
type uniqueGuard struct {
	locker *Locker
	db     *store.DB
}

func (g uniqueGuard) try(ctx context.Context, names []string, fn func(*store.Tx) error) error {
	if len(names) == 0 {
		return g.db.Try(ctx, fn)
	}
	// Sorted, so that the inserts of two nodes do not deadlock.
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range names {
		if err := checkName(name); err != nil {
			return err
		}
	}
	c := &guardCall{Locker: g.locker, names: names, owner: rand.Int64(), arrived: time.Now(), ticket: g.locker.guarded.join(names)}
	defer c.ticket.leave()
	if err := c.ticket.await(ctx); err != nil {
		return err
	}
	// Statements outlive ctx, or an insert that was cut short could land after the delete.
	steady := context.WithoutCancel(ctx)
	defer c.release(steady)
	if err := c.take(ctx, steady); err != nil {
		return err
	}
	c.ticket.unmark()
	defer c.keep(steady)()
	return g.db.Try(ctx, func(tx *store.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		// The delete shares the commit, and so its flush.
		tx.OnCommit(func() { c.written = false })
		return tx.Buffered.GuardDelete(ctx, dbgen.GuardDeleteParams{Owner: c.owner, Place: c.place, Names: c.names})
	})
}

// A guardCall is one call that has its names, or waits for them.
type guardCall struct {
	*Locker
	names   []string
	owner   int64
	arrived time.Time
	ticket  *ticket
	place   int64 // among the waiters of all nodes, once it has had to wait
	written bool  // it may have rows
}

// insert writes a row for each name, or for none, and reports which.
func (c *guardCall) insert(ctx context.Context, place int64, life time.Duration) (bool, error) {
	rows := make([]dbgen.GuardInsertParams, len(c.names))
	for i, name := range c.names {
		rows[i] = dbgen.GuardInsertParams{Place: place, Name: name, Owner: c.owner, LifeMicros: life.Microseconds()}
	}
	inserted, err := store.WriteRows(ctx, c.claims.Conn(), (*dbgen.Queries).GuardInsert, rows)
	if !store.IsDuplicate(err) && !store.IsDeadlock(err) {
		c.written = true
		return err == nil, err
	}
	if inserted > 0 { // the names were too many for one statement
		c.written = true
		return false, c.delete(ctx, place)
	}
	return false, nil
}

// delete removes the rows by which the call has its names, and those at place.
func (c *guardCall) delete(ctx context.Context, place int64) error {
	for start := time.Now(); ; {
		err := c.claims.GuardDelete(ctx, dbgen.GuardDeleteParams{Owner: c.owner, Place: place, Names: c.names})
		if !store.IsDeadlock(err) || time.Since(start) > guardLife {
			return err
		}
	}
}

// release frees the names of a transaction that is not known to have committed. It cannot fail the call.
func (c *guardCall) release(ctx context.Context) {
	if !c.written {
		return
	}
	start := time.Now()
	err := c.delete(ctx, c.place)
	// Otherwise one broken connection would keep every node from these names until they run out.
	if store.IsUnavailable(err) && time.Since(start) < guardLife {
		err = c.delete(ctx, c.place)
	}
	if err != nil {
		slog.Debug("guard's names not released; they will run out", "error", err)
	}
}

// keep renews the names of a slow transaction. A quick one pays only for a timer.
func (c *guardCall) keep(ctx context.Context) (stop func()) {
	working, finish := context.WithCancel(ctx)
	timer := time.AfterFunc(guardBeat, func() {
		for ok := true; ok; ok = wait.Sleep(working, guardBeat) {
			// If renewals fail and another node takes the names, the versions settle it.
			_ = c.renewals.GuardRenew(ctx, dbgen.GuardRenewParams{Owner: c.owner, Names: c.names, LifeMicros: guardLife.Microseconds()})
		}
	})
	return func() {
		timer.Stop()
		finish()
	}
}
