package order_test

import (
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/shoptest"
)

func TestALatePaymentMarksPreordersAsASaleWould(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.add("hat", 1)
	_, err := s.inventory.Adjust(t.Context(), stock.AdjustRequest{SKU: "hat", Key: "k", Reason: "ordered", Actor: "test", Incoming: 5})
	s.check(err)
	// Each loses its place while it is expired: Ann the hat on hand, and Bob the one to come.
	ann, bob := s.buy("ann", "hat"), s.buy("bob", "hat")
	s.expire(ann)
	s.expire(bob)
	s.step(bob, order.Pay)
	s.step(ann, order.Pay)
	for id, want := range map[string]bool{ann: true, bob: false} {
		o := s.get(id)
		if o.Status != order.Paid || o.Lines[0].Preorder != want {
			t.Errorf("%s has %+v, want a pre-order: %t", o.Customer, o.Lines, want)
		}
		s.step(id, order.Refund, order.Erase)
		versions, err := s.AtVersions(t.Context(), []order.Ref{{ID: id, Version: 1}, {ID: id, Version: 2}, {ID: id, Version: 3}})
		s.check(err)
		for i, then := range []bool{!want, !want, want} {
			if got := versions[i].Order; got.Lines[0].Preorder != then || got.ExpiresAt.IsZero() != (i > 0) {
				t.Errorf("version %d of %s's order is %+v", i+1, o.Customer, got)
			}
		}
	}
	shoptest.Audit(t, s.db)
}
