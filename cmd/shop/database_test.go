package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestCommandsRefuseAnotherProgramsDatabase(t *testing.T) {
	dsn := testdb.Blank(t)
	db := testdb.Open(t, dsn)
	testdb.Exec(t, db, "CREATE TABLE schema_migrations (version BIGINT PRIMARY KEY, dirty BOOLEAN) SELECT 3 AS version, FALSE AS dirty")
	file := filepath.Join(t.TempDir(), "products.csv")
	if err := os.WriteFile(file, []byte("sku,name,price,stock\nA,A,1,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{
		{"serve", "--addr=127.0.0.1:0"},
		{"migrate"},
		{"audit"},
		{"admin"},
		{"import", file},
		{"export", "products"},
		{"token", "create", "till"},
		{"token", "list"},
		{"token", "revoke", "till"},
	} {
		cmd := shoptest.Command(t, command...)
		cmd.Env = append(cmd.Env, "SHOP_DSN="+dsn)
		if said, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(said), "another program's tables") {
			t.Errorf("shop %s: %v: %s", command, err, said)
		}
	}
	const state = "SELECT CONCAT(version, ' ', (SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE())) FROM schema_migrations"
	if got := testdb.Value[string](t, db, state); got != "3 1" {
		t.Errorf("the version and the number of tables are %s, want 3 1", got)
	}
}
