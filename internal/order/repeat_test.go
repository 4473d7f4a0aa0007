package order_test

import (
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
)

// Another node takes the same step, with the last unit, after this one has read the order.
func TestAStepIsNotRefusedForTheUnitsThatItsRepeatTook(t *testing.T) {
	for name, c := range map[string]struct {
		before []order.Step
		change order.Change
	}{
		"ship":     {[]order.Step{order.Pay}, order.Change{Step: order.Ship}},
		"shipment": {[]order.Step{order.Pay}, order.Change{Step: order.AddShipment, Key: "k"}},
		"edit":     {nil, order.Change{Step: order.Edit, Edit: &order.Edits{Lines: cart("c", "a", "b").Lines}}},
	} {
		t.Run(name, func(t *testing.T) {
			other := newShop(t)
			other.add("a", 1)
			other.add("b", 1)
			c.change.ID = other.buy("c", "a")
			other.step(c.change.ID, c.before...)
			raced := false
			node := other.tapped(func(name string) {
				if name == "OrderGetMany" && !raced {
					raced = true
					if _, err := other.change(c.change); err != nil {
						t.Error(err)
					}
				}
			}, changing("cas"))
			if applied, err := node.change(c.change); err != nil || applied.Recorded != "" || !raced {
				t.Errorf("recorded %q, %v", applied.Recorded, err)
			}
			shoptest.Audit(t, other.db)
		})
	}
}

func TestShippingAnOrderWhoseMoneyWentBackCanBeRepeated(t *testing.T) {
	s := newShop(t)
	s.add("a", 1)
	id := s.buy("c", "a")
	s.step(id, order.Pay)
	_, err := s.change(order.Change{ID: id, Step: order.AddRefund, Key: "k", Amount: new(int64(100))})
	s.check(err)
	s.step(id, order.Ship, order.Ship)
	if o := s.get(id); o.Status != order.Refunded || len(o.Shipments) != 1 {
		t.Errorf("got %+v", o)
	}
}

func TestARefundAfterAReturnCanBeRepeated(t *testing.T) {
	s := newShop(t)
	s.add("a", 100)
	for _, returned := range []int64{1, 2} {
		for _, restock := range []bool{false, true} {
			id := s.buy("c", "a", "a")
			s.step(id, order.Pay, order.Ship)
			back := order.Return{Units: order.Units{SKU: "a", Quantity: returned}, Restock: !restock}
			_, err := s.change(order.Change{ID: id, Step: order.AddRefund, Key: "k", Returns: []order.Return{back}, Amount: new(int64(50))})
			s.check(err)
			for attempt := range 2 {
				if _, err := s.change(order.Change{ID: id, Step: order.Refund, Restock: restock}); err != nil {
					t.Errorf("%d of 2 returned, restock %v, attempt %d: %v", returned, restock, attempt, err)
				}
			}
			if _, err := s.change(order.Change{ID: id, Step: order.Refund, Restock: !restock}); returned == 1 && err == nil {
				t.Errorf("a refund with restock %v was repeated with the opposite", restock)
			}
		}
	}
}
