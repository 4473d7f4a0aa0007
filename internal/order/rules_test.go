package order_test

import (
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func inGroup(name string, limit int64) func(*catalog.Details) {
	return func(d *catalog.Details) { d.Group, d.LimitPerCustomer = name, limit }
}

func (s *shop) expectOutcome(want fault.Code, r order.Request) {
	s.t.Helper()
	if got := s.outcome(r); got != want {
		s.t.Errorf("%s buying %v got %q, want %q", r.Customer, r.Lines, got, want)
	}
}

func TestALimitCountsWhatTheCustomerHas(t *testing.T) {
	s := newShop(t)
	s.add("small", 10, inGroup("shoe", 0))
	s.add("large", 10, inGroup("shoe", 0))
	s.add("shoe", 10, inGroup("", 1)) // a SKU that is spelled like the group
	shipped := s.buy("c", "small")
	s.step(shipped, order.Pay, order.Ship)
	s.edit("large", inGroup("shoe", 2)) // earlier orders count towards a later limit

	s.expectOutcome(fault.LimitExceeded, cart("c", "small", "large"))
	s.expectOutcome("", cart("C", "small", "large", "shoe"))
	s.expectOutcome("", cart("c", "shoe"))
	s.expectOutcome(fault.LimitExceeded, cart("c", "shoe"))
	last := cart("c", "large")
	placed, err := s.try(last)
	s.check(err)
	s.expectOutcome("", last) // a replay is no second purchase
	s.expectOutcome(fault.LimitExceeded, cart("c", "small"))

	s.expire(placed.ID)
	s.buy("c", "small")
	if _, err := s.change(order.Change{ID: placed.ID, Step: order.Pay}); fault.CodeOf(err) != fault.LimitExceeded || !s.get(placed.ID).NeedsRefund {
		t.Errorf("a late payment past the limit gave %v", err)
	}
	s.step(shipped, order.Refund)
	s.expectOutcome("", cart("c", "large"))
	shoptest.Audit(t, s.db)
}

// The two orders share no product, so only the buyer's row can stop the second.
func TestALimitHoldsWhenOrdersInterleave(t *testing.T) {
	for _, strategy := range placeStrategies {
		for _, earlier := range []int64{0, 1} { // without and with a buyer's row
			var once sync.Once
			other := newShop(t, placing(strategy))
			s := other.peer(placing(strategy), beforeWrite(func() { once.Do(func() { other.buy("c", "large") }) }))
			other.add("small", 10, inGroup("shoe", 1+earlier))
			other.add("large", 10, inGroup("shoe", 0))
			for range earlier {
				other.buy("c", "large")
			}
			s.expectOutcome(fault.LimitExceeded, cart("c", "small"))
			s.expect("small", 10, 0)
		}
	}
}

func TestALimitSetMidwayIsInForce(t *testing.T) {
	for _, strategy := range []string{"cas", "atomic"} {
		var once sync.Once
		other := newShop(t)
		s := other.peer(placing(strategy), beforeWrite(func() { once.Do(func() { other.edit("large", inGroup("shoe", 1)) }) }))
		other.add("small", 10, inGroup("shoe", 0))
		other.add("large", 10, inGroup("shoe", 0))
		s.expectOutcome(fault.LimitExceeded, cart("c", "small", "small"))
	}
}

func TestWhatIsNotForSale(t *testing.T) {
	s := newShop(t)
	s.add("drop", 5, func(d *catalog.Details) { d.SaleStartsAt = time.Now().Add(time.Hour) })
	s.add("hidden", 5, func(d *catalog.Details) { d.Hidden = true })
	s.add("limited", 5, inGroup("", 1))
	shopper := func(sku string) order.Request {
		r := cart("c", sku)
		r.Storefront, r.Guest = true, true
		return r
	}
	s.expectOutcome(fault.NotOnSale, cart("c", "hidden", "drop"))
	s.expectOutcome(fault.UnknownSKU, shopper("hidden"))
	s.expectOutcome(fault.Unauthorized, shopper("limited"))
	s.edit("drop", func(d *catalog.Details) { d.SaleStartsAt = time.Now().Add(-time.Hour) })
	s.expectOutcome("", cart("c", "hidden", "drop"))
	if rows := testdb.Value[int](t, s.db, "SELECT (SELECT COUNT(*) FROM buyer) + COUNT(*) FROM tally"); rows != 0 {
		t.Errorf("an order under no limit wrote %d buyer rows", rows)
	}
}

func TestHoldCapsCountPendingOrdersAcrossNodes(t *testing.T) {
	nodes := []*shop{newShop(t)}
	nodes = append(nodes, nodes[0].peer(unbatched))
	s, skus := nodes[0], []string{"a", "b", "c"}
	for _, sku := range skus {
		s.add(sku, 100)
	}
	capped := func(i int) order.Request {
		r := cart("c", skus[i%3])
		r.HoldCaps = []order.HoldCap{{Holder: "session", Max: 3}, {Holder: "address", Max: 50}}
		return r
	}
	rush := func(want int) {
		t.Helper()
		got := count(shoptest.AtOnce(24, func(i int) fault.Code { return nodes[i%2].outcome(capped(i)) }))
		if got[""] != want || got[fault.LimitExceeded] != 24-want {
			t.Errorf("got %v, want %d orders", got, want)
		}
	}
	rush(3)
	pending := s.listAll(order.Filter{Status: order.Pending}, 50)
	s.step(pending[0], order.Pay)
	s.step(pending[1], order.Cancel)
	rush(2)

	testdb.Exec(t, s.db, "UPDATE buyer SET updated_at = '2001-01-01' WHERE name = 'hold:address'")
	s.check(s.Sweep(t.Context()))
	if left := testdb.Value[string](t, s.db, "SELECT GROUP_CONCAT(name ORDER BY name) FROM buyer"); left != "hold:session" {
		t.Errorf("the sweep left %s", left)
	}
}
