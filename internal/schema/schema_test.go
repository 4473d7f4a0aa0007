package schema_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/internal/test/upgrade"
)

const versionTable = "CREATE TABLE schema_migrations (version BIGINT NOT NULL PRIMARY KEY, dirty BOOLEAN NOT NULL);"

func atVersion(version int, dirty bool) string {
	return fmt.Sprintf("%s INSERT INTO schema_migrations VALUES (%d, %t);", versionTable, version, dirty)
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	const users = "CREATE TABLE users (id INT PRIMARY KEY); INSERT INTO users VALUES (1);"
	for name, script := range map[string]string{
		"version 3":             atVersion(3, false) + users,
		"version 3 alone":       atVersion(3, false),
		"version 8":             atVersion(8, false) + users,
		"our version":           atVersion(schema.Version(), false) + users,
		"a higher version":      atVersion(20240101, false) + users,
		"dirty at 1":            atVersion(1, true) + users,
		"dirty at 5":            atVersion(5, true) + users,
		"no version yet":        versionTable + users,
		"Rails":                 "CREATE TABLE schema_migrations (version VARCHAR(255) PRIMARY KEY)",
		"no version table":      users,
		"orders":                "CREATE TABLE orders (id INT PRIMARY KEY)",
		"session":               "CREATE TABLE session (id INT PRIMARY KEY)",
		"product, dirty at 1":   atVersion(1, true) + "CREATE TABLE product (sku VARCHAR(20) PRIMARY KEY, stock INT)",
		"our marker's name":     "CREATE TABLE shop_migration (id INT PRIMARY KEY)",
		"beside a lock's table": users + "CREATE TABLE mysqllock_test (id INT PRIMARY KEY)",
	} {
		t.Run(name, func(t *testing.T) {
			dsn := testdb.Blank(t)
			upgrade.Exec(t, dsn, script)
			before := describe(t, dsn)
			refused(t, schema.Migrate(t.Context(), dsn), "another program's tables")
			refused(t, schema.Check(t.Context(), dsn), "another program's tables")
			same(t, describe(t, dsn), before)
		})
	}
}

func TestOwnDatabaseOpens(t *testing.T) {
	files := releasedAnd(t)
	first, second := string(files["migrations/0001_stock.up.sql"].Data), string(files["migrations/0002_order.up.sql"].Data)
	firstTable := func(file string) string { return strings.Split(file, ";\n")[0] }
	for name, script := range map[string]string{
		"with only a lock's table":         "CREATE TABLE mysqllock_test (id INT PRIMARY KEY)",
		"released, before any version":     versionTable,
		"released, before its first table": atVersion(1, true),
		"released, after its first table":  atVersion(1, true) + firstTable(first),
		"released, between two migrations": atVersion(1, false) + first,
		"released, in its second":          atVersion(2, true) + first + firstTable(second),
	} {
		t.Run(name, func(t *testing.T) {
			dsn := testdb.Blank(t)
			upgrade.Exec(t, dsn, script)
			refused(t, schema.Check(t.Context(), dsn), "no shop, or an older one")
			must(t, schema.Migrate(t.Context(), dsn))
			must(t, schema.Check(t.Context(), dsn))
		})
	}
}

func TestTablesBesideAShopAreNeverTakenOver(t *testing.T) {
	dsn := upgrade.Load(t)
	upgrade.Exec(t, dsn, "CREATE TABLE report (id INT PRIMARY KEY); INSERT INTO report VALUES (7)")
	before := describe(t, dsn)
	for _, migration := range []string{"CREATE TABLE IF NOT EXISTS report (id INT)", "RENAME TABLE token TO report", "ALTER TABLE token RENAME TO report"} {
		refused(t, apply(t, dsn, releasedAnd(t, "DROP TABLE catalog", migration)), "the table report is not the shop's")
	}
	same(t, describe(t, dsn), before)
	must(t, schema.Migrate(t.Context(), dsn))
	if got := testdb.Value[int](t, testdb.Open(t, dsn), "SELECT id FROM report"); got != 7 {
		t.Errorf("the report is %d", got)
	}
}

func TestNodesMigrateTogether(t *testing.T) {
	dsn := testdb.Blank(t)
	var nodes errgroup.Group
	for range 3 {
		nodes.Go(func() error { return schema.Migrate(t.Context(), dsn) })
	}
	must(t, nodes.Wait())
	shop := testdb.Open(t, dsn)
	state := func() string {
		return testdb.Value[string](t, shop, "SELECT CONCAT(version, ' ', dirty) FROM schema_migrations")
	}
	if current := fmt.Sprint(schema.Version(), " 0"); state() != current {
		t.Fatalf("schema is %q, want %q", state(), current)
	}

	t.Run("a newer database is left alone", func(t *testing.T) {
		testdb.Exec(t, shop, "UPDATE schema_migrations SET version = 999")
		if err := schema.Migrate(t.Context(), dsn); err == nil || !strings.Contains(err.Error(), "run a newer shop") || state() != "999 0" {
			t.Errorf("got %v, schema %q", err, state())
		}
	})
}

func TestReleasedMigrationThatWasInterruptedRunsAgainAndKeepsTheData(t *testing.T) {
	dsn := upgrade.Load(t)
	upgrade.Exec(t, dsn, "DROP TABLE adjustment; UPDATE schema_migrations SET version = 1, dirty = TRUE")
	must(t, schema.Migrate(t.Context(), dsn))
	must(t, schema.Check(t.Context(), dsn))
	if rows := testdb.Value[int](t, testdb.Open(t, dsn), "SELECT COUNT(*) FROM product LEFT JOIN adjustment USING (sku) WHERE sku = 'MUG'"); rows != 1 {
		t.Errorf("%d products", rows)
	}
}

func TestMendingAFailedStepDoesNotPassForIt(t *testing.T) {
	dsn, files := upgrade.Load(t), releasedAnd(t, "ALTER TABLE token ADD COLUMN note INT, ADD COLUMN other INT")
	upgrade.Exec(t, dsn, "ALTER TABLE token ADD COLUMN note INT")
	refused(t, apply(t, dsn, files), "Duplicate column name 'note'")
	upgrade.Exec(t, dsn, "ALTER TABLE token DROP COLUMN note")
	must(t, apply(t, dsn, files))
	upgrade.Exec(t, dsn, "UPDATE token SET note = other")
}

func TestUnsafeStatementsAreRefusedBeforeAnyRuns(t *testing.T) {
	dsn := testdb.Blank(t)
	for statement, want := range map[string]string{
		"SET @next = 1":                             "may only change",
		"CREATE TEMPORARY TABLE work (id INT)":      "may only change",
		"UPDATE orders SET total = 0":               "mark it",
		"INSERT INTO catalog SELECT 1 FROM product": "mark it",
	} {
		refused(t, apply(t, dsn, releasedAnd(t, statement)), want)
	}
	same(t, describe(t, dsn), nil)
}

func TestLongStepsShowProgress(t *testing.T) {
	var said bytes.Buffer
	log.SetOutput(&said) // where slog's default handler writes
	defer log.SetOutput(os.Stderr)
	schema.ReportEvery(t, 10*time.Millisecond)
	must(t, apply(t, upgrade.Load(t), releasedAnd(t, "UPDATE orders SET total = total + SLEEP(0.03) WHERE /* batches of orders */ TRUE")))
	if !regexp.MustCompile(`migrating version=9 step=1/1 statement="UPDATE orders.* rows=10 of_about=\d+`).Match(said.Bytes()) {
		t.Errorf("the log is\n%s", &said)
	}
}

func TestMigrationsAreNumberedWithoutGaps(t *testing.T) {
	files, err := fs.Glob(db.Migrations, "migrations/*")
	if err != nil || len(files) != schema.Version() {
		t.Fatalf("found %q, %v", files, err)
	}
	for i, file := range files {
		if !strings.HasPrefix(file, fmt.Sprintf("migrations/%04d_", i+1)) {
			t.Errorf("%s is migration number %d", file, i+1)
		}
	}
}

func TestABackupRestoredOverAnUpgradeIsMigratedAgain(t *testing.T) {
	dsn, files := upgrade.Load(t), releasedAnd(t, "ALTER TABLE token ADD COLUMN note INT")
	must(t, apply(t, dsn, files))
	upgraded := describe(t, dsn)
	// The backup replaces the tables that it has, and the progress table is not among them.
	upgrade.Exec(t, dsn, fmt.Sprint("ALTER TABLE token DROP COLUMN note; UPDATE schema_migrations SET version = ", upgrade.ReleasedVersion))
	must(t, apply(t, dsn, files))
	same(t, describe(t, dsn), upgraded)
}

func TestABackupRestoredBesideNewerTablesIsRefusedWithTheCause(t *testing.T) {
	dsn, files := upgrade.Load(t), releasedAnd(t, "CREATE TABLE later (id INT PRIMARY KEY)")
	must(t, apply(t, dsn, files))
	upgrade.Exec(t, dsn, fmt.Sprint("UPDATE schema_migrations SET version = ", upgrade.ReleasedVersion))
	if err := apply(t, dsn, files); err == nil || !strings.Contains(err.Error(), "restore it into an empty one") {
		t.Errorf("got %v", err)
	}
}
