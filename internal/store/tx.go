package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/shop/shop/internal/dbgen"
)

const (
	retryBudget = 3 * time.Second
	maxBackOff  = 20 * time.Millisecond
)

// A Tx is a READ COMMITTED transaction, for one goroutine at a time. Its queries run at once.
type Tx struct {
	*dbgen.Queries
	// Later takes writes whose result is not needed. They travel with the next
	// statement or the commit, and that is what fails if one of them does.
	Later *dbgen.Queries
	// Peek takes reads that lock nothing. They open no transaction, so one that only peeks needs no commit.
	Peek *dbgen.Queries
	// Retrying is why Transact's last attempt failed. It is nil in the first.
	Retrying error

	session *session
	retryIf func(error) bool
	ended   bool
}

// Begin sets a connection aside until Commit or Rollback. Transact is for all but transactions that are held open.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("begin: %w", err)
	}
	s := &session{conn: conn}
	return &Tx{Queries: dbgen.New(s), Later: dbgen.New(later{s}), Peek: dbgen.New(peek{s}), session: s}, nil
}

// Conn is the transaction itself, for queries that sqlc generated into another package.
func (tx *Tx) Conn() dbgen.DBTX { return tx.session }

// Expect makes the transaction fail with ErrConflict unless the last write affects
// so many rows. The server does the counting, so the commit can be in the same packet.
func (tx *Tx) Expect(ctx context.Context, affected int64) error {
	return tx.Later.RowCountCheck(ctx, affected)
}

// RetryIf has Transact try again after such an error too, also if it comes with the commit.
func (tx *Tx) RetryIf(passing func(error) bool) { tx.retryIf = passing }

// Commit sends the writes that are left, and commits. If it fails and IsUnavailable, nobody knows whether it did.
func (tx *Tx) Commit(ctx context.Context) error {
	defer tx.Rollback()
	if err := cmp.Or(tx.session.failure, ctx.Err()); err != nil {
		return err
	}
	if tx.session.onlyPeeked() {
		tx.ended = true
		return nil
	}
	// Cutting it short would only make the outcome unknown.
	_, err := tx.session.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	if err == nil {
		tx.ended = true
	} else if number(err) == 0 && !errors.Is(err, ErrConflict) {
		err = fmt.Errorf("%w: %w", errCommitUnknown, err)
	}
	return err
}

// Rollback undoes the transaction, unless it has ended, and gives its connection back.
func (tx *Tx) Rollback() {
	s := tx.session
	// Even if nothing was sent: the pool takes a returned connection for one that the server has just heard from.
	if !tx.ended {
		tx.ended = true
		if _, err := s.conn.ExecContext(context.Background(), "ROLLBACK"); err != nil {
			_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it, and the server rolls back
		}
	}
	_ = s.conn.Close()
}

// Transact runs fn in a transaction and commits. After a conflict or a
// deadlock it runs fn again, for up to three seconds, so fn must start from
// nothing each time.
func (db *DB) Transact(ctx context.Context, fn func(*Tx) error) (err error) {
	start := time.Now()
	for attempt := 0; ; attempt++ {
		err = db.attempt(ctx, err, fn)
		if err == nil || !db.Stats.record(err) || time.Since(start) > retryBudget {
			return err
		}
		db.Stats.Retries.Add(1)
		if attempt > 0 {
			time.Sleep(rand.N(min(time.Duration(attempt)*time.Millisecond, maxBackOff)))
		}
	}
}

func (db *DB) attempt(ctx context.Context, retrying error, fn func(*Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	tx.Retrying = retrying
	if err = fn(tx); err == nil {
		err = tx.Commit(ctx)
	} else if cause := tx.session.failure; cause != nil && !errors.Is(err, cause) {
		err = cause // fn went on without knowing of it
	}
	if tx.retryIf != nil && tx.retryIf(err) {
		return fmt.Errorf("%w: %w", ErrAgain, err)
	}
	return err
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
