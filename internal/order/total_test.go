package order_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

func TestAnOrderIsPlacedOnlyAtTheExpectedTotal(t *testing.T) {
	s := newShop(t)
	for _, strategy := range placeStrategies {
		node := s.peer(placing(strategy))
		s.add(strategy, 10)
		agreed := cart("ann", strategy)
		agreed.ExpectedTotal = new(int64(100))
		first, err := node.try(agreed)
		s.check(err)

		s.edit(strategy, func(d *catalog.Details) { d.Price = 150 })
		if again, err := node.try(agreed); err != nil || !again.Replayed || again.ID != first.ID {
			t.Errorf("%s: the retry gave %+v, %v", strategy, again, err)
		}
		agreed.Key += "2"
		_, err = node.try(agreed)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Code.Status() != 409 || refusal.Code != fault.TotalChanged || *refusal.Total != 150 {
			t.Errorf("%s: the old total gave %v", strategy, err)
		}
		s.expect(strategy, 9, 1)
		agreed.ExpectedTotal = new(int64(150))
		if code := node.outcome(agreed); code != "" {
			t.Errorf("%s: the new total gave %s", strategy, code)
		}
	}
}

func TestAFreeStorefrontOrderIsPaidAtOnce(t *testing.T) {
	var told []string
	s := newShop(t, func(_ *shop, c *order.Config) {
		c.Announce = func(_ context.Context, _ *store.Tx, all []order.Announcement) error {
			for _, a := range all {
				told = append(told, fmt.Sprint(a.Event.Kind, " ", a.Event.Version, " ", a.Order.Status))
			}
			return nil
		}
	})
	s.add("gift", 5, func(d *catalog.Details) { d.Price = 0 })
	r := cart("ann", "gift")
	r.Storefront = true
	placed, err := s.try(r)
	s.check(err)
	stored := s.get(placed.ID)
	history := stored.History()
	if err != nil || placed.Status != order.Paid || stored.Status != order.Paid || !stored.ExpiresAt.IsZero() || len(history) != 2 {
		t.Errorf("placed %+v, stored %+v, history %+v, %v", placed, stored, history, err)
	}
	if want := []string{"placed 1 pending", "paid 2 paid"}; !slices.Equal(told, want) {
		t.Errorf("announced %q, want %q", told, want)
	}
	s.step(placed.ID, order.Ship)
	s.expect("gift", 4, 0)
	if o := s.get(s.buy("bob", "gift")); o.Status != order.Pending {
		t.Errorf("an API order is %s", o.Status)
	}
}
