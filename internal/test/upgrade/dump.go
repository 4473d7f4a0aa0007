// Package upgrade checks that what the released shop stored opens whole in this one.
package upgrade

import (
	"database/sql"
	_ "embed"
	"testing"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

// ReleasedVersion is the schema version of the dump.
const ReleasedVersion = 8

//go:embed testdata/released.sql
var dump string

// The dump's deadlines lie in 2099. These rows are swept by their age instead, so they are made young.
const rejuvenate = `
	UPDATE buyer SET updated_at = NOW();
	UPDATE upload SET changed_at = NOW();
	UPDATE sms_code SET created_at = NOW() - INTERVAL 1 HOUR;
	UPDATE outbox SET created_at = NOW(), due_at = NOW();`

// Load gives the DSN of a database that holds the released dump, not yet migrated.
func Load(t testing.TB) string {
	t.Helper()
	dsn := testdb.Blank(t)
	Exec(t, dsn, dump+rejuvenate)
	return dsn
}

// Exec runs a script, which may take longer than the shop's own statements.
func Exec(t testing.TB, dsn, script string) {
	t.Helper()
	err := store.WithMigrationConn(t.Context(), dsn, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(t.Context(), script)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
