package flawed

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A guard runs one transaction under one name.
type guard func(ctx context.Context, name string, work func(*store.Tx) error) error

// on makes a lock.Guard of g, which never asks for a locking read.
func (g guard) on(db *store.DB) *lock.Guard {
	return &lock.Guard{DB: db, LockRows: lock.Never, Try: func(ctx context.Context, names []string, fn func(*store.Tx) error) error {
		return g(ctx, strings.Join(names, ","), fn)
	}}
}

func unguarded(db *store.DB) guard {
	return func(ctx context.Context, _ string, work func(*store.Tx) error) error { return db.Try(ctx, work) }
}

// inProcess is right for as long as there is one node.
func inProcess(db *store.DB) guard {
	var held mutexes
	return func(ctx context.Context, name string, work func(*store.Tx) error) error {
		defer held.lock(name)()
		return db.Try(ctx, work)
	}
}

// blindToStock takes the stock check out of the pipeline, which has no switch
// for that: the read that it decides by finds an endless stock.
func blindToStock(db *store.DB) guard {
	return func(ctx context.Context, _ string, work func(*store.Tx) error) error {
		return db.Try(ctx, func(tx *store.Tx) error {
			tx.Queries = dbgen.New(blindRead{tx.Conn(), tx})
			return work(tx)
		})
	}
}

type blindRead struct {
	dbgen.DBTX
	tx *store.Tx
}

func (b blindRead) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	b.tx.Queries = dbgen.New(b.DBTX) // later reads see the truth
	return b.DBTX.QueryContext(ctx, strings.Replace(query, " stock,", fmt.Sprintf(" %d AS unchecked,", stock.MaxStock), 1), args...)
}

// versionBump counts raising a version as holding the lock. Nothing marks the lock as taken.
func versionBump(db *store.DB) guard {
	q := labdb.New(db.Conn())
	return func(ctx context.Context, name string, work func(*store.Tx) error) error {
		err := poll(func() (bool, error) {
			version, err := q.VersionGet(ctx, name)
			if errors.Is(err, sql.ErrNoRows) {
				err = q.VersionInsert(ctx, name)
			}
			if err != nil {
				return false, err
			}
			bumped, err := q.VersionBump(ctx, labdb.VersionBumpParams{Name: name, Version: version})
			return bumped == 1, err
		})
		if err != nil {
			return err
		}
		return db.Try(ctx, work)
	}
}

// missingRow locks the name's row, and makes it if there is none. With no row there is nothing to lock.
func missingRow(db *store.DB) guard {
	return func(ctx context.Context, name string, work func(*store.Tx) error) error {
		return db.Try(ctx, func(tx *store.Tx) error {
			q := labdb.New(tx.Conn())
			rows, err := q.RowLock(ctx, name)
			if err == nil && len(rows) == 0 {
				err = q.RowInsert(ctx, name)
			}
			if err != nil {
				return err
			}
			return work(tx)
		})
	}
}

// leaseUnfenced lets others take a lock that has expired, and does nothing to stop its old holder.
func leaseUnfenced(db *store.DB, life time.Duration) guard {
	var waiters mutexes
	q := labdb.New(db.Conn())
	return func(ctx context.Context, name string, work func(*store.Tx) error) error {
		own := newClaim(name)
		insert := func() (bool, error) {
			return inserted(q.LockInsertExpiring(ctx, labdb.LockInsertExpiringParams{Name: name, Owner: own.Owner, LifeMicros: life.Microseconds()}))
		}
		err := waiters.pollInTurn(name, func() (bool, error) {
			if took, err := insert(); took || err != nil {
				return took, err
			}
			if expired, err := q.LockDeleteExpired(ctx, name); expired == 0 {
				return false, err
			}
			return insert()
		})
		if err != nil {
			return err
		}
		defer unlock(func() error { return q.LockDeleteOwn(ctx, own) })
		return db.Try(ctx, work)
	}
}

// unlockAny defers its unlock before it knows whether it has the lock, and the unlock names no owner.
func unlockAny(db *store.DB) guard {
	q := labdb.New(db.Conn())
	return func(ctx context.Context, name string, work func(*store.Tx) error) error {
		took, err := inserted(q.LockInsert(ctx, labdb.LockInsertParams(newClaim(name))))
		defer unlock(func() error { return q.LockDeleteAny(ctx, name) })
		if err != nil {
			return err
		}
		if !took {
			return errLocked
		}
		return db.Try(ctx, work)
	}
}

// releaseEarly has the lock inside the transaction, where it should be around it.
func releaseEarly(db *store.DB) guard {
	var waiters mutexes
	q := labdb.New(db.Conn())
	return func(ctx context.Context, name string, work func(*store.Tx) error) error {
		return db.Try(ctx, func(tx *store.Tx) error {
			own := newClaim(name)
			if err := waiters.pollInTurn(name, func() (bool, error) { return inserted(q.LockInsert(ctx, labdb.LockInsertParams(own))) }); err != nil {
				return err
			}
			defer unlock(func() error { return q.LockDeleteOwn(ctx, own) })
			return work(tx)
		})
	}
}

func newClaim(name string) labdb.LockDeleteOwnParams {
	return labdb.LockDeleteOwnParams{Name: name, Owner: int64(rand.Int32())}
}
