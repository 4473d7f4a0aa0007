package mysqllock

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

const (
	// statementTimeout bounds the wait for a connection, and then the wait for the server,
	// whose own timeouts are the caller's and may be a year.
	statementTimeout = 5 * time.Second
	// maxBorrowed keeps a burst of calls from opening a connection each.
	maxBorrowed = 8
)

// The server's error numbers.
const (
	errRecordChanged   = 1020 // MariaDB
	errNoSuchTable     = 1146
	errLockWaitTimeout = 1205 // also MariaDB's answer to NOWAIT
	errDeadlock        = 1213
	errNoWait          = 3572
)

var errNoConnection = errors.New("the pool has no connection to spare")

// A pool runs statements on the caller's connections. Each commits by itself, so a
// process that freezes never leaves a row of mysqllock_lease locked.
type pool struct {
	db         *sql.DB
	borrowed   chan struct{}
	autocommit atomic.Bool // db's sessions have been seen to have it on
	vitess     atomic.Bool // db is vtgate; known after the first statement
}

func newPool(db *sql.DB) *pool { return &pool{db: db, borrowed: make(chan struct{}, maxBorrowed)} }

// query calls fn with a connection, and bounds the time that it takes.
func (p *pool) query(ctx context.Context, fn func(context.Context, *lockdb.Queries) error) error {
	return p.run(ctx, func(ctx context.Context, conn *sql.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, statementTimeout)
		defer cancel()
		return fn(ctx, queries(conn))
	})
}

// run calls fn with a connection that has autocommit on.
func (p *pool) run(ctx context.Context, fn func(context.Context, *sql.Conn) error) error {
	setup, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	select {
	case p.borrowed <- struct{}{}:
		defer func() { <-p.borrowed }()
	case <-setup.Done():
		return errNoConnection
	}
	conn, err := p.connect(setup)
	if err != nil {
		return err
	}
	defer conn.Close()
	if !p.autocommit.Load() {
		var on bool
		var server string
		if err := conn.QueryRowContext(setup, "SELECT @@autocommit + 0, CONCAT(@@version, @@version_comment) LIMIT 1").Scan(&on, &server); err != nil {
			return err
		}
		p.vitess.Store(strings.Contains(server, "Vitess") || strings.Contains(server, "Git revision")) // a flag can change the first
		if p.autocommit.Store(on); !on {
			defer restore(conn, "SET autocommit = 0")
			if _, err := conn.ExecContext(setup, "SET autocommit = 1"); err != nil {
				return err
			}
		}
	}
	return fn(ctx, conn)
}

func (p *pool) connect(ctx context.Context) (*sql.Conn, error) {
	conn, err := p.db.Conn(ctx)
	if err != nil && ctx.Err() != nil && p.db.Stats().WaitCount > 0 { // otherwise it was the server that did not answer
		return nil, errNoConnection
	}
	return conn, err
}

// restore undoes changes to a session. If it cannot, it closes the connection, so that the caller never gets it.
func restore(conn *sql.Conn, statements ...string) {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			return
		}
	}
}

func errorNumber(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusal.Number
	}
	return 0
}

// contended reports whether a statement was undone only because another was in its way.
func contended(err error) bool {
	number := errorNumber(err)
	return number == errDeadlock || number == errRecordChanged || number == errLockWaitTimeout
}
