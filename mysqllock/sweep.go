package mysqllock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

const (
	sweepInterval = time.Minute
	// pageSize keeps each statement of a sweep or a listing short.
	pageSize = 200
)

// Sweep deletes the rows of names that have been free for a minute, and ends the [ForUpdate] locks
// of dead processes. No lock depends on it, and any process may call it at any time.
//
// A Locker that is in use sweeps by itself once a minute, so only programs that exit sooner need to call it.
func (l *Locker) Sweep(ctx context.Context) error {
	for after := ""; ; {
		var page []lockdb.LeaseListUnusedRow
		err := l.takers.query(ctx, func(ctx context.Context, q *lockdb.Queries) (err error) {
			page, err = q.LeaseListUnused(ctx, lockdb.LeaseListUnusedParams{After: after, Limit: pageSize})
			return err
		})
		if err == nil {
			err = l.sweepRows(ctx, page)
		}
		if err != nil && !contended(err) { // rows that are in use are left to the next sweep
			return fmt.Errorf("sweep locks: %w", err)
		}
		if len(page) < pageSize {
			return nil
		}
		after = page[len(page)-1].Name
	}
}

func (l *Locker) sweepRows(ctx context.Context, rows []lockdb.LeaseListUnusedRow) error {
	var unused lockdb.LeaseDeleteParams
	var floor int64
	for _, row := range rows {
		if Kind(row.Kind) != ForUpdate || row.Released {
			unused.Names, unused.Owners = append(unused.Names, row.Name), append(unused.Owners, row.Owner)
			floor = max(floor, lastPossibleToken(row.Token, row.Released))
		} else if _, err := l.revokeIfAbandoned(ctx, row.Name, row.Owner); err != nil && !errors.Is(err, ErrHeld) {
			return err
		}
	}
	if len(unused.Names) == 0 {
		return nil
	}
	return l.takers.query(ctx, func(ctx context.Context, q *lockdb.Queries) error {
		// The floor comes first, so that whoever finds a row missing also finds the floor above its tokens.
		if err := q.FloorRaise(ctx, floor); err != nil {
			return err
		}
		return q.LeaseDelete(ctx, unused)
	})
}

// sweepIfDue keeps the table from growing with every name that was ever used.
func (l *Locker) sweepIfDue() {
	if last := l.lastSweep.Load(); time.Since(*last) >= sweepInterval && l.lastSweep.CompareAndSwap(last, new(time.Now())) {
		go func() { _ = l.Sweep(context.Background()) }() // the next sweep takes what a failure leaves
	}
}
