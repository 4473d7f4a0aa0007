package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"shop/internal/dbgen"
)

const (
	retryBudget = 3 * time.Second
	maxBackOff  = 20 * time.Millisecond
)

// A Tx is a READ COMMITTED transaction.
type Tx struct {
	*dbgen.Queries
	tx *sql.Tx
}

// Begin starts a transaction that ends with ctx. Transact is for all but those that are held open.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	tx, err := db.pool.BeginTx(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("begin: %w", err)
	}
	return &Tx{Queries: dbgen.New(tx), tx: tx}, nil
}

// Conn is the transaction itself, for queries that sqlc generated into another package.
func (tx *Tx) Conn() dbgen.DBTX { return tx.tx }

// Commit commits. After an error, nobody knows whether it did.
func (tx *Tx) Commit() error {
	if err := tx.tx.Commit(); err != nil {
		return fmt.Errorf("%w: %w", errCommitUnknown, err)
	}
	return nil
}

// Rollback undoes the transaction, unless it has ended. If that fails the
// connection is gone, and the server rolls back by itself.
func (tx *Tx) Rollback() { _ = tx.tx.Rollback() }

// Transact runs fn in a transaction and commits. After a conflict or a
// deadlock it runs fn again, for up to three seconds, so fn must start from
// nothing each time.
func (db *DB) Transact(ctx context.Context, fn func(*Tx) error) error {
	start := time.Now()
	for attempt := 0; ; attempt++ {
		err := db.attempt(ctx, fn)
		if err == nil || !db.Stats.record(err) || time.Since(start) > retryBudget {
			return err
		}
		db.Stats.Retries.Add(1)
		if attempt > 0 {
			time.Sleep(rand.N(min(time.Duration(attempt)*time.Millisecond, maxBackOff)))
		}
	}
}

func (db *DB) attempt(ctx context.Context, fn func(*Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// ErrAgain asks Transact for another attempt, when no version is to blame.
var ErrAgain = errors.New("transaction must run again")

// record counts a failure, and reports whether another attempt may succeed.
func (s *Stats) record(err error) bool {
	switch {
	case errors.Is(err, ErrConflict):
		s.Conflicts.Add(1)
		return true
	case IsDeadlock(err):
		s.Deadlocks.Add(1)
		return true
	case IsLockTimeout(err):
		s.LockTimeouts.Add(1)
	}
	return errors.Is(err, ErrAgain)
}
