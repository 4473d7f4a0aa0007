package endtoend

import (
	"crypto/rand"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A warehouse is one product, which two nodes sell under one strategy.
type warehouse struct {
	*testing.T
	nodes         [2]*shoptest.Client
	sku           string
	place, status string // strategies
}

func TestWarehouseOnTwoNodes(t *testing.T) {
	dsn := testdb.DSN(t)
	first, second := shoptest.Serve(t, "--dsn", dsn), shoptest.Serve(t, "--dsn", dsn)
	first.AddLocation("back", "Back room")
	for place, status := range map[string]string{"cas": "cas", "for-update": "for-update", "unique-index": "unique-index", "atomic": "for-update"} {
		for name, run := range map[string]func(warehouse){
			"a count finds a shortage":        warehouse.shortage,
			"a late count undoes no shipment": warehouse.lateCount,
			"overlapping syncs agree":         warehouse.overlappingSyncs,
			"pre-orders are capped":           warehouse.preorders,
			"two orders ship one unit":        warehouse.oneUnitTwoShipments,
			"tracking switches during a sale": warehouse.trackingSwitches,
		} {
			t.Run(place+"/"+name, func(t *testing.T) {
				nodes := [2]*shoptest.Client{shoptest.NewClient(t, first.URL), shoptest.NewClient(t, second.URL)}
				run(warehouse{t, nodes, rand.Text(), place, status})
			})
		}
	}
	shoptest.Audit(t, testdb.Open(t, dsn))
}

// levels are a product's quantities, as the API gives them.
type levels struct{ onHand, incoming, committed, stock, short int64 }

func (w warehouse) want(want levels) {
	w.Helper()
	for _, node := range w.nodes {
		p := node.Product(w.sku)
		if got := (levels{p.OnHand, p.Incoming, p.Committed, p.Stock, p.Short}); got != want {
			w.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

// atOnce makes n calls together, half on each node, and checks their outcomes.
func (w warehouse) atOnce(n int, want map[string]int, call func(node *shoptest.Client, i int) shoptest.Reply) []shoptest.Reply {
	w.Helper()
	replies := shoptest.AtOnce(n, func(i int) shoptest.Reply { return call(w.nodes[i%2], i) })
	if got := shoptest.Tally(replies); !maps.Equal(got, want) {
		w.Fatalf("got %v, want %v", got, want)
	}
	return replies
}

func outcomes(created, outOfStock int) map[string]int {
	counts := map[string]int{"201": created, "out_of_stock": outOfStock}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return counts
}

// sell has buyers ask for a unit each, and gives the paid orders of those who got one.
func (w warehouse) sell(buyers, served int) (ids []string) {
	w.Helper()
	for _, reply := range w.atOnce(buyers, outcomes(served, buyers-served), func(node *shoptest.Client, _ int) shoptest.Reply {
		return node.Place(w.place, shoptest.Cart(rand.Text(), w.sku))
	}) {
		if reply.Status == http.StatusCreated {
			ids = append(ids, reply.Order().ID)
		}
	}
	if served > 0 {
		w.atOnce(served, map[string]int{"200": served}, func(node *shoptest.Client, i int) shoptest.Reply { return node.Step(w.status, ids[i], "pay", nil) })
	}
	return ids
}

// ship ships orders together, and gives those that were refused.
func (w warehouse) ship(ids []string, location string, shipped int) (refused []string) {
	w.Helper()
	for i, reply := range w.atOnce(len(ids), outcomes(shipped, len(ids)-shipped), func(node *shoptest.Client, i int) shoptest.Reply {
		return w.post(node, ids[i], "shipments", `{"location":"`+location+`"}`)
	}) {
		if reply.Status != http.StatusCreated {
			refused = append(refused, ids[i])
		}
	}
	return refused
}

func (w warehouse) post(node *shoptest.Client, id, what, body string) shoptest.Reply {
	return node.Do(shoptest.Call{Method: http.MethodPost, Path: "/orders/" + id + "/" + what + "?strategy=" + w.status, Key: rand.Text(), Body: body})
}

func (w warehouse) count(onHand int64, asOf time.Time, want api.CountResultResult) {
	w.Helper()
	if got := shoptest.Must[api.CountResults](w, w.nodes[1].Count(w.sku, onHand, asOf), http.StatusOK).Items[0]; got.Result != want {
		w.Fatalf("the count gave %+v, want %s", got, want)
	}
}

func (w warehouse) shortage() {
	w.nodes[0].AddProduct(w.sku, 20)
	cart := shoptest.Cart("buyer", w.sku)
	cart.Lines[0].Quantity = 2
	id := shoptest.Must[api.Order](w, w.nodes[0].Place(w.place, cart), http.StatusCreated).ID
	step(w.T, w.nodes[0], id, "pay", nil)
	w.sell(3, 3)
	w.count(3, time.Time{}, "set")
	w.want(levels{onHand: 3, committed: 5, short: 2})
	w.sell(10, 0)
	shoptest.Must[api.Order](w, w.post(w.nodes[0], id, "refunds", `{"cancel":[{"sku":"`+w.sku+`","quantity":1}]}`), http.StatusCreated)
	w.want(levels{onHand: 3, committed: 4, short: 1})
	w.sell(10, 0)
	w.nodes[1].Adjust(w.sku, api.NewAdjustment{Delta: 3})
	w.sell(10, 2)
}

func (w warehouse) lateCount() {
	w.nodes[0].AddProduct(w.sku, 35)
	ids := w.sell(20, 20)
	counted := w.nodes[0].GetOrder(ids[0]).CreatedAt // by the database's clock
	w.ship(ids, "main", 20)
	w.count(30, counted, "set")
	w.want(levels{onHand: 10, stock: 10})
	w.count(30, counted, "unchanged")
	w.count(99, counted.Add(-time.Microsecond), "stale")
	w.want(levels{onHand: 10, stock: 10})
}

func (w warehouse) overlappingSyncs() {
	w.nodes[0].AddProduct(w.sku, 20)
	w.atOnce(16, map[string]int{"200": 8, "201": 8}, func(node *shoptest.Client, i int) shoptest.Reply {
		if i < 8 {
			return node.Count(w.sku, 30, time.Time{})
		}
		return node.Place(w.place, shoptest.Cart(rand.Text(), w.sku))
	})
	w.want(levels{onHand: 30, committed: 8, stock: 22})
}

func (w warehouse) preorders() {
	w.nodes[0].AddProduct(w.sku, 0)
	w.nodes[0].Adjust(w.sku, api.NewAdjustment{Incoming: 100})
	ids := w.sell(150, 100)
	w.count(0, time.Time{}, "unchanged")
	w.want(levels{incoming: 100, committed: 100})
	w.ship(ids[:1], "main", 0)
	w.nodes[0].Adjust(w.sku, api.NewAdjustment{Delta: 40, Incoming: -40})
	w.sell(2, 0)
	w.ship(ids[:41], "main", 40)
	w.want(levels{incoming: 60, committed: 60})
}

func (w warehouse) oneUnitTwoShipments() {
	w.nodes[0].AddProduct(w.sku, 5)
	w.nodes[0].Adjust(w.sku, api.NewAdjustment{Location: "back", Delta: 1})
	refused := w.ship(w.sell(2, 2), "back", 1)
	w.ship(refused, "main", 1)
	w.want(levels{onHand: 4, stock: 4})
	if got := w.nodes[1].Product(w.sku).Locations; len(got) != 2 || got[0].OnHand != 4 || got[1].OnHand != 0 {
		w.Errorf("got %+v", got)
	}
}

func (w warehouse) trackingSwitches() {
	track := func(tracked string) {
		shoptest.Must[api.Product](w, w.nodes[0].Do(shoptest.Call{Method: http.MethodPatch, Path: "/products/" + w.sku, Body: `{"tracked":` + tracked + `}`}), http.StatusOK)
	}
	w.nodes[0].AddProduct(w.sku, 2)
	ids := w.sell(4, 2)
	track("false")
	w.sell(6, 6)
	w.ship(ids, "back", 2)
	track("true")
	w.want(levels{onHand: 2, committed: 6, short: 4})
	w.sell(4, 0)
}
