package stock_test

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/testdb"
)

func TestPlacingTouchesNoLocationRow(t *testing.T) {
	var mu sync.Mutex
	var statements []string
	config := app.DefaultConfig(testdb.DSN(t))
	config.Wrap = append(config.Wrap, tap.WrapEach(func(s *tap.Statement, run func()) {
		mu.Lock()
		statements = append(statements, s.SQL)
		mu.Unlock()
		run()
	}))
	node, err := app.New(t.Context(), config) // it runs no jobs until it serves
	check(t, err)
	t.Cleanup(func() { _ = node.Close() })
	touchesLocation := func(work func()) bool {
		statements = nil
		work()
		return slices.ContainsFunc(statements, func(sql string) bool { return strings.Contains(sql, "location") })
	}

	check(t, node.Inventory.AddLocation(t.Context(), stock.Location{Code: "back", Name: "Back"}))
	var lines []order.Line
	for sku, change := range map[string]stock.AdjustRequest{"stocked": {Delta: 9, Location: "back"}, "incoming": {Incoming: 9}, "untracked": {Delta: 1}} {
		_, err := node.Catalog.Create(t.Context(), catalog.Product{SKU: sku, Details: catalog.Details{Name: sku, Untracked: sku == "untracked"}}, "test")
		check(t, err)
		change.SKU, change.Key, change.Reason = sku, "key", "test"
		if !touchesLocation(func() { _, err = node.Inventory.Adjust(t.Context(), change) }) || err != nil {
			t.Fatalf("the tap saw no location in an adjustment (%v)", err)
		}
		lines = append(lines, order.Line{SKU: sku, Quantity: 1})
	}
	for _, strategy := range []string{"cas", "for-update", "unique-index", "atomic"} {
		placer, err := node.Orders.Placer(strategy)
		check(t, err)
		for i := range lines {
			request := order.Request{Key: rand.Text(), Customer: "c", Lines: lines[i : i+1]}
			if touchesLocation(func() { _, err = placer.Place(t.Context(), request) }) || err != nil || len(statements) == 0 {
				t.Errorf("%s, %s: got %v from %q", strategy, lines[i].SKU, err, statements)
			}
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
