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

func TestSecondAndWrongPaymentsAreCapped(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.add("hat", 1)
	id := s.buy("ann", "hat")
	pay := func(c order.Change, want fault.Code) {
		t.Helper()
		c.ID, c.Step = id, order.Pay
		if _, err := s.change(c); fault.CodeOf(err) != want {
			t.Fatalf("%+v: got %v, want %q", c, err, want)
		}
	}
	wrong := func(amount int64) order.Change { return order.Change{Amount: new(1000 + amount)} }
	for i := range int64(order.MaxExtraPayments) {
		pay(wrong(i), fault.WrongAmount)
	}
	s.step(id, order.Settle) // which makes no room
	pay(wrong(-1), fault.LimitExceeded)
	pay(wrong(0), fault.WrongAmount) // a repeat is answered as before
	pay(order.Change{Reference: "first"}, fault.CodeOf(nil))
	pay(order.Change{Reference: "second"}, fault.LimitExceeded)
	pay(order.Change{Reference: "online", ByProvider: true}, fault.CodeOf(nil))
	if o := s.get(id); o.Status != order.Paid || len(o.Payments) != order.MaxExtraPayments+2 || o.Unsettled() != o.Total {
		t.Errorf("the order is %s, with %d payments and %d to return", o.Status, len(o.Payments), o.Unsettled())
	}
}
