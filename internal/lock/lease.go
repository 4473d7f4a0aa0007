package lock

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A recipe is the statements in which the two kinds of lease differ.
type recipe interface {
	// take makes the name's row this transaction's, if it still is as it was
	// seen: ended and with that token, or missing, for a token of 0.
	take(ctx context.Context, tx *store.Tx, key string, seen int64) error
	// give frees the name, and returns 0 if the lease had ended.
	give(ctx context.Context, q *dbgen.Queries, lease dbgen.LeaseReleaseParams) (int64, error)
}

// inserted is the unique-index recipe: whoever inserts the row holds the name.
type inserted struct{}

func (inserted) take(ctx context.Context, tx *store.Tx, key string, seen int64) error {
	if seen != 0 {
		if err := tx.LeaseDeleteEnded(ctx, dbgen.LeaseDeleteEndedParams{Name: key, Token: seen}); err != nil {
			return err
		}
	}
	return tx.LeaseInsert(ctx, key)
}

func (inserted) give(ctx context.Context, q *dbgen.Queries, lease dbgen.LeaseReleaseParams) (int64, error) {
	deleted, err := q.LeaseDelete(ctx, dbgen.LeaseDeleteParams{Name: lease.Name, Token: lease.Token, AtLeastMicros: lease.AtLeastMicros})
	if deleted > 0 || err != nil {
		return deleted, err
	}
	return q.LeaseRelease(ctx, lease) // the row stays for the minimum hold
}

// standing is the cas recipe: whoever moves the row's version holds the name.
type standing struct{}

func (standing) take(ctx context.Context, tx *store.Tx, key string, seen int64) error {
	if seen == 0 {
		return tx.LeaseInsert(ctx, key)
	}
	swapped, err := tx.LeaseSwap(ctx, dbgen.LeaseSwapParams{Name: key, Token: seen})
	if err == nil && swapped == 0 {
		return errRaced
	}
	return err
}

func (standing) give(ctx context.Context, q *dbgen.Queries, lease dbgen.LeaseReleaseParams) (int64, error) {
	return q.LeaseRelease(ctx, lease)
}

func (r request) lease(ctx context.Context, how recipe, seen int64) (*holding, error) {
	token, asked, err := r.claim(ctx, how, seen, r.TTL)
	if err != nil {
		return nil, err
	}
	return &holding{
		request: r, token: token, confirmed: asked, beat: r.TTL / 5,
		renew: func(ctx context.Context) error {
			return orLost(r.renewals.LeaseRenew(ctx, dbgen.LeaseRenewParams{Name: r.key, Token: token, LifeMicros: r.TTL.Microseconds()}))
		},
		release: func(ctx context.Context, atLeast time.Duration) error {
			return orLost(how.give(ctx, r.renewals.Queries, r.ending(token, atLeast)))
		},
	}, nil
}

// claim commits a lease, which lasts at least until life after asked. The token
// is drawn while the row is locked, so tokens rise in the order of the holders.
func (r request) claim(ctx context.Context, how recipe, seen int64, life time.Duration) (token int64, asked time.Time, err error) {
	tx, err := r.claims.Begin(ctx)
	if err != nil {
		return 0, asked, err
	}
	defer tx.Rollback()
	if err = how.take(ctx, tx, r.key, seen); err != nil {
		return 0, asked, err
	}
	if token, err = tx.LeaseTokenDraw(ctx); err != nil {
		return 0, asked, err
	}
	asked = time.Now()
	grant := dbgen.LeaseGrantParams{Name: r.key, Kind: string(r.Kind), Token: token, Holder: r.holder, LifeMicros: life.Microseconds()}
	if err = tx.LeaseGrant(ctx, grant); err != nil {
		return 0, asked, err
	}
	if err = tx.Commit(ctx); err != nil {
		r.withdraw(ctx, token)
	}
	return token, asked, err
}

// withdraw frees a claim that may have landed but will not be used. If that fails, the claim runs out.
func (r request) withdraw(ctx context.Context, token int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, _ = r.claims.LeaseRelease(ctx, r.ending(token, 0))
}

func (r request) ending(token int64, atLeast time.Duration) dbgen.LeaseReleaseParams {
	return dbgen.LeaseReleaseParams{Name: r.key, Token: token, AtLeastMicros: atLeast.Microseconds()}
}

// orLost reads the outcome of a statement that only the owner of a live lease can carry out.
func orLost(affected int64, err error) error {
	if err == nil && affected == 0 {
		return ErrLost
	}
	return err
}
