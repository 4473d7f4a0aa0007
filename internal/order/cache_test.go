package order_test

import (
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// tapped is another node, which tells sent of each round trip that it has made.
func (s *shop) tapped(sent func(name string), options ...option) *shop {
	return shopOn(s.t, s.dsn, testdb.Open(s.t, s.dsn, tap.Wrap(func(statement *tap.Statement, run func()) {
		run()
		sent(statement.Name)
	})), options...)
}

// interruptible is another node, which runs what is sent to afterCommit straight after its next commit.
func (s *shop) interruptible() (node *shop, afterCommit chan func()) {
	afterCommit = make(chan func(), 1)
	return s.tapped(func(name string) {
		if name == tap.Commit && len(afterCommit) > 0 {
			(<-afterCommit)()
		}
	}), afterCommit
}

func TestRoundTripsOfABatch(t *testing.T) {
	s := newShop(t)
	s.add("a", stock.MaxStock)
	var trips []string
	tripsOf := func(node *shop, work func(*shop)) []string {
		trips = nil
		work(node)
		return trips
	}
	node := func(options ...option) *shop {
		return s.tapped(func(name string) { trips = append(trips, name) }, options...)
	}
	var id string
	buy := func(n *shop) { id = n.buy("c", "a") }
	expect := func(got []string, want ...string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	cas := node()
	expect(tripsOf(cas, buy), "ProductLevels", "COMMIT")
	testdb.Eventually(t, "an order right after another reads nothing", func() bool {
		buy(cas)
		return slices.Equal(tripsOf(cas, buy), []string{"COMMIT"})
	})
	s.add("limited", stock.MaxStock, limitOf(1000))
	testdb.Eventually(t, "nor does one under a limit, for a customer who has just bought", func() bool {
		cas.buy("c", "limited")
		return slices.Equal(tripsOf(cas, func(n *shop) { n.buy("c", "limited") }), []string{"COMMIT"})
	})
	time.Sleep(20 * time.Millisecond)
	expect(tripsOf(cas, buy), "ProductLevels", "COMMIT")
	expect(tripsOf(cas, func(n *shop) { n.outcome(cart("c", "unknown")) }), "ProductLevels", "OrdersByKey")
	expect(tripsOf(node(placing("for-update")), buy), "ProductLevelsForUpdate", "COMMIT")
	expect(tripsOf(cas, func(n *shop) { n.step(id, order.Pay) }), "OrderGetManyForUpdate", "COMMIT")
}

// A node sells one unit and caches the row. Another changes the product before the next order.
func TestACachedRowNeverDecidesAnOrder(t *testing.T) {
	for name, c := range map[string]struct {
		units  int64
		change func(s *shop, sku string)
		want   fault.Code
		total  int64
	}{
		"taken": {2, func(s *shop, sku string) { s.buy("other", sku) }, fault.OutOfStock, 0},
		"restocked": {1, func(s *shop, sku string) {
			_, err := s.inventory.Adjust(s.t.Context(), stock.AdjustRequest{SKU: sku, Key: "k", Delta: 1, Reason: "delivery"})
			s.check(err)
		}, "", 100},
		"dearer":  {2, func(s *shop, sku string) { s.edit(sku, func(d *catalog.Details) { d.Price = 250 }) }, "", 250},
		"limited": {2, func(s *shop, sku string) { s.edit(sku, func(d *catalog.Details) { d.LimitPerCustomer = 1 }) }, fault.LimitExceeded, 0},
		"postponed": {2, func(s *shop, sku string) {
			s.edit(sku, func(d *catalog.Details) { d.SaleStartsAt = time.Now().Add(time.Hour) })
		}, fault.NotOnSale, 0},
		"deleted by hand": {2, func(s *shop, sku string) {
			for _, table := range []string{"product", "movement", "location_stock", "location_flow"} {
				testdb.Exec(s.t, s.db, "DELETE FROM "+table+" WHERE sku = ?", sku)
			}
			testdb.Exec(s.t, s.db, "DELETE FROM orders")
		}, fault.UnknownSKU, 0},
	} {
		t.Run(name, func(t *testing.T) {
			other := newShop(t)
			node, afterCommit := other.interruptible()
			testdb.Eventually(t, "the second order is decided from the cache, and again", func() bool {
				sku := rand.Text()
				other.add(sku, c.units)
				afterCommit <- func() { c.change(other, sku) }
				node.buy("c", sku)
				if placed, err := node.try(cart("c", sku)); fault.CodeOf(err) != c.want || placed.Total != c.total {
					t.Fatalf("got a total of %d and %v, want %d and %q", placed.Total, err, c.total, c.want)
				}
				return node.db.Stats.Retries.Load() > 0
			})
			shoptest.Audit(t, other.db)
		})
	}
}

// The other node changes the tally through another product of the group, so the cached product's version still holds.
func TestACachedTallyNeverDecidesAnOrder(t *testing.T) {
	for name, c := range map[string]struct {
		change func(s *shop, sibling, earlier string)
		limit  int64
		want   fault.Code
	}{
		"used up": {func(s *shop, sibling, _ string) { s.buy("c", sibling) }, 3, fault.LimitExceeded},
		"freed":   {func(s *shop, _, earlier string) { s.step(earlier, order.Cancel) }, 2, ""},
	} {
		t.Run(name, func(t *testing.T) {
			other := newShop(t)
			node, afterCommit := other.interruptible()
			testdb.Eventually(t, "the second order is decided from the cache, and again", func() bool {
				group, sku, sibling := rand.Text(), rand.Text(), rand.Text()
				other.add(sku, 9, inGroup(group, c.limit))
				other.add(sibling, 9, inGroup(group, c.limit))
				earlier := other.buy("c", sibling)
				afterCommit <- func() { c.change(other, sibling, earlier) }
				node.buy("c", sku)
				node.expectOutcome(c.want, cart("c", sku))
				return node.db.Stats.Retries.Load() > 0
			})
			shoptest.Audit(t, other.db)
		})
	}
}

// The erased tally's successor has been written as often, so versions that began at 1 would match.
func TestACachedTallyDoesNotOutliveAnErasure(t *testing.T) {
	other := newShop(t)
	other.add("filler", stock.MaxStock)
	node, afterCommit := other.interruptible()
	testdb.Eventually(t, "the last order is decided from the cache, and again", func() bool {
		customer, group, sku, sibling := rand.Text(), rand.Text(), rand.Text(), rand.Text()
		other.add(sku, 9, inGroup(group, 3))
		other.add(sibling, 9, inGroup(group, 3))
		node.buy("early", sku)
		first := node.buy(customer, sku)
		afterCommit <- func() {
			other.step(first, order.Cancel)
			eraser := erasure.Eraser{DB: other.db, Orders: other.Service}
			plan, err := eraser.Plan(t.Context(), erasure.Buyer{Customer: customer})
			other.check(err)
			other.check(eraser.Erase(t.Context(), plan, "test"))
			other.buy(customer, sku, sku, sku)
		}
		node.buy("late", sku, "filler")
		before := node.db.Stats.Conflicts.Load()
		if code := node.outcome(cart(customer, sibling, "filler")); code != fault.LimitExceeded {
			t.Fatalf("a fourth unit under a limit of 3 got %q", code)
		}
		return node.db.Stats.Conflicts.Load() > before
	})
	shoptest.Audit(t, other.db)
}

func TestACachedTimeIsBehindTheDatabasesAndGoesForward(t *testing.T) {
	s := newShop(t)
	s.add("a", stock.MaxStock)
	var last order.Placed
	for range 100 {
		placed, err := s.try(cart("c", "a"))
		s.check(err)
		now, err := s.db.ServerNow(t.Context())
		s.check(err)
		if !placed.CreatedAt.After(last.CreatedAt) || placed.CreatedAt.After(now) || !s.get(placed.ID).CreatedAt.Equal(placed.CreatedAt) {
			t.Fatalf("placed at %v, after one at %v, and it is %v", placed.CreatedAt, last.CreatedAt, now)
		}
		last = placed
	}
}
