//go:build vitess

package vitess

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// refused fails the test unless `shop args...` exits with an error that has want in it.
func refused(t *testing.T, dsn, want string, args ...string) {
	t.Helper()
	cmd := shoptest.Command(t, args...)
	cmd.Env = append(cmd.Env, "SHOP_DSN="+dsn)
	if said, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(said), want) {
		t.Errorf("shop %s: %v: %s; want %q", strings.Join(args, " "), err, said, want)
	}
}

func TestAShardedKeyspaceIsRefused(t *testing.T) {
	c := startCluster(t)
	node := shoptest.Serve(t, "--dsn="+c.dsn("shop"))
	node.AddProduct("hat", 10)
	shoptest.Must[struct{}](t, node.Place("", shoptest.Cart("ann", "hat")), http.StatusCreated)

	// A session that is bound to its shard cannot be spread over others, however long it lives.
	// vtgate then plans nothing, so it sends the shard even a statement that only vtgate knows.
	const forVtgate = "SHOW VITESS_TARGET"
	must(t, plain(t, c.dsn("shop")).QueryRowContext(t.Context(), forVtgate).Scan(new(string)))
	err := testdb.Open(t, c.dsn("shop")).Conn().QueryRowContext(t.Context(), forVtgate).Scan(new(string))
	if err == nil || !strings.Contains(err.Error(), "target: shop.0.primary") {
		t.Errorf("the shop's session is not bound to its shard: %v", err)
	}

	c.restart(twoShards)
	const want = "the Vitess keyspace is sharded"

	t.Run("by a node that was running", func(t *testing.T) {
		testdb.Eventually(t, "the node says why it stopped selling", func() bool {
			reply := node.Once(shoptest.Call{Method: http.MethodPost, Path: "/orders", Key: "after", Body: shoptest.Cart("bob", "hat")})
			if reply.Status != http.StatusServiceUnavailable {
				t.Fatalf("an order got %s", reply)
			}
			return strings.Contains(node.Output(), want)
		})
		if status := readiness(t, node); status != http.StatusServiceUnavailable {
			t.Errorf("/readyz answers %d", status)
		}
	})

	t.Run("by every command", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "file.csv")
		must(t, os.WriteFile(file, []byte("sku,name,price,order,tracking\nhat,Hat,1,1,1\n"), 0o600))
		for _, args := range [][]string{
			{"serve", "--addr=127.0.0.1:0"},
			{"migrate"},
			{"audit"},
			{"import", file},
			{"export", "orders"},
			{"ship", file},
			{"admin"},
			{"token", "create", "a"},
			{"token", "list"},
			{"token", "revoke", "a"},
			{"lock", "run", "a", "--", "true"},
			{"lock", "list"},
		} {
			refused(t, c.dsn("shop"), want, args...)
		}
		refused(t, c.dsn("shop:-80"), want, "migrate")
		refused(t, c.dsn("shop@primary"), want, "migrate")
		refused(t, c.dsn("shop"), "does not run on Vitess", "race", "--dsn="+c.dsn("shop"))
	})

	var tables int
	must(t, c.mysql.Root.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema IN ('vt_shop_-80', 'vt_shop_80-')").Scan(&tables))
	if tables != 0 {
		t.Errorf("the shards have %d tables", tables)
	}
}

func TestSettingsAreOverriddenOrRefused(t *testing.T) {
	c := startCluster(t)
	for flag, want := range map[string]string{
		"--enable-system-settings=false": "--enable-system-settings=true",
		"--db-charset=latin1":            "--db-charset=utf8mb4",
		"--enable-direct-ddl=false":      "--enable-direct-ddl=true",
	} {
		c.restart(oneShard, flag)
		refused(t, c.dsn("shop"), want, "migrate")
	}
	refused(t, c.dsn("no_such_shop"), `no database "no_such_shop"`, "migrate")

	c.restart(oneShard, "--ddl-strategy=vitess", "--mysql-server-version=8.4.6", "--mysql-default-workload=OLAP",
		"--mysql-server-multi-query-protocol", "--queryserver-config-terse-errors")
	node := shoptest.Serve(t, "--dsn="+c.dsn("shop@primary"))
	node.AddProduct("hat", 3)
	tally := shoptest.Tally(shoptest.AtOnce(8, func(int) shoptest.Reply { return node.Place("", shoptest.Cart("ann", "hat")) }))
	if tally["201"] != 3 || tally["out_of_stock"] != 5 {
		t.Errorf("eight buyers of three units got %v", tally)
	}
}

func readiness(t *testing.T, node *shoptest.Process) int {
	t.Helper()
	reply, err := node.HTTP.Get(node.URL + "/readyz")
	must(t, err)
	must(t, reply.Body.Close())
	return reply.StatusCode
}
