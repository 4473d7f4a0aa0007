package mysqllock

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

// tokenReserve is how many tokens a claim may use without writing them: its own, and one for each
// handover. A release writes the last that was used. After a crash, the whole reserve is skipped.
const tokenReserve = 1000

// A claim is one attempt to write a holder into a name's row.
type claim struct {
	lockdb.LeaseClaimParams

	// The outcome.
	sent time.Time // before the database began to count the lease
	row  leaseRow  // afterwards; its owner tells whether the claim succeeded
	err  error
}

// take claims a name whose row was seen free, or is missing or unread if seen is zero.
func (r request) take(ctx context.Context, seen leaseRow) (*lease, error) {
	if r.Kind == ForUpdate && r.takers.vitess.Load() {
		// Vitess kills a long transaction, and keeps that of a frozen holder. This lease has the same life and notice.
		r.Kind, r.TTL = CAS, idleTimeout
	}
	held := &lease{request: r, owner: 1 + rand.Int64N(math.MaxInt64)}
	c := &claim{LeaseClaimParams: lockdb.LeaseClaimParams{
		Name: r.key, Kind: string(r.Kind), Owner: held.owner, Token: r.lastToken.Load() + 1, Holder: r.holder, LifeMicros: r.TTL.Microseconds(),
	}}
	if r.Kind == ForUpdate {
		// The row lock comes first, or the claim would look abandoned.
		var err error
		if held.rowLock, err = r.lockRow(ctx, held.owner); err != nil {
			return nil, err
		}
		c.LifeMicros = untilRevoked.Microseconds()
	}

	done := r.send(c, seen)
	select {
	case <-done:
	case <-ctx.Done():
		go func() { <-done; held.withdraw() }()
		return nil, ctx.Err()
	}
	if c.err != nil {
		go held.withdraw() // the claim may have been committed all the same
		return nil, c.err
	}
	if c.row.Owner != held.owner {
		held.rowLock.close()
		return nil, r.whyNotTaken(ctx, c.row)
	}
	if err := held.start(ctx, c); err != nil {
		held.withdraw()
		return nil, err
	}
	return held, nil
}

// send starts a claim. No caller's context ends it: a statement that was cut short could commit after its withdrawal.
func (r request) send(c *claim, seen leaseRow) <-chan struct{} {
	if r.Kind == UniqueIndex || seen.Name == "" {
		return r.claims.add(c)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.err = r.swap(c, seen)
	}()
	return done
}

// swap claims a row if it still is as it was seen.
func (l *Locker) swap(c *claim, seen leaseRow) error {
	token := max(c.Token, lastPossibleToken(seen.Token, seen.Released)+1, seen.TokenFloor+1)
	return l.takers.query(context.Background(), func(ctx context.Context, q *lockdb.Queries) error {
		c.sent = time.Now()
		swapped, err := q.LeaseSwap(ctx, lockdb.LeaseSwapParams{
			Name: c.Name, Kind: c.Kind, Owner: c.Owner, Token: token, Holder: c.Holder, LifeMicros: c.LifeMicros,
			SeenOwner: seen.Owner, SeenToken: seen.Token,
		})
		if swapped > 0 {
			c.row = leaseRow{Owner: c.Owner, Token: token}
		}
		return err
	})
}

func lastPossibleToken(written int64, released bool) int64 {
	if released {
		return written
	}
	return written + tokenReserve - 1
}

// insertClaims makes a batch of claims in one statement, and reads which succeeded unless its result says so.
func (l *Locker) insertClaims(claims []*claim) {
	// Statements that lock rows in the same order do not deadlock.
	slices.SortFunc(claims, func(a, b *claim) int { return cmp.Compare(a.Name, b.Name) })
	var sent time.Time
	var asGiven bool
	var rows map[string]leaseRow
	err := l.takers.run(context.Background(), func(ctx context.Context, conn *sql.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, statementTimeout)
		defer cancel()
		insert, keys := &multiRowInsert{}, make([]string, len(claims))
		for i, c := range claims {
			keys[i] = c.Name
			if err := lockdb.New(insert).LeaseClaim(ctx, c.LeaseClaimParams); err != nil {
				return err
			}
		}
		sent = time.Now()
		result, err := conn.ExecContext(ctx, insert.String())
		if err != nil {
			return err
		}
		if asGiven = replacedAsGiven(result, len(claims)); asGiven {
			return nil
		}
		rows, err = readRows(ctx, queries(conn), keys...)
		return err
	})
	for _, c := range claims {
		c.sent, c.row, c.err = sent, rows[c.Name], err
		if asGiven {
			c.row = leaseRow{Owner: c.Owner, Token: c.Token}
		}
	}
}

// replacedAsGiven reports whether LeaseClaim replaced every row, and with the token that it was given.
// A row that is replaced counts as two, and any other as at most one.
func replacedAsGiven(result sql.Result, rows int) bool {
	affected, countErr := result.RowsAffected()
	raisedToken, idErr := result.LastInsertId()
	return countErr == nil && idErr == nil && affected == 2*int64(rows) && raisedToken == 0
}
