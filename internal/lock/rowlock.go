package lock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	// bridge is the lease that keeps the name between the claim and the row lock.
	bridge    = time.Second
	pingEvery = 250 * time.Millisecond
	// grace is how long a name stays held after its row lock vanished. The server
	// frees the row the moment a connection is cut, and the holder needs a ping
	// to learn of it, and then its notice.
	grace = 2*pingEvery + store.IdleTimeout/3
)

// lockRow takes the for-update lock. What a transaction writes is hidden while
// it lasts and undone if it dies, so the holder and the token are committed first.
func (r request) lockRow(ctx context.Context, seen int64) (h *holding, err error) {
	tx, err := r.rows.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			tx.Rollback()
		}
	}()
	token, _, err := r.claim(ctx, standing{}, seen, bridge)
	if err != nil {
		return nil, err
	}
	row := dbgen.LeaseLockRowParams{Name: r.key, Token: token}
	asked := time.Now()
	if _, err = tx.LeaseLockRow(ctx, row); errors.Is(err, sql.ErrNoRows) {
		return nil, errRaced
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		tx.Rollback() // first, or the withdrawal would wait for the row
		r.withdraw(ctx, token)
		return nil, err
	}
	return &holding{
		request: r, token: token, confirmed: asked, beat: pingEvery,
		renew: func(ctx context.Context) error {
			_, err := tx.LeaseLockRow(ctx, row)
			return lostWith(err)
		},
		release: func(ctx context.Context, atLeast time.Duration) error {
			defer tx.Rollback()
			if err := orLost(tx.LeaseRelease(ctx, r.ending(token, atLeast))); err != nil {
				return lostWith(err)
			}
			return tx.Commit(ctx)
		},
	}, nil
}

// lostWith makes a loss of any failure: a row lock does not survive its connection.
func lostWith(err error) error {
	if err == nil || errors.Is(err, ErrLost) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrLost, err)
}

// revokeAbandoned deals with a for-update lock that was never released. If its
// row is still locked, it is held. If not, it is free after the grace, which even
// a try waits for: the holder may have died long ago.
func (r request) revokeAbandoned(ctx context.Context, token int64) error {
	switch locked, err := r.rowLocked(ctx, r.key); {
	case err != nil:
		return err
	case locked:
		return heldError{}
	}
	revoked, err := revoke(ctx, r.claims.Queries, r.key, token)
	if err != nil {
		return err
	}
	if revoked > 0 {
		wait.Sleep(ctx, grace)
	}
	return errRaced
}

func revoke(ctx context.Context, q *dbgen.Queries, key string, token int64) (int64, error) {
	return q.LeaseRevoke(ctx, dbgen.LeaseRevokeParams{Name: key, Token: token, GraceMicros: grace.Microseconds()})
}

func (l *Locker) rowLocked(ctx context.Context, key string) (bool, error) {
	_, err := l.claims.LeaseProbeRow(ctx, key)
	if errors.Is(err, sql.ErrNoRows) {
		return true, nil
	}
	return false, err
}
