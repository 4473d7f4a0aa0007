package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/dbgen"
)

// Why a server that answers takes no orders.
var (
	errReadOnly     = errors.New("the database is read-only")
	errStatementLog = errors.New("the database has binlog_format=STATEMENT, which cannot log the shop's transactions; set binlog_format=ROW on the server")
	errDiskFull     = errors.New("the database's disk is full; free some space or enlarge it")
	errCommitsStuck = errors.New("the database has stopped finishing commits, as it does when the disk of its binary log is full; free some space, or see its error log")
)

// diskFullLife is how long one refused write counts. No probe can tell that there is
// room again: a small write fits into a page that exists, even on a full disk.
const diskFullLife = 30 * time.Second

// A server whose binary log has no room reports no error, and waits: MySQL in the first of these states, MariaDB in the second.
// sqlc does not know information_schema.
const stuckCommits = `SELECT COUNT(*) FROM information_schema.processlist
WHERE db = DATABASE() AND time >= 5 AND state IN ('waiting for handler commit', 'Waiting for someone to free space')`

// CheckWritable says why orders cannot be written, if anything is known to stop them. It writes nothing.
func (db *DB) CheckWritable(ctx context.Context) error {
	if at := db.diskFullAt.Load(); at != nil && time.Since(*at) < diskFullLife {
		return errDiskFull
	}
	switch row, err := db.ServerDescribe(ctx); {
	case err != nil:
		return err
	case row.ReadOnly != 0:
		return errReadOnly
	case row.LogsStatements != 0:
		return errStatementLog
	}
	var stuck int
	if err := db.Conn().QueryRowContext(ctx, stuckCommits).Scan(&stuck); err != nil || stuck == 0 {
		return err
	}
	return errCommitsStuck
}

// CheckBinlog refuses a server that would fail every write under READ COMMITTED.
func CheckBinlog(ctx context.Context, conn dbgen.DBTX) error {
	row, err := dbgen.New(conn).ServerDescribe(ctx)
	if err == nil && row.LogsStatements != 0 {
		return errStatementLog
	}
	return err
}

// A diskWatcher notes when a write is refused for lack of room.
type diskWatcher struct {
	Conn
	fullAt *atomic.Pointer[time.Time]
}

func (w diskWatcher) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := w.Conn.ExecContext(ctx, query, args)
	if isDiskFull(err) {
		w.fullAt.Store(new(time.Now()))
	}
	return result, err
}
