package order_test

import (
	"slices"
	"testing"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
)

func TestAWrongAmountIsRecordedOnceUntilSettled(t *testing.T) {
	s := newShop(t)
	s.add("hat", 10)
	id := s.buy("ann", "hat")
	held := s.get(id).ExpiresAt
	payShort := func() {
		if _, err := s.change(order.Change{ID: id, Step: order.Pay, Reference: "A", Amount: new(int64(99))}); fault.CodeOf(err) != fault.WrongAmount {
			t.Errorf("got %v", err)
		}
	}
	due := func() bool { return slices.Contains(s.listAll(order.Filter{RefundDue: true}, 10), id) }
	payShort()
	payShort()
	o := s.get(id)
	history := o.History()
	if len(history) != 2 || history[1].Amount != 99 || !due() || o.Status != order.Pending || !o.ExpiresAt.Equal(held) {
		t.Errorf("got %+v with history %+v", o, history)
	}
	if paid, err := s.change(order.Change{ID: id, Step: order.Pay, Reference: "B"}); err != nil || paid.Recorded != "paid" || paid.DoublePayment || !due() {
		t.Errorf("the right payment gave %+v, %v", paid, err)
	}
	s.step(id, order.Settle)
	if payShort(); due() {
		t.Error("a settled payment is due again")
	}
	if again, err := s.change(order.Change{ID: id, Step: order.Settle}); err != nil || again.Recorded != "" {
		t.Errorf("settling again gave %+v, %v", again, err)
	}
}
