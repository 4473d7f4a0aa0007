package chaos

import (
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestStart(t *testing.T) {
	overlap(t)
	database := startServer(t)

	t.Run("three nodes at once on an empty database", func(t *testing.T) {
		dsn := database.blank(t).DSN
		shoptest.Binary(t)
		// Serve waits for its node, so each has a goroutine. One that fails marks the test, and leaves nil.
		nodes := shoptest.AtOnce(3, func(int) *shoptest.Process { return shoptest.Serve(t, "--dsn="+dsn) })
		if t.Failed() {
			t.FailNow()
		}
		nodes[0].AddProduct(hot, 2)
		tally := shoptest.Tally(shoptest.AtOnce(3, func(i int) shoptest.Reply { return nodes[i].Place("", shoptest.Cart("ann", hot)) }))
		if tally["201"] != 2 || tally["out_of_stock"] != 1 {
			t.Errorf("three buyers of two units got %v", tally)
		}
	})

	// Each migration in turn is cut off after its first table, by a node that dies there.
	t.Run("a crash in every migration", func(t *testing.T) {
		blank := database.blank(t)
		want := schemaAfter(t, database.blank(t).DSN)
		for version := 1; version <= schema.Version(); version++ {
			interrupt(t, database, blank, version, syscall.SIGKILL)
		}
		if got := schemaAfter(t, blank.DSN); got != want {
			t.Errorf("after the crashes the schema is\n%s\nwant\n%s", got, want)
		}
		f := startDirect(t, blank.DSN, 1)
		f.sell(hot, f.nodes...)
		f.verify()
	})

	t.Run("a node frozen mid-migration", func(t *testing.T) {
		blank := database.blank(t)
		interrupt(t, database, blank, 2, syscall.SIGSTOP)
		f := startDirect(t, blank.DSN, 1)
		f.sell(hot, f.nodes...)
	})

	t.Run("a database newer than the binary", func(t *testing.T) {
		dsn := database.blank(t).DSN
		must(t, schema.Migrate(t.Context(), dsn))
		execute(t, connectPlain(t, dsn), "UPDATE schema_migrations SET version = version + 1")
		for _, command := range [][]string{{"serve", "--addr=127.0.0.1:0"}, {"migrate"}, {"audit"}} {
			if got := shoptest.Run(t, append(command, "--dsn="+dsn)...); got.Code != 1 || !strings.Contains(got.Stderr, "run a newer shop") {
				t.Errorf("shop %s: %+v", command[0], got)
			}
		}
	})

	t.Run("a server that can lose commits", func(t *testing.T) {
		dsn := database.blank(t).DSN
		const warning = "innodb_flush_log_at_trx_commit is 2: set it to 1"
		if said := shoptest.Serve(t, "--dsn="+dsn).Output(); strings.Contains(said, "can lose") {
			t.Errorf("with safe settings shop said %s", said)
		}
		execute(t, connectPlain(t, dsn), "SET GLOBAL innodb_flush_log_at_trx_commit = 2")
		if said := shoptest.Serve(t, "--dsn="+dsn).Output(); !strings.Contains(said, warning) {
			t.Errorf("shop said %s, want %q", said, warning)
		}
	})
}

// interrupt runs `shop migrate`, and signals it in one migration, at the first statement after it has saved some progress.
func interrupt(t *testing.T, database server, blank *store.Scratch, version int, signal syscall.Signal) {
	t.Helper()
	var running atomic.Pointer[exec.Cmd]
	var reached, saved, struck atomic.Bool
	link := newLink(t, database.Socket(), func(_ *session, statement string) string {
		if strings.Contains(statement, "INSERT INTO `schema_migrations`") {
			reached.Store(strings.Contains(statement, fmt.Sprintf("VALUES (%d,", version)))
		}
		if saved.Load() && statement != "COMMIT" && !strings.HasPrefix(statement, "SET ") && !struck.Load() {
			for running.Load() == nil {
				time.Sleep(time.Millisecond)
			}
			struck.Store(running.Load().Process.Signal(signal) == nil)
		}
		if reached.Load() && strings.Contains(statement, "REPLACE INTO shop_migration") {
			saved.Store(true)
		}
		return statement
	})
	cmd := shoptest.Command(t, "migrate", fmt.Sprintf("--dsn=root@tcp(%s)/%s", link.proxy.Listen, blank.Name))
	must(t, cmd.Start())
	running.Store(cmd)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	testdb.Eventually(t, fmt.Sprint("migration ", version, " has begun"), struck.Load)
}

// schemaAfter migrates a database, and lists its columns and indexes.
func schemaAfter(t *testing.T, dsn string) (listed string) {
	t.Helper()
	must(t, schema.Migrate(t.Context(), dsn))
	conn, err := connectPlain(t, dsn).Conn(t.Context())
	must(t, err)
	defer conn.Close()
	_, err = conn.ExecContext(t.Context(), "SET group_concat_max_len = 1000000")
	must(t, err)
	must(t, conn.QueryRowContext(t.Context(), `SELECT GROUP_CONCAT(part ORDER BY part) FROM (
		SELECT CONCAT(table_name, '.', column_name) AS part FROM information_schema.columns WHERE table_schema = DATABASE()
		UNION SELECT CONCAT(table_name, ':', index_name) FROM information_schema.statistics WHERE table_schema = DATABASE()) AS parts`).Scan(&listed))
	return listed
}
