// Package testdb gives tests migrated, empty databases on a real server, and reuses them.
package testdb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
)

var pool struct {
	once    sync.Once
	server  string
	release func() error
	err     error

	mu   sync.Mutex
	all  []*store.Scratch
	free []*store.Scratch
}

// Main is the TestMain of every package that uses these databases: it drops them at the end.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main for a TestMain that has more to do. It returns the exit code.
func Run(m *testing.M) int {
	code := m.Run()
	var errs []error
	for _, scratch := range pool.all {
		errs = append(errs, scratch.Drop(context.Background()))
	}
	if pool.release != nil {
		errs = append(errs, pool.release())
	}
	if err := errors.Join(errs...); err != nil {
		fmt.Fprintln(os.Stderr, "testdb:", err)
		return 1
	}
	return code
}

// ServerDSN reaches the test server, for code that makes scratch databases itself.
func ServerDSN(t testing.TB) string {
	t.Helper()
	pool.once.Do(func() { pool.server, pool.release, pool.err = openServer() })
	must(t, pool.err)
	return pool.server
}

// Blank gives the DSN of a database with no tables, which is dropped after the test.
func Blank(t testing.TB) string {
	t.Helper()
	scratch, err := store.NewScratch(t.Context(), ServerDSN(t), "shop_test_")
	must(t, err)
	t.Cleanup(func() { must(t, scratch.Drop(context.Background())) })
	return scratch.DSN
}

// DSN gives a migrated database with no rows. A test that alters tables takes a Blank one instead.
func DSN(t testing.TB) string {
	t.Helper()
	scratch := borrow(t)
	t.Cleanup(func() {
		if t.Failed() {
			return // it may still be in use, or broken
		}
		must(t, empty(scratch.DSN))
		pool.mu.Lock()
		defer pool.mu.Unlock()
		pool.free = append(pool.free, scratch)
	})
	return scratch.DSN
}

// New opens a database from DSN.
func New(t testing.TB) *store.DB {
	t.Helper()
	return Open(t, DSN(t))
}

// Open opens dsn as one more node would, until the test ends.
func Open(t testing.TB, dsn string, wrap ...func(driver.Connector) driver.Connector) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), dsn, wrap...)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// Exec runs plain SQL.
func Exec(t testing.TB, db *store.DB, query string, args ...any) {
	t.Helper()
	_, err := db.Conn().ExecContext(t.Context(), query, args...)
	must(t, err)
}

// Value runs plain SQL that gives one value.
func Value[T any](t testing.TB, db *store.DB, query string, args ...any) T {
	t.Helper()
	var value T
	must(t, db.Conn().QueryRowContext(t.Context(), query, args...).Scan(&value))
	return value
}

func borrow(t testing.TB) *store.Scratch {
	t.Helper()
	pool.mu.Lock()
	if last := len(pool.free) - 1; last >= 0 {
		defer pool.mu.Unlock()
		scratch := pool.free[last]
		pool.free = pool.free[:last]
		return scratch
	}
	pool.mu.Unlock()

	scratch, err := store.NewScratch(t.Context(), ServerDSN(t), "shop_test_")
	must(t, err)
	pool.mu.Lock()
	pool.all = append(pool.all, scratch)
	pool.mu.Unlock()
	must(t, schema.Migrate(t.Context(), scratch.DSN))
	return scratch
}

func empty(dsn string) (err error) {
	ctx := context.Background()
	db, err := store.Open(ctx, dsn)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var tables string
	err = db.Conn().QueryRowContext(ctx, `SELECT GROUP_CONCAT(table_name) FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name <> 'schema_migrations'`).Scan(&tables)
	if err != nil {
		return err
	}
	return db.Transact(ctx, func(tx *store.Tx) error {
		for table := range strings.SplitSeq(tables, ",") {
			if err := emptyTable(ctx, tx, table); err != nil {
				return fmt.Errorf("empty %s: %w", table, err)
			}
		}
		return nil
	})
}

func emptyTable(ctx context.Context, tx *store.Tx, table string) error {
	const most = 10_000 // rows that Vitess lets one statement change
	for {
		result, err := tx.Conn().ExecContext(ctx, "DELETE FROM `"+table+"` LIMIT ?", most)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted < most {
			return err
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
