package lock

import (
	"context"
	"errors"
	"fmt"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// sweepPage keeps each of the sweep's transactions short.
const sweepPage = 200

// Sweep deletes the rows of names that have been free for a minute, and what
// dead nodes left behind. No lock depends on it, and any node may call it at any time.
func (l *Locker) Sweep(ctx context.Context) error {
	if err := errors.Join(l.sweepLeases(ctx), l.sweepTokens(ctx), l.sweepGuards(ctx)); err != nil {
		return fmt.Errorf("sweep locks: %w", err)
	}
	return nil
}

func (l *Locker) sweepLeases(ctx context.Context) error {
	for after := ""; ; {
		var page []dbgen.LeaseLockUnusedRow
		err := l.claims.Transact(ctx, func(tx *store.Tx) (err error) {
			page, err = tx.LeaseLockUnused(ctx, dbgen.LeaseLockUnusedParams{After: after, Limit: sweepPage})
			for _, row := range page {
				if Kind(row.Kind) == ForUpdate && !row.Released {
					_, err = revoke(ctx, tx.Queries, row.Name, row.Token) // its holder is owed the grace
				} else {
					err = tx.LeaseDeleteUnused(ctx, row.Name)
				}
				if err != nil {
					break
				}
			}
			return err
		})
		if err != nil || len(page) < sweepPage {
			return err
		}
		after = page[len(page)-1].Name
	}
}

// sweepTokens keeps the latest token, so that the count survives even a copy of the rows alone.
func (l *Locker) sweepTokens(ctx context.Context) error {
	latest, err := l.claims.LeaseTokenLatest(ctx)
	if err != nil {
		return err
	}
	return drain(func() (int64, error) {
		return l.claims.LeaseTokenSweep(ctx, dbgen.LeaseTokenSweepParams{Token: latest, Limit: sweepPage})
	})
}

func (l *Locker) sweepGuards(ctx context.Context) error {
	return drain(func() (int64, error) { return l.claims.GuardSweep(ctx, sweepPage) })
}

// drain deletes page after page. Rows that are in use are left to the next sweep.
func drain(deletePage func() (int64, error)) error {
	for {
		deleted, err := deletePage()
		if contended(err) {
			return nil
		}
		if err != nil || deleted < sweepPage {
			return err
		}
	}
}
