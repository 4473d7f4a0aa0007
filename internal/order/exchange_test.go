package order_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
)

// wrongSize ships size 42, of a shoe that is limited to one, with socks. It gives the exchange for size 43.
func (s *shop) wrongSize() order.Exchange {
	limited := func(d *catalog.Details) { d.Group, d.LimitPerCustomer = "shoe", 1 }
	s.add("42", 5, limited)
	s.add("43", 5, limited)
	s.add("socks", 5)
	id := s.buy("ann", "42", "socks")
	s.step(id, order.Pay, order.Ship)
	return order.Exchange{
		ID: id, Version: s.get(id).Version, Key: "k", Actor: "Owner",
		Returns: []order.Return{{Units: order.Units{SKU: "42", Quantity: 1}, Restock: true}}, For: []order.Units{{SKU: "43", Quantity: 1}},
	}
}

func (s *shop) exchange(x order.Exchange) (order.Order, error) {
	return untilNotBusy(func() (order.Order, error) { return s.Exchange(s.t.Context(), x) })
}

func TestAnExchangeOnTwoNodesMovesNoMoneyAndHappensOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	x, nodes := s.wrongSize(), []*shop{s, s.peer()}
	tooMany := x
	tooMany.For = []order.Units{{SKU: "43", Quantity: 6}}
	if _, err := s.exchange(tooMany); fault.CodeOf(err) != fault.OutOfStock || s.get(x.ID).Version != x.Version {
		t.Fatalf("an exchange for more than there is: %v", err)
	}
	ids := shoptest.AtOnce(6, func(i int) string {
		replacement, err := nodes[i%2].exchange(x)
		if err != nil || replacement.Status != order.Paid || replacement.Total != 0 {
			t.Errorf("got %+v, %v", replacement, err)
		}
		return replacement.ID
	})
	for _, id := range ids {
		if id != ids[0] {
			t.Errorf("the replacements are %v", ids)
		}
	}
	if o := s.get(x.ID); o.Status != order.Shipped || o.Refunded != 0 || len(o.Refunds) != 1 {
		t.Errorf("got %+v", o)
	}
	s.expect("42", 5, 0)
	s.expect("43", 4, 1)
	s.expect("socks", 4, 0)
	s.expectOutcome(fault.LimitExceeded, cart("ann", "42"))
	if _, err := s.exchange(tooMany); fault.CodeOf(err) != fault.IdempotencyMismatch {
		t.Errorf("the key with other units: %v", err)
	}
	shoptest.Audit(t, s.db)
}

func TestAnErasedOrderIsNotExchanged(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	x := s.wrongSize()
	s.step(x.ID, order.Erase)
	o := s.get(x.ID)
	x.Version = o.Version
	if _, err := s.exchange(x); fault.CodeOf(err) != fault.InvalidTransition || o.AllowsExchange() {
		t.Errorf("got %v", err)
	}
	s.expect("43", 5, 0)
}

func TestAnExchangeThatFailsHalfWay(t *testing.T) {
	t.Parallel()
	interrupted := func(t *testing.T) (*shop, order.Exchange) {
		t.Helper()
		var failing atomic.Bool
		s := newShop(t, func(_ *shop, c *order.Config) {
			c.Announce = func(_ context.Context, _ *store.Tx, all []order.Announcement) error {
				if failing.Load() && all[0].Event.Refund != nil {
					return errors.New("the return fails")
				}
				return nil
			}
		})
		x := s.wrongSize()
		failing.Store(true)
		if _, err := s.exchange(x); err == nil {
			t.Fatal("the return was recorded")
		}
		failing.Store(false)
		s.expect("42", 4, 0)
		s.expect("43", 4, 1)
		return s, x
	}
	t.Run("is finished by a repeat", func(t *testing.T) {
		t.Parallel()
		s, x := interrupted(t)
		_, err := s.exchange(x)
		s.check(err)
		s.expect("42", 5, 0)
		s.expect("43", 4, 1)
	})
	t.Run("is undone if the order has changed", func(t *testing.T) {
		t.Parallel()
		s, x := interrupted(t)
		s.step(x.ID, order.Refund)
		for range 2 {
			if _, err := s.exchange(x); fault.CodeOf(err) != fault.Stale {
				t.Errorf("got %v", err)
			}
			s.expect("42", 4, 0)
			s.expect("43", 5, 0)
		}
	})
}
