package schema_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/internal/test/upgrade"
)

func TestEveryMigrationSurvivesInterruptions(t *testing.T) {
	t.Run("of the released dump", func(t *testing.T) { checkInterrupted(t, upgrade.Load, db.Migrations) })
	t.Run("of an empty database", func(t *testing.T) { checkInterrupted(t, testdb.Blank, releasedAnd(t)) })
}

func TestEachKindOfStatementRunsOnce(t *testing.T) {
	fixture, err := os.ReadFile("testdata/fixture.sql")
	must(t, err)
	events := testdb.Value[int](t, testdb.Open(t, upgrade.Load(t)), "SELECT COUNT(*) FROM order_event")
	dsn, k := checkInterrupted(t, upgrade.Load, releasedAnd(t, string(fixture)))
	if k.within == 0 {
		t.Error("no statement was caught while it ran")
	}
	shop := testdb.Open(t, dsn)
	if wrong := testdb.Value[int](t, shop, "SELECT COUNT(*) FROM orders WHERE paid <> amount"); wrong != 0 {
		t.Errorf("%d orders were not updated exactly once", wrong)
	}
	if moved := testdb.Value[int](t, shop, "SELECT COUNT(*) FROM order_event WHERE note LIKE '%; -- it''s %'"); moved != events {
		t.Errorf("%d of %d events were moved", moved, events)
	}
}

// checkInterrupted starts the migrations again until a killer lets them finish,
// and wants the same database as from one run.
func checkInterrupted(t *testing.T, create func(testing.TB) string, files fs.FS) (string, *killer) {
	t.Helper()
	undisturbed, dsn := create(t), create(t)
	must(t, apply(t, undisturbed, files))
	k := &killer{t: t, outside: testdb.Open(t, dsn), strikes: map[string]int{}}
	for runs := 1; ; runs++ {
		if runs > 5000 {
			t.Fatal("the migrations do not get further from one run to the next")
		}
		k.struck = false
		err := apply(t, dsn, files, func(c driver.Connector) driver.Connector { k.Connector = c; return k })
		if !k.struck {
			must(t, err)
			t.Logf("%d runs, of which %d were killed within a statement", runs, k.within)
			break
		}
	}
	same(t, describe(t, dsn), describe(t, undisturbed))
	return dsn, k
}

// A killer ends a run at the first point at which it has not ended one yet. Each run
// gets a little further, so the work grows with the number of statements and not its square.
type killer struct {
	driver.Connector
	t       *testing.T
	outside *store.DB
	strikes map[string]int // by statement
	struck  bool           // in this run
	within  int
}

var errKilled = errors.New("killed")

func (k *killer) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	v := &victim{Conn: conn.(store.Conn), killer: k}
	rows, err := v.QueryContext(ctx, "SELECT CONNECTION_ID()", nil)
	if err != nil {
		return nil, err
	}
	return v, errors.Join(rows.Next(v.id[:]), rows.Close())
}

type victim struct {
	store.Conn
	killer *killer
	id     [1]driver.Value
	last   string // statement
}

// strike counts a visit to a point, and gives the number of earlier ones.
func (v *victim) strike(point string) int {
	v.killer.strikes[point]++
	return v.killer.strikes[point] - 1
}

func (v *victim) die() error {
	v.killer.struck = true
	return errors.Join(errKilled, v.Close())
}

// ExecContext has the server kill a statement as it runs, then hangs up on it as a
// killed process does, and then dies just after it. Bookkeeping gets only the last.
func (v *victim) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	v.last = fmt.Sprint(query, args)
	visit := v.strike(v.last)
	if strings.Contains(query, "shop_migration") || strings.Contains(query, "schema_migrations") {
		visit += 2
	}
	if visit > 2 {
		return v.Conn.ExecContext(ctx, query, args)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	ended := make(chan error, 1)
	go func() {
		_, err := v.Conn.ExecContext(ctx, query, args)
		ended <- err
	}()
	if visit < 2 && v.catchRunning(ended) {
		v.killer.within++
		if visit == 0 {
			testdb.Exec(v.killer.t, v.killer.outside, fmt.Sprint("KILL CONNECTION ", v.id[0]))
		} else {
			hangUp()
		}
	}
	return nil, errors.Join(<-ended, v.die())
}

func (v *victim) catchRunning(ended chan error) bool {
	for len(ended) == 0 {
		if testdb.Value[bool](v.killer.t, v.killer.outside, "SELECT COUNT(*) FROM information_schema.processlist WHERE id = ? AND command = 'Query'", v.id[0]) {
			return true
		}
	}
	return false
}

func (v *victim) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := v.Conn.BeginTx(ctx, options)
	return victimTx{tx, v}, err
}

type victimTx struct {
	driver.Tx
	victim *victim
}

func (tx victimTx) Commit() error {
	err := tx.Tx.Commit()
	if err == nil && tx.victim.strike("commit of "+tx.victim.last) == 0 {
		return tx.victim.die()
	}
	return err
}
