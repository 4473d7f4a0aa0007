package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/internal/dbgen"
)

// A Tx is a READ COMMITTED transaction, for one goroutine at a time. Its own queries run at once.
type Tx struct {
	*dbgen.Queries
	// Buffered writes are sent with the next statement or the commit, which fails if one of them does.
	Buffered BufferedWrites
	// NoTx reads do not begin the transaction, so one that only reads this way needs no commit.
	NoTx PlainReads

	session   *session
	finishers []Finisher
	onCommit  []func()
	ended     bool
}

// Begin reserves a connection until Commit or Rollback. Use Transact, unless the transaction must stay open.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("begin: %w", err)
	}
	s := &session{conn: conn}
	return &Tx{Queries: dbgen.New(s), Buffered: dbgen.New(bufferedConn{s}), NoTx: dbgen.New(noTxConn{s}), session: s}, nil
}

// Conn is the transaction itself, for queries that sqlc generated into another package.
func (tx *Tx) Conn() dbgen.DBTX { return tx.session }

// Expect makes the transaction fail with ErrConflict unless the last write affects
// so many rows. The server does the counting, so the commit can be in the same packet.
func (tx *Tx) Expect(ctx context.Context, affected int64) error {
	return dbgen.New(bufferedConn{tx.session}).RowCountCheck(ctx, affected)
}

// OnCommit has fn called once the transaction is known to have committed.
func (tx *Tx) OnCommit(fn func()) { tx.onCommit = append(tx.onCommit, fn) }

// A Finisher gathers what several parts of a transaction have to write, and buffers it last.
type Finisher interface {
	Finish(context.Context, *Tx) error
}

// FinisherOf gives the transaction's one Finisher of type *T, which starts as zero.
func FinisherOf[T any, P interface {
	*T
	Finisher
}](tx *Tx) P {
	for _, f := range tx.finishers {
		if found, ok := f.(P); ok {
			return found
		}
	}
	made := P(new(T))
	tx.finishers = append(tx.finishers, made)
	return made
}

// Commit sends the buffered writes, and commits. If it fails and IsUnavailable, nobody knows whether it did.
func (tx *Tx) Commit(ctx context.Context) error {
	defer tx.Rollback()
	if err := cmp.Or(tx.session.failure, ctx.Err()); err != nil {
		return err
	}
	for _, f := range tx.finishers {
		if err := f.Finish(ctx, tx); err != nil {
			return err
		}
	}
	if !tx.session.onlyReadOutside() {
		// Cancelling a COMMIT would only make its outcome unknown.
		_, err := tx.session.ExecContext(context.WithoutCancel(ctx), "COMMIT")
		if err != nil && number(err) == 0 && !errors.Is(err, ErrConflict) || ranOutOfTime(err) {
			return fmt.Errorf("%w: %w", errCommitUnknown, err)
		} else if err != nil {
			return err
		}
	}
	tx.ended = true
	for _, fn := range tx.onCommit {
		fn()
	}
	return nil
}

// Rollback undoes the transaction, unless it has ended, and gives its connection back.
func (tx *Tx) Rollback() {
	s := tx.session
	// ROLLBACK is sent even if nothing else was, to restart the server's idle timer along with the pool's.
	if !tx.ended {
		tx.ended = true
		if _, err := s.conn.ExecContext(context.Background(), "ROLLBACK"); err != nil {
			_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it, and the server rolls back
		}
	}
	_ = s.conn.Close()
}

// Try runs fn in one transaction, and commits unless fn fails.
func (db *DB) Try(ctx context.Context, fn func(*Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err = fn(tx); err == nil {
		return tx.Commit(ctx)
	}
	if cause := tx.session.failure; cause != nil && !errors.Is(err, cause) {
		return cause // fn's own error only followed from it
	}
	return err
}

// Transact is Try, repeated after a conflict or a deadlock. So fn must start from nothing each time.
// A locking read gives up early, to let others have the rows that it took, so that is repeated too, for a second.
func (db *DB) Transact(ctx context.Context, fn func(*Tx) error) error {
	start := time.Now()
	return db.Retry(func() error { return db.Try(ctx, fn) }, func(err error) bool {
		return IsLostRace(err) || ranOutOfTime(err) && time.Since(start) < shortTimeouts.lockWait
	})
}
