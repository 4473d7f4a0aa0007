package stock_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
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

func (s *fixture) add(sku string, units int64) {
	s.t.Helper()
	details := catalog.Details{Name: sku, LowStock: catalog.DefaultLowStock}
	s.must(s.Create(s.t.Context(), catalog.Product{SKU: sku, Details: details, Quantities: stock.Quantities{Stock: units}}, "test"))
}

func (s *fixture) adjust(sku, key string, delta int64) (stock.Adjusted, error) {
	return s.Adjust(s.t.Context(), stock.AdjustRequest{SKU: sku, Key: key, Delta: delta, Reason: "test"})
}

func TestAdjustmentsApplyOncePerKey(t *testing.T) {
	s := newFixture(t)
	s.add("a", 1)
	s.add("b", 1)
	fresh := 0
	for _, made := range shoptest.AtOnce(8, func(int) stock.Adjusted {
		made, err := s.adjust("a", "key", 4)
		if err != nil || made.StockAfter != 5 {
			t.Errorf("got %+v, %v", made, err)
		}
		return made
	}) {
		if !made.Replayed {
			fresh++
		}
	}
	if fresh != 1 {
		t.Errorf("%d calls were not replays", fresh)
	}
	for _, c := range []struct {
		sku, key string
		delta    int64
		want     fault.Code
	}{
		{"a", "key", 5, fault.IdempotencyMismatch},
		{"b", "key", 5, ""},
		{"a", "next", -6, fault.OutOfStock},
		{"a", "next", stock.MaxStock, fault.InvalidRequest},
		{"a", "next", -5, ""}, // a refusal does not use up its key
		{"A", "next", 1, fault.NotFound},
	} {
		if _, err := s.adjust(c.sku, c.key, c.delta); fault.CodeOf(err) != c.want {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if a, b := s.must(s.Get(s.t.Context(), "a")), s.must(s.Get(s.t.Context(), "b")); a.Stock != 0 || b.Stock != 6 {
		t.Errorf("stock is %d and %d, want 0 and 6", a.Stock, b.Stock)
	}
	shoptest.Audit(t, s.db)
}

func TestMovementsPageAcrossAndWithinRows(t *testing.T) {
	s := newFixture(t)
	s.add("a", 1)
	want := []int64{1}
	for _, size := range []int{7, 1, 1, 1, 1, 1, 1, 3} {
		s.move(slices.Repeat([]stock.Movement{{Kind: stock.Adjustment, Delta: 1}}, size)...)
		for range size {
			want = slices.Insert(want, 0, want[0]+1)
		}
	}
	for _, limit := range []int{1, 2, 5, 16, 17, 50} {
		var got []int64
		for cursor, more := "", true; more; more = cursor != "" {
			page, err := s.Movements(t.Context(), "a", cursor, limit)
			if err != nil || len(page.Items) > limit || len(page.Items) == 0 {
				t.Fatalf("got %d items, %v", len(page.Items), err)
			}
			for _, record := range page.Items {
				got = append(got, record.StockAfter)
			}
			cursor = page.Next
		}
		if !slices.Equal(got, want) {
			t.Errorf("pages of %d gave %v, want %v", limit, got, want)
		}
	}
}

func TestMovementsComeBackAsTheyWereMade(t *testing.T) {
	s := newFixture(t)
	s.add("a", 10)
	var made []stock.Movement
	for i, units := range []int64{1, 1, 1, 2, 1, 1} {
		made = append(made, stock.Movement{Kind: stock.Sale, Ref: fmt.Sprint("order ", i), Delta: -units, Committed: units})
	}
	s.move(made...)
	page, err := s.Movements(t.Context(), "a", "", len(made))
	var got []stock.Movement
	for _, record := range slices.Backward(page.Items) {
		got = append(got, record.Movement)
	}
	if err != nil || !slices.Equal(got, made) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func (s *fixture) move(movements ...stock.Movement) {
	s.t.Helper()
	err := s.db.Transact(s.t.Context(), func(tx *store.Tx) error {
		ledger, err := s.Open(s.t.Context(), tx, []string{"a"}, true)
		if err != nil {
			return err
		}
		for _, m := range movements {
			ledger.Account("a").Move(m)
		}
		return ledger.Save(s.t.Context(), stock.CompareAndSet)
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestAlertsMarkEachCrossing(t *testing.T) {
	s := newFixture(t)
	s.add("a", 7)
	for i, delta := range []int64{-1, -1, -1, -4, 2, 10, -12} {
		if _, err := s.adjust("a", fmt.Sprint(i), delta); err != nil {
			t.Fatal(err)
		}
	}
	if alerts, want := s.alerts(), []event.Type{event.LowStock, event.OutOfStock, event.BackInStock, event.OutOfStock}; !slices.Equal(alerts, want) {
		t.Errorf("alerts were %v, want %v", alerts, want)
	}
}

// Each case reads stock 5, lets another writer in, takes 3, and writes: alone, and with another product, which is locked in another way.
func TestWritesAfterAnotherWriter(t *testing.T) {
	adjust := func(delta int64) func(*fixture) error {
		return func(s *fixture) error { _, err := s.adjust("a", "key", delta); return err }
	}
	reprice := func(s *fixture) error {
		_, err := s.Update(s.t.Context(), "a", 0, func(d *catalog.Details) { d.Price++ })
		return err
	}
	for name, c := range map[string]struct {
		write     stock.Write
		meanwhile func(*fixture) error
		refuse    bool  // a second buyer of 3 is turned away
		want      int64 // the stock afterwards; -1 for a conflict
	}{
		"cas sees a sale":                      {stock.CompareAndSet, adjust(-1), false, -1},
		"cas sees an edit":                     {stock.CompareAndSet, reprice, false, -1},
		"atomic goes on after a sale":          {stock.TakeIfEnough, adjust(-2), true, 0},
		"atomic goes on after a delivery":      {stock.TakeIfEnough, adjust(10), false, 12},
		"atomic stops when too little is left": {stock.TakeIfEnough, adjust(-3), false, -1},
		"atomic sees an edit":                  {stock.TakeIfEnough, reprice, false, -1},
		"atomic takes back a needless refusal": {stock.TakeIfEnough, adjust(10), true, -1},
	} {
		sell := func(t *testing.T, others ...string) {
			s := newFixture(t)
			s.add("a", 5)
			s.add("b", 5)
			tx, err := s.db.Begin(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer tx.Rollback()
			ledger, err := s.Open(t.Context(), tx, append(others, "a"), false)
			if err := errors.Join(err, c.meanwhile(s)); err != nil {
				t.Fatal(err)
			}
			for _, sku := range others {
				ledger.Account(sku).Move(stock.Movement{Kind: stock.Sale, Delta: -1, Committed: 1})
			}
			account := ledger.Account("a")
			account.Move(stock.Movement{Kind: stock.Sale, Delta: -3, Committed: 3})
			if c.refuse && account.Has(3) {
				t.Fatal("2 units passed for 3")
			} else if c.refuse {
				account.RecordRefusal(3)
			}
			if err = ledger.Save(t.Context(), c.write); err == nil {
				err = tx.Commit(t.Context())
			}
			if conflict := errors.Is(err, store.ErrConflict); conflict != (c.want < 0) {
				t.Fatalf("got %v", err)
			} else if conflict {
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			page, err := s.Movements(t.Context(), "a", "", 1)
			if p := s.must(s.Get(s.t.Context(), "a")); err != nil || p.Stock != c.want || p.Committed != 3 || page.Items[0].StockAfter != c.want {
				t.Errorf("got %+v and %+v, %v; want stock %d", p.Quantities, page.Items, err, c.want)
			}
		}
		t.Run(name, func(t *testing.T) { sell(t) })
		t.Run(name+" in a cart", func(t *testing.T) { sell(t, "b") })
	}
}

func TestSwitchingTrackingAlertsAsStockWould(t *testing.T) {
	s := newFixture(t)
	s.add("a", 0)
	track := func(tracked bool) {
		s.must(s.Update(t.Context(), "a", 0, func(d *catalog.Details) { d.Untracked = !tracked }))
	}
	track(false)
	for key, delta := range []int64{1, -1} {
		_, err := s.adjust("a", fmt.Sprint(key), delta)
		check(t, err)
	}
	track(true)
	if got, want := s.alerts(), []event.Type{event.BackInStock, event.OutOfStock}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (s *fixture) alerts() (alerts []event.Type) {
	s.t.Helper()
	page, err := event.New(s.db).Read(s.t.Context(), "", 100, event.LowStock, event.OutOfStock, event.BackInStock)
	check(s.t, err)
	for _, e := range page.Events {
		alerts = append(alerts, e.Type)
	}
	return alerts
}

func TestACountAfterTheClockIsSetBackAddsNoEarlierDelivery(t *testing.T) {
	s := newFixture(t)
	s.add("a", 0)
	_, err := s.adjust("a", "delivery", 40)
	check(t, err)
	testdb.Exec(t, s.db, "UPDATE location_flow SET moved_at = moved_at + INTERVAL 1 HOUR")
	counted, err := s.Count(t.Context(), stock.CountRequest{Counts: []stock.ProductCount{{SKU: "a", OnHand: 40}}})
	if err != nil || counted[0].OnHand() != 40 {
		t.Errorf("got %+v, %v", counted, err)
	}
}
