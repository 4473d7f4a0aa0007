package schema_test

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/internal/test/upgrade"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// batchRows is so small that the dump's tables take several batches.
const batchRows = 10

func apply(t *testing.T, dsn string, files fs.FS, wrap ...func(driver.Connector) driver.Connector) error {
	t.Helper()
	return store.WithMigrationConn(t.Context(), dsn, func(conn *sql.Conn) error { return schema.Apply(t.Context(), conn, files, batchRows) }, wrap...)
}

// releasedAnd gives the released migrations, and more after them.
func releasedAnd(t *testing.T, more ...string) fstest.MapFS {
	t.Helper()
	names, err := fs.Glob(db.Migrations, "migrations/*")
	must(t, err)
	files := fstest.MapFS{}
	for _, name := range names[:upgrade.ReleasedVersion] {
		text, err := fs.ReadFile(db.Migrations, name)
		must(t, err)
		files[name] = &fstest.MapFile{Data: text}
	}
	for _, text := range more {
		files[fmt.Sprintf("migrations/%04d_test.up.sql", len(files)+1)] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

var (
	// A rollback leaves a gap in AUTO_INCREMENT.
	nextID = regexp.MustCompile(` AUTO_INCREMENT=\d+`)
	// Two runs read the clock at different times, so times of the last day are left out.
	columnText = "IF(data_type = 'datetime', CONCAT('IF(`', column_name, '` BETWEEN NOW() - INTERVAL 1 DAY AND NOW(6), 0, `', column_name, '`)'), " +
		"CONCAT('HEX(`', column_name, '`)'))"
)

// describe lists a database's tables and rows, as sorted lines.
func describe(t *testing.T, dsn string) (lines []string) {
	t.Helper()
	must(t, store.WithMigrationConn(t.Context(), dsn, func(conn *sql.Conn) error {
		for _, table := range column(t, conn, "SHOW TABLES") {
			var name, definition string
			must(t, conn.QueryRowContext(t.Context(), "SHOW CREATE TABLE `"+table+"`").Scan(&name, &definition))
			lines = append(lines, nextID.ReplaceAllString(definition, ""))
			values := column(t, conn, "SELECT "+columnText+" FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = '"+table+
				"' AND extra NOT LIKE '%auto_increment%' ORDER BY ordinal_position")
			lines = append(lines, column(t, conn, fmt.Sprintf("SELECT CONCAT_WS(' ', %s) FROM `%s`", strings.Join(append([]string{"'" + table + "'"}, values...), ", "), table))...)
		}
		return nil
	}))
	slices.Sort(lines)
	return lines
}

func column(t *testing.T, conn *sql.Conn, query string) (values []string) {
	t.Helper()
	rows, err := conn.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(t, rows.Scan(&value))
		values = append(values, value)
	}
	must(t, rows.Err())
	return values
}

func same(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("the databases differ: got\n%s\nwant\n%s", got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d tables and rows, want %d", len(got), len(want))
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
