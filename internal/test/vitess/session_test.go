//go:build vitess

package vitess

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/mysqllock"
)

// vttablet kills a transaction after 30 seconds by default, and looks for them every 3.
const pastTheKiller = 35 * time.Second

// Each of these is a way in which Vitess, with its default settings, differs from MySQL.
func TestDifferences(t *testing.T) {
	c := startCluster(t)
	dsn := c.dsn("shop")
	must(t, schema.Migrate(t.Context(), dsn))
	run := func(name string, test func(*testing.T, *cluster, *store.DB)) {
		t.Run(name, func(t *testing.T) { test(t, c, testdb.Open(t, dsn)) })
	}
	run("every query is understood", everyQueryIsUnderstood)
	run("the session is as on MySQL", theSessionIsAsOnMySQL)
	run("values arrive unchanged", valuesArriveUnchanged)
	run("a read follows the write before it", aReadFollowsTheWriteBeforeIt)
	run("a result has no limit on rows", aResultHasNoLimitOnRows)
	run("a full pool is an outage", aFullPoolIsAnOutage)

	var waiting sync.WaitGroup // these wait for timeouts, all at once whatever -parallel says
	waiting.Go(func() { run("errors quote no values", errorsQuoteNoValues) })
	waiting.Go(func() { run("a frozen transaction ends for good", aFrozenTransactionEnds) })
	waiting.Go(func() { run("a snapshot outlasts the limit", aSnapshotOutlastsTheLimit) })
	waiting.Go(func() { run("named locks outlast the limit", namedLocksOutlastTheLimit) })
	waiting.Go(func() { run("a migration that lost its lock stops", aMigrationThatLostItsLockStops) })
	waiting.Wait()
}

func everyQueryIsUnderstood(t *testing.T, _ *cluster, db *store.DB) {
	root := os.DirFS("../../..")
	files, err := fs.Glob(root, "db/queries/*.sql")
	must(t, err)
	parameter, count := regexp.MustCompile(`sqlc\.(n?arg|slice)\(\w+\)|\?`), 0
	embed := regexp.MustCompile(`sqlc\.embed\((\w+)\)`)
	for _, file := range append(files, "mysqllock/queries.sql") {
		text, err := fs.ReadFile(root, file)
		must(t, err)
		for _, query := range regexp.MustCompile(`(?ms)^-- name: (\w+) [^\n]*\n(?:--[^\n]*\n)*(.*?);$`).FindAllStringSubmatch(string(text), -1) {
			// vtgate parses a statement and writes it anew for vttablet, which does the same for MySQL. EXPLAIN runs nothing.
			statement := embed.ReplaceAllString(parameter.ReplaceAllString(query[2], "1"), "$1.*")
			if _, err := db.Conn().ExecContext(t.Context(), "EXPLAIN "+statement); err != nil && !strings.Contains(err.Error(), "= Incorrect ") { // 1 is no value for every column
				t.Errorf("%s: %v", query[1], err)
			}
			count++
		}
	}
	if count < 200 {
		t.Errorf("found only %d queries", count)
	}
}

func theSessionIsAsOnMySQL(t *testing.T, c *cluster, db *store.DB) {
	ctx := t.Context()
	if offset := testdb.Value[int](t, db, "SELECT TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())"); offset != 0 {
		t.Errorf("the session is %d minutes from UTC", offset)
	}
	must(t, db.Try(ctx, func(tx *store.Tx) error {
		if _, err := tx.ShopPageGet(ctx, "isolation"); !errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("first read: %w", err)
		}
		testdb.Exec(t, db, "INSERT INTO shop_page VALUES ('isolation', '')")
		_, err := tx.ShopPageGet(ctx, "isolation") // READ COMMITTED sees it
		return err
	}))
	hinted := "SELECT /*+ MAX_EXECUTION_TIME(100) */ COUNT(*) FROM shop_page WHERE SLEEP(1 + 0 * LENGTH(name)) = 0"
	if err := db.Conn().QueryRowContext(ctx, hinted).Scan(new(int)); !store.IsLockTimeout(err) {
		t.Errorf("a read that ran past its own limit gave %v", err)
	}
	// vtgate would answer a bare NOW() from its own clock. Only MySQL's statement history can show who did.
	_, err := db.ServerNow(ctx)
	must(t, err)
	var asked int
	must(t, c.mysql.Root.QueryRowContext(ctx, "SELECT COUNT(*) FROM performance_schema.events_statements_summary_by_digest WHERE query_sample_text LIKE '%cast(now(6) as datetime%from dual%'").Scan(&asked))
	if asked == 0 {
		t.Error("the time did not come from MySQL")
	}
}

// vtgate parses each literal, and vttablet writes it anew.
func valuesArriveUnchanged(t *testing.T, _ *cluster, db *store.DB) {
	pieces := []string{`\`, `%`, `_`, `'`, `"`, "\x00", "\n", "\r", "\x1a", ";", "?", ":v1", "/*", "*/", "-- ", "é", "😀", "\nSELECT ", "a"}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		name, binary := fmt.Sprint("value", i), []byte(text+"\xff\xc3")
		must(t, db.ShopPageSave(t.Context(), dbgen.ShopPageSaveParams{Name: name, Body: text}))
		testdb.Exec(t, db, "INSERT INTO certificate VALUES ('', ?, ?)", name, binary)
		got := testdb.Value[string](t, db, "SELECT CONCAT(HEX(body), ' ', HEX(content)) FROM shop_page p, certificate c WHERE p.name = ? AND c.name = ? AND body = ?", name, name, text)
		if want := fmt.Sprintf("%X %X", text, binary); got != want {
			t.Errorf("%q was stored as %s, want %s", text, got, want)
		}
	}
}

func aReadFollowsTheWriteBeforeIt(t *testing.T, c *cluster, db *store.DB) {
	// read gives what a slow read sees after a write, while an equal read from before the write is still under way.
	read := func(conn dbgen.DBTX, name string) (body string) {
		query := "SELECT body FROM shop_page WHERE name = '" + name + "' AND SLEEP(2) = 0"
		must(t, db.ShopPageSave(t.Context(), dbgen.ShopPageSaveParams{Name: name, Body: "old"}))
		var first sync.WaitGroup
		defer first.Wait()
		first.Go(func() { _ = conn.QueryRowContext(t.Context(), query).Scan(new(string)) })
		testdb.Eventually(t, "the first read runs", func() bool {
			return testdb.Value[bool](t, db, "SELECT COUNT(*) > 0 FROM information_schema.processlist WHERE state = 'User sleep' AND info LIKE ?", "%"+name+"%")
		})
		must(t, db.ShopPageSave(t.Context(), dbgen.ShopPageSaveParams{Name: name, Body: "new"}))
		must(t, conn.QueryRowContext(t.Context(), query).Scan(&body))
		return body
	}
	testdb.Eventually(t, "a plain connection shows the consolidator at work", func() bool { return read(plain(t, c.dsn("shop")), "merged") == "old" })
	if got := read(db.Conn(), "apart"); got != "new" {
		t.Errorf("after writing new, the shop read %s", got)
	}
}

func aResultHasNoLimitOnRows(t *testing.T, c *cluster, db *store.DB) {
	const rows = 10_001
	c.mysql.Exec(fmt.Sprintf(`INSERT INTO vt_shop_0.shortage WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 101)
		SELECT CONCAT(a.i, '-', b.i) FROM n a, n b LIMIT %d`, rows))
	list := func(q *dbgen.Queries) error {
		got, err := q.ShortageList(t.Context(), dbgen.ShortageListParams{Limit: 2 * rows})
		if err == nil && len(got) != rows {
			t.Errorf("read %d rows", len(got))
		}
		return err
	}
	if err := list(dbgen.New(plain(t, c.dsn("shop")))); err == nil {
		t.Error("a plain connection met no limit")
	}
	must(t, list(db.Queries))
	must(t, db.Snapshot(t.Context(), list))
	must(t, db.Try(t.Context(), func(tx *store.Tx) error { return list(tx.Queries) }))

	// A write has the same limit, and vtgate then ends the transaction.
	err := db.Try(t.Context(), func(tx *store.Tx) error {
		_, _ = tx.Conn().ExecContext(t.Context(), "DELETE FROM shortage")
		_ = tx.RefundDueInsert(t.Context(), "past the limit")
		return nil
	})
	if stored := testdb.Value[bool](t, db, "SELECT COUNT(*) > 0 FROM refund_due WHERE order_id = 'past the limit'"); err == nil || stored {
		t.Errorf("got %v, and the rest was stored: %v", err, stored)
	}
}

func aFullPoolIsAnOutage(t *testing.T, c *cluster, db *store.DB) {
	others := plain(t, c.dsn("shop"))
	for range 20 { // vttablet's connections for transactions
		tx, err := others.BeginTx(t.Context(), nil)
		must(t, err)
		t.Cleanup(func() { _ = tx.Rollback() })
		must(t, tx.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM shop_page").Scan(new(int)))
	}
	err := db.Try(t.Context(), func(tx *store.Tx) error { return tx.RefundDueInsert(t.Context(), "no connection") })
	if !store.IsUnavailable(err) {
		t.Errorf("a write gave %v", err)
	}
}

func errorsQuoteNoValues(t *testing.T, _ *cluster, db *store.DB) {
	const secret = "ann@example.com"
	testdb.Exec(t, db, "INSERT INTO shop_page VALUES ('taken', '')")
	for statement, want := range map[string]fault.Code{
		"INSERT INTO shop_page VALUES ('taken', ?)":                  fault.Internal, // a duplicate
		"INSERT INTO shop_page VALUES (REPEAT('x', 1000), ?)":        fault.Internal, // too long
		"INSERT INTO no_such_table VALUES (?)":                       fault.Internal,
		"INSERT INTO shop_page VALUES ? ?":                           fault.Internal,
		"INSERT INTO shop_page VALUES (CONCAT('slow', SLEEP(9)), ?)": fault.Unavailable,
	} {
		_, err := db.Conn().ExecContext(t.Context(), strings.ReplaceAll(statement, "?", "'"+secret+"'"))
		if err == nil || strings.Contains(store.Redact(err.Error()), secret) || strings.Contains(err.Error(), "BindVars") || store.Refusal(err).Code != want {
			t.Errorf("%s: got %v, want %s", statement, err, want)
		}
	}
}

func aFrozenTransactionEnds(t *testing.T, _ *cluster, db *store.DB) {
	ctx := t.Context()
	frozen, err := db.Begin(ctx)
	must(t, err)
	defer frozen.Rollback()
	must(t, frozen.RefundDueInsert(ctx, "frozen"))
	began := time.Now()
	testdb.Eventually(t, "another node gets the row", func() bool { return db.RefundDueInsert(ctx, "frozen") == nil })
	if waited := time.Since(began); waited > 25*time.Second {
		t.Errorf("the row was locked for %v, as if by vttablet's own limit", waited)
	}

	// The node wakes, and pays no heed to errors. vtgate would commit all but the first of these.
	for _, id := range []string{"woken 1", "woken 2", "woken 3"} {
		if err := frozen.RefundDueInsert(ctx, id); !store.IsUnavailable(err) {
			t.Errorf("a write gave %v", err)
		}
	}
	if err := frozen.Commit(ctx); !store.IsUnavailable(err) {
		t.Errorf("the commit gave %v", err)
	}
	if stored := testdb.Value[int](t, db, "SELECT COUNT(*) FROM refund_due WHERE order_id LIKE 'woken%'"); stored != 0 {
		t.Errorf("%d writes were committed", stored)
	}
}

func aSnapshotOutlastsTheLimit(t *testing.T, _ *cluster, db *store.DB) {
	ctx := t.Context()
	must(t, db.ShopPageSave(ctx, dbgen.ShopPageSaveParams{Name: "snapshot", Body: "before"}))
	must(t, db.Snapshot(ctx, func(q *dbgen.Queries) error {
		_, err := q.ShopPageGet(ctx, "snapshot")
		must(t, errors.Join(err, db.ShopPageSave(ctx, dbgen.ShopPageSaveParams{Name: "snapshot", Body: "after"})))
		time.Sleep(pastTheKiller)
		body, err := q.ShopPageGet(ctx, "snapshot")
		if body != "before" {
			t.Errorf("the snapshot shows %q", body)
		}
		return err
	}))
}

func namedLocksOutlastTheLimit(t *testing.T, c *cluster, db *store.DB) {
	ctx := t.Context()
	other := mysqllock.New(db.Pool())
	var holders sync.WaitGroup
	defer holders.Wait()
	for pool, locker := range map[string]*mysqllock.Locker{"shop": mysqllock.New(db.Pool()), "plain": mysqllock.New(plain(t, c.dsn("shop")))} {
		for _, kind := range []mysqllock.Kind{mysqllock.UniqueIndex, mysqllock.CAS, mysqllock.ForUpdate} {
			name, options := pool+" "+string(kind), mysqllock.Options{Kind: kind}
			holders.Go(func() {
				err := locker.Do(ctx, name, options, func(context.Context) error {
					time.Sleep(pastTheKiller)
					if _, err := other.Lock(ctx, name, options); !errors.Is(err, mysqllock.ErrHeld) {
						t.Errorf("%s: a second caller got %v", name, err)
					}
					return nil
				})
				if err = errors.Join(err, other.Do(ctx, name, options, func(context.Context) error { return nil })); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
	}
}

func aMigrationThatLostItsLockStops(t *testing.T, c *cluster, db *store.DB) {
	ctx := t.Context()
	must(t, store.WithMigrationConn(ctx, c.dsn("shop"), func(conn *sql.Conn) error {
		if taken, err := dbgen.New(conn).MigrationLock(ctx, "frozen migration"); err != nil || taken != 1 {
			t.Fatalf("taking the lock gave %d, %v", taken, err)
		}
		tx, err := conn.BeginTx(ctx, nil)
		must(t, err)
		must(t, tx.Commit())
		testdb.Eventually(t, "Vitess frees the lock of a silent node", func() bool { return testdb.Value[bool](t, db, "SELECT IS_FREE_LOCK('frozen migration')") })
		if tx, err := conn.BeginTx(ctx, nil); err == nil {
			t.Error("the next step began without the lock")
			return tx.Rollback()
		}
		return nil
	}))
}
