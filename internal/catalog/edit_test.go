package catalog_test

import (
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

type fixture struct {
	*stock.Inventory
	*catalog.Catalog
	t  *testing.T
	db *store.DB
}

func newFixture(t *testing.T) *fixture {
	s := &fixture{t: t, db: testdb.New(t)}
	s.Inventory = stock.New(s.db)
	s.Catalog = catalog.New(s.db, s.Inventory)
	return s
}

func (s *fixture) must(p catalog.Product, err error) catalog.Product {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
	return p
}

func (s *fixture) add(sku string, units int64, details catalog.Details) catalog.Product {
	s.t.Helper()
	details.Name, details.LowStock = sku, catalog.DefaultLowStock
	return s.must(s.Create(s.t.Context(), catalog.Product{SKU: sku, Details: details, Quantities: stock.Quantities{Stock: units}}, "test"))
}

func (s *fixture) adjust(sku, key string, delta int64) (stock.Adjusted, error) {
	return s.Adjust(s.t.Context(), stock.AdjustRequest{SKU: sku, Key: key, Delta: delta, Reason: "test"})
}

func TestAnEditNeitherUndoesASaleNorGoesStaleByOne(t *testing.T) {
	s := newFixture(t)
	opened := s.add("a", 2, catalog.Details{})
	if _, err := s.adjust("a", "key", -1); err != nil {
		t.Fatal(err)
	}
	saved := s.must(s.Update(t.Context(), "a", opened.Revision, func(d *catalog.Details) { d.Price = 7 }))
	if saved.Stock != 1 || saved.Price != 7 || saved.Revision != opened.Revision+1 {
		t.Errorf("saved %+v", saved)
	}
	if _, err := s.Update(t.Context(), "a", opened.Revision, func(d *catalog.Details) { d.Price = 8 }); fault.CodeOf(err) != fault.Stale {
		t.Errorf("an edit of the old revision gave %v", err)
	}
	if again := s.must(s.Update(t.Context(), "a", 0, func(d *catalog.Details) { d.Price = 7 })); again != saved {
		t.Errorf("an edit that changed nothing wrote %+v", again)
	}
}

func TestAGroupSharesItsRules(t *testing.T) {
	s := newFixture(t)
	start := time.Date(2040, 1, 2, 3, 4, 5, 0, time.UTC)
	expect := func(want catalog.Rules, skus ...string) {
		t.Helper()
		for _, sku := range skus {
			if got := s.must(s.Get(s.t.Context(), sku)).Rules; got != want {
				t.Errorf("%s has %+v, want %+v", sku, got, want)
			}
		}
	}
	s.add("small", 1, catalog.Details{Group: "shoe", Rules: catalog.Rules{LimitPerCustomer: 2}})
	s.add("large", 1, catalog.Details{Group: "shoe"})
	s.add("other", 1, catalog.Details{Group: "Shoe"})
	expect(catalog.Rules{LimitPerCustomer: 2}, "small", "large")

	s.must(s.Update(t.Context(), "large", 0, func(d *catalog.Details) { d.SaleStartsAt = start.In(time.FixedZone("", 3600)) }))
	expect(catalog.Rules{LimitPerCustomer: 2, SaleStartsAt: start}, "small", "large")
	expect(catalog.Rules{}, "other")

	s.must(s.Update(t.Context(), "other", 0, func(d *catalog.Details) { d.Group = "shoe" }))
	s.must(s.Update(t.Context(), "small", 0, func(d *catalog.Details) { d.LimitPerCustomer = 0 }))
	expect(catalog.Rules{SaleStartsAt: start}, "small", "large", "other")

	for sku, limit := range map[string]int64{"strict": 3, "lax": 4} {
		s.add(sku, 1, catalog.Details{Rules: catalog.Rules{LimitPerCustomer: limit, SaleStartsAt: start.AddDate(-1, 0, 0)}})
		s.must(s.Update(t.Context(), sku, 0, func(d *catalog.Details) { d.Group = "shoe" }))
	}
	expect(catalog.Rules{LimitPerCustomer: 3, SaleStartsAt: start}, "small", "strict", "lax")
}

func TestAnEditSetsOnlyAnOpeningStock(t *testing.T) {
	s := newFixture(t)
	s.add("a", 2, catalog.Details{})
	_, err := s.Save(t.Context(), []string{"a"}, catalog.Cause{}, func(_ int, p *catalog.Product, _ bool) error {
		p.Stock = 9
		return nil
	})
	if p := s.must(s.Get(t.Context(), "a")); err == nil || p.Stock != 2 {
		t.Errorf("the stock is %d after %v", p.Stock, err)
	}
}
