package lock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

// raise adds one to the stock of "a" as the shop would: it reads, and writes if the version stands.
// between runs after the read.
func raise(ctx context.Context, between func(forUpdate bool)) func(*store.Tx, bool) error {
	return func(tx *store.Tx, forUpdate bool) error {
		query := "SELECT stock, version FROM product WHERE sku = 'a'"
		if forUpdate {
			query += " FOR UPDATE"
		}
		var stock, version int64
		if err := tx.Conn().QueryRowContext(ctx, query).Scan(&stock, &version); err != nil {
			return err
		}
		if between != nil {
			between(forUpdate)
		}
		result, err := tx.Conn().ExecContext(ctx, "UPDATE product SET stock = ?, version = version + 1 WHERE sku = 'a' AND version = ?", stock+1, version)
		if err != nil {
			return err
		}
		if changed, err := result.RowsAffected(); err != nil || changed == 0 {
			return errors.Join(err, store.ErrConflict)
		}
		return nil
	}
}

func noWork(*store.Tx, bool) error { return nil }

// shelf starts nodes on a database with the product "a".
func shelf(t *testing.T, count int) []*node {
	nodes := cluster(t, count)
	testdb.Exec(t, nodes[0].db, "INSERT INTO product (sku) VALUES ('a')")
	return nodes
}

func (n *node) guard() *Guard { return n.Guard(UniqueIndex, n.db) }

// persist calls again after "busy", as the order pipeline does.
func persist(ctx context.Context, g *Guard, names []string, fn func(*store.Tx, bool) error) error {
	for {
		if err := g.Do(ctx, names, fn); !errors.Is(err, ErrHeld) && !store.IsLockTimeout(err) {
			return err
		}
	}
}

// occupy holds names in n's guard until the function that it returns is called.
func (n *node) occupy(t *testing.T, names ...string) (finish func() error) {
	t.Helper()
	return locktest.Hold(t, func(inside func(context.Context) error) error {
		return n.guard().Do(t.Context(), names, func(tx *store.Tx, _ bool) error { return busy(t.Context(), tx, inside) })
	}).Finish
}

// busy runs fn while it keeps tx from going silent, as a transaction of many slow statements would.
func busy(ctx context.Context, tx *store.Tx, fn func(context.Context) error) error {
	done := make(chan error)
	go func() { done <- fn(ctx) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(100 * time.Millisecond):
			_, _ = tx.ServerNow(ctx)
		}
	}
}

func TestGuardsLoseNoUpdate(t *testing.T) {
	for name, kinds := range map[string][]Kind{
		"unique-index": {UniqueIndex, UniqueIndex, UniqueIndex},
		"cas":          {CAS, CAS, CAS},
		"for-update":   {ForUpdate, ForUpdate, ForUpdate},
		"mixed":        Kinds(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const workers, rounds = 4, 10
			nodes := shelf(t, len(kinds))
			var group sync.WaitGroup
			for i, n := range nodes {
				g := n.Guard(kinds[i], n.db)
				for worker := range workers {
					group.Go(func() {
						for round := range rounds {
							names := []string{fmt.Sprint("z", (worker+round)%3), "a", fmt.Sprint("0", round%2), "a"}
							check(t, persist(t.Context(), g, names, raise(t.Context(), nil)))
						}
					})
				}
			}
			group.Wait()
			locktest.Equal(t, "stock", nodes[0].count(t, "SELECT stock FROM product"), len(nodes)*workers*rounds)
			locktest.Equal(t, "rows left", nodes[0].count(t, "SELECT COUNT(*) FROM lock_guard"), 0)
			for _, n := range nodes {
				if name == "unique-index" || name == "for-update" {
					locktest.Equal(t, "conflicts", n.db.Stats.Conflicts.Load(), 0)
				}
			}
		})
	}
}

func TestGuardRetriesAConflictWithALockingRead(t *testing.T) {
	for _, kind := range []Kind{UniqueIndex, CAS} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			n := shelf(t, 1)[0]
			var reads []bool
			must(t, n.Guard(kind, n.db).Do(t.Context(), []string{"a"}, raise(t.Context(), func(forUpdate bool) {
				if reads = append(reads, forUpdate); len(reads) == 1 {
					testdb.Exec(t, n.db, "UPDATE product SET stock = 10, version = version + 1")
				}
			})))
			locktest.Equal(t, "locking reads", fmt.Sprint(reads), "[false true]")
			locktest.Equal(t, "stock", n.count(t, "SELECT stock FROM product"), 11)
		})
	}
}

func TestGuardServesACrowdInOneProcess(t *testing.T) {
	t.Parallel()
	n := shelf(t, 1)[0]
	var group sync.WaitGroup
	for range 256 {
		group.Go(func() { check(t, n.guard().Do(t.Context(), []string{"a"}, raise(t.Context(), nil))) })
	}
	group.Wait()
	locktest.Equal(t, "stock", n.count(t, "SELECT stock FROM product"), 256)
	locktest.Equal(t, "conflicts", n.db.Stats.Conflicts.Load(), 0)
	locktest.Equal(t, "inserts", n.Sent("GuardInsert"), 256)
	locktest.Equal(t, "deletes", n.Sent("GuardDelete"), 256)
	locktest.Equal(t, "polls", n.Sent("GuardListAhead"), 0)
	locktest.Equal(t, "lines left", len(n.guarded.lines), 0)
}

func TestGuardTakesABatchInOneStatement(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	var names []string
	for i := range 4000 {
		names = append(names, fmt.Sprint("order:", 3000-i%3000))
	}
	given := slices.Clone(names)
	must(t, n.guard().Do(t.Context(), names, func(_ *store.Tx, forUpdate bool) error {
		locktest.Equal(t, "forUpdate", forUpdate, false)
		locktest.Equal(t, "names held", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 3000)
		return nil
	}))
	locktest.Equal(t, "inserts", n.Sent("GuardInsert"), 1)
	locktest.Equal(t, "names untouched", slices.Equal(names, given), true)
	locktest.Equal(t, "rows left", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 0)
}

func TestGuardReleasesWithTheCommit(t *testing.T) {
	t.Parallel()
	nodes := shelf(t, 2)
	const state = "SELECT 10 * stock + (SELECT COUNT(*) FROM lock_guard) FROM product"
	nodes[0].Before("GuardDelete", func() { locktest.Equal(t, "no unit and one name", nodes[1].count(t, state), 1) })
	must(t, nodes[0].guard().Do(t.Context(), []string{"a"}, raise(t.Context(), nil)))
	locktest.Equal(t, "one unit and no name", nodes[1].count(t, state), 10)
	locktest.Equal(t, "deletes", nodes[0].Sent("GuardDelete"), 1)
}

func TestGuardReleasesAfterAFailure(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	ctx, cancel := context.WithCancel(t.Context())
	is(t, n.guard().Do(ctx, []string{"a"}, func(*store.Tx, bool) error { cancel(); return errWork }), errWork)
	locktest.Equal(t, "panic", locktest.Recovered(func() {
		_ = n.guard().Do(t.Context(), []string{"a"}, func(*store.Tx, bool) error { panic("boom") })
	}), "boom")
	locktest.Equal(t, "rows left", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 0)
}

func TestGuardReleasesOverAnotherConnection(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	n.Lose("GuardDelete")
	locktest.Equal(t, "a lost commit", store.IsUnavailable(n.guard().Do(t.Context(), []string{"a"}, noWork)), true)
	locktest.Equal(t, "rows left", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 0)
	n.Lose("GuardDelete")
	is(t, n.guard().Do(t.Context(), []string{"a"}, func(*store.Tx, bool) error { return errWork }), errWork)
	locktest.Equal(t, "rows left after a failure", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 0)
}

func TestGuardAnswersBusyAndKeepsNoNames(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	finish := nodes[0].occupy(t, "z")
	var tooManyForOneStatement []string
	for i := range 4000 {
		tooManyForOneStatement = append(tooManyForOneStatement, fmt.Sprintf("%0255d", i))
	}
	for _, names := range [][]string{{"a", "z"}, append(tooManyForOneStatement, "z")} {
		err := nodes[1].guard().Do(t.Context(), names, noWork)
		is(t, err, ErrHeld)
		locktest.Equal(t, "code", fault.CodeOf(err), fault.Busy)
		locktest.Equal(t, "rows", nodes[1].count(t, "SELECT COUNT(*) FROM lock_guard"), 1)
	}
	must(t, nodes[1].guard().Do(t.Context(), []string{"a", "Z", "z "}, noWork))
	must(t, finish())
}

func TestGuardWaitersShareTheirPatience(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	finish := nodes[0].occupy(t, "a")
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() { is(t, nodes[1].guard().Do(t.Context(), []string{"a"}, noWork), ErrHeld) })
	}
	group.Wait()
	if polls := nodes[1].Sent("GuardListAhead"); polls > 1000 {
		t.Errorf("%d polls: each waiter spent a second of its own", polls)
	}
	must(t, finish())
}

func TestGuardKeepsTheNamesOfASlowTransaction(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	finish := nodes[0].occupy(t, "a")
	for start := time.Now(); time.Since(start) < guardLife+time.Second; {
		is(t, nodes[1].guard().Do(t.Context(), []string{"a"}, noWork), ErrHeld)
	}
	must(t, finish())
}

func TestGuardOutlivesAFrozenNode(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	frozen := nodes[0].occupy(t, "a")
	nodes[0].Freeze()
	must(t, persist(t.Context(), nodes[1].guard(), []string{"a"}, noWork))
	finish := nodes[1].occupy(t, "a")
	nodes[0].Thaw()
	_ = frozen()
	locktest.Equal(t, "rows after the old holder's delete", nodes[1].count(t, "SELECT COUNT(*) FROM lock_guard"), 1)
	must(t, finish())
}

func TestGuardLetsAWaitingNodeGoNext(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	near, far := nodes[0], nodes[1]
	// The far node is so slow that it could never slip in between two of the near node's calls.
	far.Before("GuardInsert", func() { time.Sleep(30 * time.Millisecond) })
	var calls atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for !stop.Load() {
				check(t, persist(t.Context(), near.guard(), []string{"a"}, func(*store.Tx, bool) error {
					calls.Add(1)
					time.Sleep(20 * time.Millisecond)
					return nil
				}))
			}
		})
	}
	testdb.Eventually(t, "the near node is at work", func() bool { return calls.Load() > 2 })
	for range 10 {
		check(t, far.guard().Do(t.Context(), []string{"a", "b"}, noWork))
	}
	stop.Store(true)
	group.Wait()
}

func TestGuardRefusesBadNamesAndReportsOutages(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	for _, name := range []string{"", strings.Repeat("n", MaxName+1)} {
		locktest.Equal(t, "code", fault.CodeOf(n.guard().Do(t.Context(), []string{"a", name}, noWork)), fault.InvalidRequest)
	}
	must(t, n.guard().Do(t.Context(), nil, noWork))
	n.Cut()
	err := n.guard().Do(t.Context(), []string{"a"}, noWork)
	locktest.Equal(t, "held", errors.Is(err, ErrHeld), false)
	locktest.Equal(t, "code", store.Refusal(err).Code, fault.Unavailable)
}

func TestSweepLeavesWhatIsHeld(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	finish := n.occupy(t, "live")
	testdb.Exec(t, n.db, `INSERT INTO lock_guard
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 450)
		SELECT i % 2, CONCAT('name', i), 1, '2001-01-01' FROM n`)
	must(t, n.Sweep(t.Context()))
	locktest.Equal(t, "guards' names", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 1)
	must(t, finish())
}

func TestGuardIgnoresRowsFromBeforeTheClockWasSetBack(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	testdb.Exec(t, n.db, `INSERT INTO lock_guard VALUES (0, 'a', 1, NOW(6) + INTERVAL 1 HOUR),
		((UNIX_TIMESTAMP() + 3600) * 1000000, 'a', 2, NOW(6) + INTERVAL 1 HOUR)`)
	must(t, n.guard().Do(t.Context(), []string{"a"}, noWork))
	must(t, n.guard().Do(t.Context(), []string{"b"}, noWork))
	must(t, n.Sweep(t.Context()))
	locktest.Equal(t, "rows left", n.count(t, "SELECT COUNT(*) FROM lock_guard"), 0)
}
