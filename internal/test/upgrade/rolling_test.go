package upgrade

import (
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

var strategies = []string{"cas", "for-update", "unique-index", "atomic"}

// The released node may fail any request once the migration has begun. What it does answer must hold.
func TestReleasedNodeSellsThroughAnUpgrade(t *testing.T) {
	const sku, stock = "ROLLING", 1_000_000
	dsn := Load(t)
	old := shoptest.ServeReleased(t, dsn)
	old.AddProduct(sku, stock)

	var (
		mu      sync.Mutex
		allowed = map[string][]string{} // for each order that was accepted, the statuses that it may have
		rounds  atomic.Int64
		stop    atomic.Bool
		buyers  sync.WaitGroup
	)
	lives := [][]struct{ step, status string }{
		{}, {{"cancel", "cancelled"}}, {{"pay", "paid"}}, {{"pay", "paid"}, {"ship", "shipped"}}, {{"pay", "paid"}, {"refund", "refunded"}},
	}
	buy := func(node *shoptest.Process, strategy string, round int) {
		placed := node.Once(shoptest.Call{Method: "POST", Path: "/orders?strategy=" + strategy, Key: rand.Text(), Body: shoptest.Cart(rand.Text(), sku)})
		if placed.Status != http.StatusCreated {
			return
		}
		id, statuses := placed.Order().ID, []string{"pending"}
		for _, next := range lives[round%len(lives)] {
			if node.Once(shoptest.Call{Method: "POST", Path: "/orders/" + id + "/" + next.step}).Status != http.StatusOK {
				statuses = append(statuses, next.status) // the outcome is unknown
				break
			}
			statuses = []string{next.status}
		}
		mu.Lock()
		defer mu.Unlock()
		allowed[id] = statuses
	}
	finish := func() { stop.Store(true); buyers.Wait() }
	defer finish()
	for _, strategy := range strategies {
		buyers.Go(func() {
			for round := 0; !stop.Load(); round++ {
				buy(old, strategy, round)
				old.Once(shoptest.Call{Method: "POST", Path: "/products/MUG/adjustments", Key: rand.Text(), Body: `{"delta":1,"reason":"Delivery"}`})
				rounds.Add(1)
				time.Sleep(10 * time.Millisecond) // bounds the number of orders to check
			}
		})
	}
	letOldNodeSell := func() {
		goal := rounds.Load() + 20
		testdb.Eventually(t, "the released node has answered", func() bool { return rounds.Load() >= goal })
	}

	letOldNodeSell()
	node := shoptest.Serve(t, "--dsn="+dsn)
	for round := range lives {
		buy(node, "", round)
	}
	letOldNodeSell()
	finish()
	old.Stop()

	var taken int64
	for id, statuses := range allowed {
		status := string(node.GetOrder(id).Status)
		if !slices.Contains(statuses, status) {
			t.Errorf("%s is %s, want one of %v", id, status, statuses)
		}
		if status != "cancelled" && status != "refunded" {
			taken++
		}
	}
	if left := node.Product(sku).Stock; taken == 0 || left > stock-taken {
		t.Errorf("orders have taken %d of %d units, and %d are left", taken, stock, left)
	}
	audit(t, dsn)
}

func TestNodeIsNotReadyOnceTheSchemaHasMovedOn(t *testing.T) {
	dsn := Load(t)
	node := shoptest.Serve(t, "--dsn="+dsn)
	answers := func(status int) func() bool {
		return func() bool { return browser{}.get(t, node, "/readyz").status == status }
	}
	testdb.Eventually(t, "the node is ready", answers(http.StatusOK))
	Exec(t, dsn, "UPDATE schema_migrations SET version = version + 1, dirty = TRUE")
	testdb.Eventually(t, "the node is not ready", answers(http.StatusServiceUnavailable))
}

// This is the fence that docs/development.md asks of a migration.
func TestRenamedColumnStopsAReleasedNodesWholeWrite(t *testing.T) {
	dsn := Load(t)
	old, db := shoptest.ServeReleased(t, dsn), testdb.Open(t, dsn)
	shoptest.Must[struct{}](t, old.Place("", shoptest.Cart("before", "MUG")), http.StatusCreated)
	const books = "SELECT CONCAT_WS(' ', SUM(stock), (SELECT COUNT(*) FROM movement), (SELECT COUNT(*) FROM orders)) FROM product"
	before := testdb.Value[string](t, db, books)
	Exec(t, dsn, "ALTER TABLE orders RENAME COLUMN total TO amount")
	for _, strategy := range strategies {
		reply := old.Once(shoptest.Call{Method: "POST", Path: "/orders?strategy=" + strategy, Key: strategy, Body: shoptest.Cart("after", "MUG")})
		if after := testdb.Value[string](t, db, books); reply.Status < http.StatusInternalServerError || after != before {
			t.Errorf("%s: got %v, and stock, movements and orders went from %s to %s", strategy, reply, before, after)
		}
	}
}
