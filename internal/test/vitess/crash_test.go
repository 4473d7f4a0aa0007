//go:build vitess

package vitess

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// The storm of package chaos harms the nodes and their links. This harms what is behind them.
func TestCrashesBehindVtgate(t *testing.T) {
	c := startCluster(t)
	dsn := c.dsn("shop")
	nodes := []*shoptest.Process{shoptest.Serve(t, "--dsn="+dsn), shoptest.Serve(t, "--dsn="+dsn)}
	const stock = 1_000_000
	nodes[0].AddProduct("hat", stock)
	nodes[0].AddProduct("cap", stock)

	var placed, refused atomic.Int64
	var stopping atomic.Bool
	var buyers sync.WaitGroup
	stop := func() { stopping.Store(true); buyers.Wait() }
	defer stop()
	for buyer := range 8 {
		buyers.Go(func() {
			for n := 0; !stopping.Load() && !t.Failed(); n++ {
				call := shoptest.Call{Method: http.MethodPost, Path: "/orders", Key: fmt.Sprint(buyer, "-", n), Body: shoptest.Cart("secret-buyer", "hat", "cap")}
				reply := nodes[buyer%2].Once(call)
				if reply.Status == http.StatusServiceUnavailable {
					refused.Add(1)
					reply = nodes[buyer%2].Do(call)
				}
				if reply.Order().ID == "" {
					t.Errorf("an order got %s", reply)
				}
				placed.Add(1)
			}
		})
	}
	sell := func() {
		goal := placed.Load() + 100
		testdb.Eventually(t, "the shop sells", func() bool { return placed.Load() >= goal || t.Failed() })
	}
	for range 2 {
		sell()
		before := refused.Load()
		c.crashMySQL(func() {
			testdb.Eventually(t, "the nodes notice", func() bool {
				return refused.Load() > before && readiness(t, nodes[0]) == http.StatusServiceUnavailable
			})
		})
		sell()
		c.restart(oneShard)
	}
	sell()
	stop()

	report := shoptest.Audit(t, testdb.Open(t, dsn))
	if left := nodes[1].Product("hat").Stock; int64(report.Orders) != placed.Load() || left != stock-placed.Load() {
		t.Errorf("buyers placed %d orders; the shop has %d, and sold %d", placed.Load(), report.Orders, stock-left)
	}
	for _, node := range nodes {
		if log := node.Output(); strings.Contains(log, "secret-buyer") || strings.Contains(log, "BindVars") {
			t.Errorf("the log quotes a statement:\n%s", log)
		}
	}
	t.Logf("%d orders, of which %d were sent again", placed.Load(), refused.Load())
}
