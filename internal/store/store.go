// Package store is the way into MySQL: pools, transactions, and multi-row writes.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/dbgen"
)

const (
	poolSize     = 16
	snapshotPool = 4
	// An idle connection must go before the server's idle timeout closes it under us.
	poolIdleTime = 900 * time.Millisecond
)

// A DB is a pool of connections to the primary. Its queries commit one by one.
type DB struct {
	*dbgen.Queries
	pool *sql.DB
	*family
}

// family is what a DB shares with the pools that were forked from it.
type family struct {
	Stats     Stats
	connector driver.Connector
	snapshots *sql.DB

	mu    sync.Mutex
	pools map[string]*sql.DB
}

// Stats counts why transactions did not commit at the first attempt.
type Stats struct {
	Conflicts    atomic.Int64 // a version had moved
	Deadlocks    atomic.Int64
	LockTimeouts atomic.Int64
	Retries      atomic.Int64
}

// Open connects to the database that dsn names. Each wrap goes around the
// connector, for callers that observe statements.
func Open(ctx context.Context, dsn string, wrap ...func(driver.Connector) driver.Connector) (*DB, error) {
	source, err := parseShopDSN(dsn)
	if err != nil {
		return nil, err
	}
	f := &family{connector: source.connector(brisk), pools: map[string]*sql.DB{}}
	for _, around := range wrap {
		f.connector = around(f.connector)
	}
	f.snapshots = f.newPool("snapshot", source.connector(patient), snapshotPool)
	db := f.Fork("main", poolSize)
	if err := db.pool.PingContext(ctx); err != nil {
		return nil, errors.Join(source.explain(err), db.Close())
	}
	return db, nil
}

// Fork gives a pool of its own to work that must not wait behind other work.
// Forks with one name share a pool, and all are closed together.
func (f *family) Fork(name string, size int) *DB {
	pool := f.newPool(name, f.connector, size)
	return &DB{Queries: dbgen.New(pool), pool: pool, family: f}
}

func (f *family) newPool(name string, connector driver.Connector, size int) *sql.DB {
	f.mu.Lock()
	defer f.mu.Unlock()
	pool, ok := f.pools[name]
	if !ok {
		pool = sql.OpenDB(connector)
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		pool.SetConnMaxIdleTime(poolIdleTime)
		f.pools[name] = pool
	}
	return pool
}

// PoolStats describes each pool, by name.
func (f *family) PoolStats() map[string]sql.DBStats {
	f.mu.Lock()
	defer f.mu.Unlock()
	stats := make(map[string]sql.DBStats, len(f.pools))
	for name, pool := range f.pools {
		stats[name] = pool.Stats()
	}
	return stats
}

// Close closes the DB and all its forks.
func (f *family) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var errs []error
	for _, pool := range f.pools {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}

// Conn is the pool itself, for queries that sqlc generated into another package.
func (db *DB) Conn() dbgen.DBTX { return db.pool }

// Snapshot runs fn on one unchanging view of the data. It takes no locks and may last for minutes.
func (f *family) Snapshot(ctx context.Context, fn func(*dbgen.Queries) error) error {
	tx, err := f.snapshots.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return fmt.Errorf("begin snapshot: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	return fn(dbgen.New(tx))
}

// NullTime stores the zero time as NULL.
func NullTime(t time.Time) sql.NullTime { return sql.NullTime{Time: t, Valid: !t.IsZero()} }
