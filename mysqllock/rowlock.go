package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

const (
	// idleTimeout is how long the server waits for a silent holder before it closes the connection.
	idleTimeout  = 3 * time.Second
	pingInterval = 250 * time.Millisecond
	// grace is how long a name stays held after its row lock has gone. The server unlocks the row
	// the moment a connection is cut, and the holder needs a ping to learn of it, and then its notice.
	grace = 2*pingInterval + idleTimeout/3
	// untilRevoked is the life of a ForUpdate claim, which ends by its row lock and not by the clock.
	untilRevoked = 100 * 365 * 24 * time.Hour
	// maxRowLocks bounds the connections that one pool gives to row locks.
	maxRowLocks = 32
)

var errPoolTooSmall = errors.New("the pool is too small: for-update locks must leave one of its connections free")

// A rowLock is an open transaction that shows a ForUpdate holder to be alive. The row that it
// locks is not the name's own, so that no statement on mysqllock_lease ever waits for a holder.
type rowLock struct {
	db    *sql.DB
	conn  *sql.Conn
	owner int64
	sent  time.Time // before the server last heard from the connection
}

// rowLocks counts the row locks of each pool, whichever Lockers took them.
var rowLocks = struct {
	sync.Mutex
	count map[*sql.DB]int
}{count: map[*sql.DB]int{}}

// reserveConnection counts one more row lock on db, if that leaves a connection for everything else.
func reserveConnection(ctx context.Context, db *sql.DB) error {
	limit := maxRowLocks
	if size := db.Stats().MaxOpenConnections; size > 0 {
		limit = min(limit, size-1)
	}
	rowLocks.Lock()
	defer rowLocks.Unlock()
	if rowLocks.count[db] < limit {
		rowLocks.count[db]++
		return nil
	}
	if limit == 0 {
		return errPoolTooSmall
	}
	for outer := innermost(ctx); outer != nil; outer = outer.outer {
		if held := outer.lease.rowLock; held != nil && held.db == db && !outer.unlocked.Load() {
			return errPoolTooSmall // holders that waited for each other's connections would deadlock
		}
	}
	return errNoConnection
}

func returnConnection(db *sql.DB) {
	rowLocks.Lock()
	defer rowLocks.Unlock()
	if rowLocks.count[db]--; rowLocks.count[db] == 0 {
		delete(rowLocks.count, db)
	}
}

func (l *Locker) lockRow(ctx context.Context, owner int64) (_ *rowLock, err error) {
	r := &rowLock{db: l.takers.db, owner: owner}
	if err := reserveConnection(ctx, r.db); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	if r.conn, err = l.takers.connect(ctx); err != nil {
		returnConnection(r.db)
		return nil, err
	}
	if err := r.begin(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *rowLock) begin(ctx context.Context) error {
	shorten := fmt.Sprintf("SET @mysqllock_wait_timeout = @@wait_timeout, wait_timeout = %d", idleTimeout/time.Second)
	for _, statement := range []string{shorten, "START TRANSACTION"} {
		if _, err := r.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	r.sent = time.Now()
	return queries(r.conn).RowInsert(ctx, r.owner)
}

// ping treats any failure as a loss: a row lock does not survive its connection.
func (r *rowLock) ping(ctx context.Context) error {
	if _, err := queries(r.conn).RowLock(ctx, r.owner); err != nil {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return nil
}

// close unlocks the row and returns the connection as it was. It does nothing on nil.
func (r *rowLock) close() {
	if r == nil {
		return
	}
	restore(r.conn, "ROLLBACK AND NO CHAIN NO RELEASE", "SET wait_timeout = @mysqllock_wait_timeout, @mysqllock_wait_timeout = NULL")
	_ = r.conn.Close() // fails only if restore has closed it
	returnConnection(r.db)
}

// rowLocked reports whether the holder of a ForUpdate claim still has its connection.
func rowLocked(ctx context.Context, q *lockdb.Queries, owner int64) (bool, error) {
	_, err := q.RowLock(ctx, owner)
	if number := errorNumber(err); number == errNoWait || number == errLockWaitTimeout {
		return true, nil
	}
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return false, err
}

// revokeIfAbandoned makes a ForUpdate claim whose row lock has gone end after the
// grace, and reports whether it did so. It returns ErrHeld if the row is locked.
func (l *Locker) revokeIfAbandoned(ctx context.Context, key string, owner int64) (revoked bool, err error) {
	err = l.takers.query(ctx, func(ctx context.Context, q *lockdb.Queries) error {
		switch locked, err := rowLocked(ctx, q, owner); {
		case err != nil:
			return err
		case locked:
			return heldError{}
		}
		changed, err := q.LeaseRevoke(ctx, lockdb.LeaseRevokeParams{Name: key, Owner: owner, Reserve: tokenReserve, GraceMicros: grace.Microseconds()})
		revoked = changed > 0
		return err
	})
	return revoked, err
}
