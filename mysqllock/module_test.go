package mysqllock

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAnotherModuleRunsInFourProcesses(t *testing.T) {
	t.Parallel()
	const shop = "github.com/shop/shop"
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	must(t, err)
	must(t, os.CopyFS(dir, os.DirFS("testdata/counter")))
	sums, err := os.ReadFile("../go.sum")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600))
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%s %s: %v\n%s", program, args, err, out)
		}
		return string(out)
	}
	run("go", "mod", "init", "example.com/counter")
	run("go", "mod", "edit", "-require="+shop+"@v0.0.0", "-replace="+shop+"="+root)
	run("go", "build", "-mod=mod", "-o", "counter")
	allowed := []string{"example.com/counter", shop + "/mysqllock", "github.com/go-sql-driver/mysql", "filippo.io/edwards25519"}
	for linked := range strings.FieldsSeq(run("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}")) {
		if !slices.ContainsFunc(allowed, func(prefix string) bool { return strings.HasPrefix(linked, prefix) }) {
			t.Errorf("it links %s", linked)
		}
	}

	dsn, _, _ := strings.Cut(testdb.Blank(t), "?")
	db := testdb.Open(t, dsn)
	testdb.Exec(t, db, "CREATE TABLE counter (id INT PRIMARY KEY, n BIGINT, token BIGINT) SELECT 1 AS id, 0 AS n, 0 AS token")
	var processes sync.WaitGroup
	for _, kind := range append(allKinds, UniqueIndex) { // they also race to make the tables
		processes.Go(func() { run(filepath.Join(dir, "counter"), dsn, string(kind)) })
	}
	processes.Wait()
	locktest.Equal(t, "count", testdb.Value[int](t, db, "SELECT n FROM counter"), 100)
}

func TestSchemaIsTheShopsToo(t *testing.T) {
	t.Parallel()
	blank := testdb.Blank(t)
	start(t, blank, "multiStatements=true").exec(t, "DROP TABLE mysqllock_lease, mysqllock_floor, mysqllock_row;"+Schema())
	const columns = `SELECT GROUP_CONCAT(table_name, column_name, column_type, column_key ORDER BY table_name, ordinal_position)
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name LIKE 'mysqllock%'`
	locktest.Equal(t, "columns", testdb.Value[string](t, testdb.New(t), columns), testdb.Value[string](t, testdb.Open(t, blank), columns))
}
