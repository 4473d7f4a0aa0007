package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func due(t *testing.T, db *store.DB) string {
	t.Helper()
	return testdb.Value[string](t, db, "SELECT COALESCE(GROUP_CONCAT(order_id ORDER BY order_id), '') FROM refund_due")
}

func TestBufferedWritesAreSeenByTheirTransactionAlone(t *testing.T) {
	db, ctx := testdb.New(t), t.Context()
	const text = "';\nCOMMIT;\n-- ?"
	err := db.Transact(ctx, func(tx *store.Tx) error {
		var inside string
		err := errors.Join(tx.Buffered.RefundDueInsert(ctx, text), tx.Expect(ctx, 1),
			tx.Conn().QueryRowContext(ctx, "SELECT order_id FROM refund_due").Scan(&inside), tx.Buffered.RefundDueInsert(ctx, "b"))
		if outside := due(t, db); inside != text || outside != "" {
			t.Errorf("before the commit, the transaction saw %q and others %q", inside, outside)
		}
		return err
	})
	if got := due(t, db); err != nil || got != text+",b" {
		t.Errorf("stored %q, %v", got, err)
	}
}

func TestAWrongCountStopsThePacketAndIsRetried(t *testing.T) {
	db, ctx := testdb.New(t), t.Context()
	reasons := []error{nil}
	write := func(tx *store.Tx) error {
		attempt := fmt.Sprint(len(reasons))
		expected := map[string]int64{"1": 0, "2": 2, "3": 1}[attempt]
		return errors.Join(tx.Buffered.RefundDueInsert(ctx, attempt), tx.Expect(ctx, expected), tx.Buffered.RefundDueInsert(ctx, attempt+"b"))
	}
	err := db.Retry(func() error { return db.Try(ctx, write) }, func(err error) bool {
		reasons = append(reasons, err)
		return store.IsLostRace(err)
	})
	if got := due(t, db); err != nil || got != "3,3b" || fmt.Sprint(reasons) != "[<nil> version conflict version conflict]" {
		t.Errorf("stored %q after %v: %v", got, reasons, err)
	}
}

func TestAFailureThatIsIgnoredCommitsNothing(t *testing.T) {
	db, ctx := testdb.New(t), t.Context()
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	twice := func(tx *store.Tx) {
		_, _ = tx.Buffered.RefundDueInsert(ctx, "a"), tx.Buffered.RefundDueInsert(ctx, "a")
	}
	for name, fail := range map[string]func(*store.Tx){
		"at the commit":       twice,
		"with a write":        func(tx *store.Tx) { twice(tx); _ = tx.CatalogLock(ctx) },
		"before a read":       func(tx *store.Tx) { twice(tx); _, _ = tx.OrdersSkipLocked(ctx, []string{"a"}) },
		"before a single row": func(tx *store.Tx) { twice(tx); _, _ = tx.ServerNow(ctx) },
		"BEGIN never sent":    func(tx *store.Tx) { _, _ = tx.ServerNow(cancelled) },
	} {
		err := db.Transact(ctx, func(tx *store.Tx) error {
			fail(tx)
			_ = tx.RefundDueInsert(ctx, "b")
			return nil
		})
		if got := due(t, db); err == nil || got != "" {
			t.Errorf("%s: stored %q, %v", name, got, err)
		}
	}
}

func TestCompareAndSetRowsChecksEachOfSeveralStatements(t *testing.T) {
	db, ctx := testdb.New(t), t.Context()
	rows := make([]dbgen.BuyerCompareAndSetParams, 200) // 20 MB, past MariaDB's largest packet
	for i := range rows {
		rows[i] = dbgen.BuyerCompareAndSetParams{Name: fmt.Sprint(i), NextVersion: 1, Holds: strings.Repeat("x", 100_000)}
	}
	swap := func() error {
		return db.Try(ctx, func(tx *store.Tx) error {
			return store.CompareAndSetRows(ctx, tx, (*dbgen.Queries).BuyerCompareAndSet, rows, func(dbgen.BuyerCompareAndSetParams) int64 { return store.Inserted })
		})
	}
	count := func() int { return testdb.Value[int](t, db, "SELECT COUNT(*) FROM buyer") }
	for _, taken := range []int{0, 100, 199} {
		testdb.Exec(t, db, "INSERT INTO buyer VALUES (?, 1, '', NOW())", rows[taken].Name)
		if err := swap(); fmt.Sprint(err) != "version conflict" || count() != 1 {
			t.Errorf("with row %d taken: %d rows, %v", taken, count(), err)
		}
		testdb.Exec(t, db, "DELETE FROM buyer")
	}
	if err := swap(); err != nil || count() != len(rows) {
		t.Errorf("%d rows, %v", count(), err)
	}
}

func TestAnUnusedTransactionKeepsItsConnectionAlive(t *testing.T) {
	db := testdb.New(t).Fork("one", 1)
	first := testdb.Value[int](t, db, "SELECT CONNECTION_ID()")
	for range 3 {
		tx, err := db.Begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(store.IdleTimeout * 2 / 5)
		tx.Rollback()
	}
	if last := testdb.Value[int](t, db, "SELECT CONNECTION_ID()"); last != first {
		t.Error("the server closed it")
	}
}

func TestADeadlockThatIsIgnoredCommitsNothing(t *testing.T) {
	db, ctx := testdb.New(t), t.Context()
	var bothHold, bothEnded sync.WaitGroup
	bothHold.Add(2)
	for _, ids := range [][]string{{"a", "b"}, {"b", "a"}} {
		bothEnded.Go(func() {
			tx, err := db.Begin(ctx)
			if err == nil {
				err = tx.RefundDueInsert(ctx, ids[0])
			}
			if bothHold.Done(); err != nil {
				t.Error(err)
				return
			}
			bothHold.Wait()
			_, _, _ = tx.RefundDueInsert(ctx, ids[1]), tx.RefundDueInsert(ctx, "end "+ids[0]), tx.Commit(ctx)
		})
	}
	if bothEnded.Wait(); strings.Count(due(t, db), "end") != 1 {
		t.Errorf("stored %q", due(t, db))
	}
}

func TestOnCommitRunsOnlyAfterACommit(t *testing.T) {
	db, ctx := testdb.New(t), t.Context()
	var seen []string
	for range 2 { // the second insert is a duplicate, and fails with the commit
		_ = db.Try(ctx, func(tx *store.Tx) error {
			tx.OnCommit(func() { seen = append(seen, due(t, db)) })
			return tx.Buffered.RefundDueInsert(ctx, "a")
		})
	}
	if fmt.Sprint(seen) != "[a]" {
		t.Errorf("the hooks saw %q", seen)
	}
}
