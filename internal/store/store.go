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
	// vtgate has no such timeout, and takes many round trips to set a connection up.
	vitessPoolIdleTime = time.Minute
)

// A DB is a pool of connections to the primary. Its queries commit one by one.
type DB struct {
	*dbgen.Queries
	pool *sql.DB
	*poolSet
}

// poolSet is what a DB shares with the pools that were forked from it.
type poolSet struct {
	Stats     Stats
	connector driver.Connector
	snapshots *sql.DB
	hasRoom   *atomic.Bool
	idleTime  time.Duration

	mu    sync.Mutex
	pools map[string]*sql.DB
}

// Open connects to the database that dsn names. Each wrap goes around the
// connector, for callers that observe statements.
func Open(ctx context.Context, dsn string, wrap ...func(driver.Connector) driver.Connector) (*DB, error) {
	source, err := parseShopDSN(dsn)
	if err != nil {
		return nil, err
	}
	p := &poolSet{connector: source.connector(shortTimeouts), hasRoom: source.hasRoom, idleTime: poolIdleTime, pools: map[string]*sql.DB{}}
	for _, around := range wrap {
		p.connector = around(p.connector)
	}
	p.snapshots = p.newPool("snapshot", source.connector(longTimeouts), snapshotPool)
	db := p.Fork("main", poolSize)
	if err := db.pool.PingContext(ctx); err != nil {
		return nil, errors.Join(source.explain(err), db.Close())
	}
	if source.knownVitess() {
		p.idleTime = vitessPoolIdleTime
		db.pool.SetConnMaxIdleTime(p.idleTime)
	}
	return db, nil
}

// Fork gives a pool of its own to work that must not wait behind other work.
// No more than size of its reads run on the server, even if their callers give up.
// Forks with one name share a pool, and all are closed together.
func (p *poolSet) Fork(name string, size int) *DB {
	pool := p.newPool(name, p.connector, size)
	return &DB{Queries: dbgen.New(promptPool{pool}), pool: pool, poolSet: p}
}

func (p *poolSet) newPool(name string, connector driver.Connector, size int) *sql.DB {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool, ok := p.pools[name]
	if !ok {
		pool = sql.OpenDB(connector)
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		pool.SetConnMaxIdleTime(p.idleTime)
		p.pools[name] = pool
	}
	return pool
}

// PoolStats describes each pool, by name.
func (p *poolSet) PoolStats() map[string]sql.DBStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := make(map[string]sql.DBStats, len(p.pools))
	for name, pool := range p.pools {
		stats[name] = pool.Stats()
	}
	return stats
}

// Close closes the DB and all its forks.
func (p *poolSet) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, pool := range p.pools {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}

// Conn is the pool itself, for queries that sqlc generated into another package.
func (db *DB) Conn() dbgen.DBTX { return promptPool{db.pool} }

// Pool is the bare pool, for package mysqllock.
func (db *DB) Pool() *sql.DB { return db.pool }

// Snapshot runs fn on one unchanging view of the data. It takes no locks and may last for minutes.
func (p *poolSet) Snapshot(ctx context.Context, fn func(*dbgen.Queries) error) error {
	tx, err := p.snapshots.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return fmt.Errorf("begin snapshot: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	return fn(dbgen.New(tx))
}

// NullTime stores the zero time as NULL.
func NullTime(t time.Time) sql.NullTime { return sql.NullTime{Time: t, Valid: !t.IsZero()} }
