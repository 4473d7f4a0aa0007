package store

import (
	"context"
	"errors"

	"github.com/shop/shop/internal/dbgen"
)

// Why a server that answers takes no orders.
var (
	errReadOnly     = errors.New("the database is read-only")
	errStatementLog = errors.New("the database has binlog_format=STATEMENT, which cannot log the shop's transactions; set binlog_format=ROW on the server")
	errCommitsStuck = errors.New("the database has stopped finishing commits, as it does when the disk of its binary log is full; free some space, or see its error log")
)

// A server whose binary log has no room reports no error, and waits: MySQL in the first of these states, MariaDB in the second.
// sqlc does not know information_schema.
const stuckCommits = `SELECT COUNT(*) FROM information_schema.processlist
WHERE db = DATABASE() AND time >= 5 AND state IN ('waiting for handler commit', 'Waiting for someone to free space')`

// CheckWritable says why orders cannot be written, if anything is known to stop them. It commits nothing.
func (db *DB) CheckWritable(ctx context.Context) error {
	switch row, err := db.ServerDescribe(ctx); {
	case err != nil:
		return err
	case row.ReadOnly != 0:
		return errReadOnly
	case row.LogsStatements != 0:
		return errStatementLog
	}
	var stuck int
	switch err := db.Conn().QueryRowContext(ctx, stuckCommits).Scan(&stuck); {
	case isDiskFull(err): // MySQL answers from a temporary table
		db.hasRoom.Store(false)
		return errDiskFull
	case err != nil:
		return err
	case stuck > 0:
		return errCommitsStuck
	}
	return db.checkRoom(ctx)
}

// CheckBinlog refuses a server that would fail every write under READ COMMITTED.
func CheckBinlog(ctx context.Context, conn dbgen.DBTX) error {
	row, err := dbgen.New(conn).ServerDescribe(ctx)
	if err == nil && row.LogsStatements != 0 {
		return errStatementLog
	}
	return err
}
