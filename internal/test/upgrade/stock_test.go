package upgrade

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// checkStock wants each released product tracked, and all of it at main.
func (s upgraded) checkStock(t *testing.T) {
	get := func(path string) shoptest.Reply { return s.node.Do(shoptest.Call{Method: http.MethodGet, Path: path}) }
	products := shoptest.Must[api.ProductList](t, get("/products"), http.StatusOK).Items
	if !slices.ContainsFunc(products, func(p api.Product) bool { return p.Committed > 0 }) {
		t.Fatalf("no product has committed units: %+v", products)
	}
	for _, p := range products {
		atMain := []api.LocationStock{{Location: "main", OnHand: p.Stock + p.Committed}}
		if !p.Tracked || p.Incoming != 0 || p.Short != 0 || p.ExpectedOn != nil || !slices.Equal(p.Locations, atMain) {
			t.Errorf("got %+v", p)
		}
	}
	if got := shoptest.Must[api.LocationList](t, get("/locations"), http.StatusOK).Items; len(got) != 1 || got[0].Code != "main" {
		t.Errorf("the locations are %+v", got)
	}

	// The release kept no record of what left the shelf when, so a count from before a product's last movement is stale.
	db := testdb.Open(t, s.dsn)
	const lastMoved = "SELECT MAX(created_at) FROM movement WHERE sku = 'LAST'"
	if moved, counted := testdb.Value[time.Time](t, db, lastMoved), testdb.Value[time.Time](t, db, "SELECT counted_at FROM location_stock WHERE sku = 'LAST'"); !moved.Equal(counted) {
		t.Errorf("it last moved at %v, and counts are stale before %v", moved, counted)
	}
	if got := shoptest.Must[api.CountResults](t, s.node.Count("LAST", s.node.Product("LAST").OnHand, time.Time{}), http.StatusOK).Items[0]; got.Result != "unchanged" {
		t.Errorf("a count after the upgrade gave %+v", got)
	}
}
