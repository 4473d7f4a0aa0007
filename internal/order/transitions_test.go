package order_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// Each story buys 1 of 10 units and takes its steps. "pay:X" pays under the reference X, "restock"
// refunds with restock, "sellout" has others buy what is left, and "!" marks a step that is refused.
func TestAnOrdersLife(t *testing.T) {
	stories := []struct {
		steps            string
		want             string
		stock, committed int64
	}{
		{"ship! refund!", "pending", 9, 1},
		{"pay pay cancel! expire", "paid", 9, 1},
		{"cancel cancel ship! refund! expire", "cancelled", 10, 0},
		{"expire cancel! ship! refund!", "expired", 10, 0},
		{"pay ship ship pay cancel!", "shipped", 9, 0},
		{"pay refund cancel! refund restock pay! ship!", "refunded", 10, 0},
		{"pay ship refund restock! refund ship", "refunded", 9, 0},
		{"pay ship restock restock refund!", "refunded", 10, 0},
		{"expire pay pay ship", "shipped", 9, 0},
		{"expire sellout pay! pay! cancel! ship!", "expired needs_refund", 0, 10},
		{"expire sellout pay! unsell pay!", "expired needs_refund", 10, 0},
		{"expire sellout pay! restock pay!", "refunded", 0, 10},
		{"cancel pay! pay! cancel", "cancelled needs_refund", 10, 0},
		{"cancel pay:A! restock refund pay:A! cancel", "refunded", 10, 0},
		{"pay:A refund pay:A pay!", "refunded", 10, 0},
		{"pay:A pay:A pay", "paid", 9, 1},
		{"pay pay:A pay:A", "paid", 9, 1},
		{"pay pay:A pay:B", "paid double_payment", 9, 1},
		{"pay:A pay:a ship", "shipped double_payment", 9, 0},
		{"pay:A pay:B settle pay:B settle", "paid", 9, 1},
		{"pay refund pay:A", "refunded double_payment", 10, 0},
		{"pay:A refund pay:B", "refunded double_payment", 10, 0},
		{"cancel pay:A! pay:B!", "cancelled needs_refund double_payment", 10, 0},
		{"cancel pay:A! refund pay:B!", "refunded double_payment", 10, 0},
	}
	for _, strategy := range statusStrategies {
		t.Run(strategy, func(t *testing.T) {
			s := newShop(t, changing(strategy))
			var due []string
			for _, story := range stories {
				sku := story.steps
				s.add(sku, 10)
				id := s.buy("c", sku)
				s.play(id, sku, strings.Fields(story.steps))
				o := s.get(id)
				if got := describe(o); got != story.want || o.ExpiresAt.IsZero() == (o.Status == order.Pending) {
					t.Errorf("%s: the order is %q until %v, want %q", story.steps, got, o.ExpiresAt, story.want)
				}
				s.expect(sku, story.stock, story.committed)
				if o.NeedsRefund || o.DoublePayment {
					due = slices.Insert(due, 0, id)
				}
			}
			if got := s.listAll(order.Filter{RefundDue: true}, 2); !slices.Equal(got, due) {
				t.Errorf("refunds are due for %q, want %q", got, due)
			}
			shoptest.Audit(t, s.db)
		})
	}
}

func describe(o order.Order) string {
	text := string(o.Status)
	if o.NeedsRefund {
		text += " needs_refund"
	}
	if o.DoublePayment {
		text += " double_payment"
	}
	return text
}

func (s *shop) play(id, sku string, steps []string) {
	s.t.Helper()
	var rival string
	for _, word := range steps {
		word, refused := strings.CutSuffix(word, "!")
		step, reference, _ := strings.Cut(word, ":")
		change := order.Change{ID: id, Step: order.Step(step), Reference: reference}
		switch step {
		case "expire":
			s.expire(id)
			continue
		case "sellout":
			rival = s.buy("rival", slices.Repeat([]string{sku}, 10)...)
			continue
		case "unsell":
			change = order.Change{ID: rival, Step: order.Cancel}
		case "restock":
			change.Step, change.Restock = order.Refund, true
		}
		_, err := s.change(change)
		refusal, _ := errors.AsType[*fault.Error](err)
		if refused != (err != nil) || refused && (refusal.Code.Status() != 409 || refusal.NeedsRefund != s.get(id).NeedsRefund) {
			s.t.Errorf("%s: %s gave %+v", sku, word, refusal)
		}
	}
}

func (s *shop) listAll(filter order.Filter, limit int) (ids []string) {
	s.t.Helper()
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := s.List(s.t.Context(), filter, cursor, limit)
		s.check(err)
		for _, o := range page.Items {
			ids = append(ids, o.ID)
		}
		cursor = page.Next
	}
	return ids
}

func TestHistoryKeepsWhoDidWhat(t *testing.T) {
	s := newShop(t)
	s.add("a", 1)
	id := s.buy("c", "a")
	if _, err := s.change(order.Change{ID: id, Step: order.Pay, Amount: new(int64(99))}); fault.CodeOf(err) != fault.WrongAmount {
		t.Errorf("a short payment gave %v", err)
	}
	for _, change := range []order.Change{
		{Step: order.Pay, Actor: "bank", Reference: "A", Amount: new(int64(100))},
		{Step: order.Pay, Actor: "bank", Reference: "A"},
		{Step: order.Pay, Actor: "card", Reference: "B"},
		{Step: order.Ship, Actor: "depot"},
	} {
		change.ID = id
		_, err := s.change(change)
		s.check(err)
	}
	history := new(s.get(id)).History()
	var got []string
	for _, e := range history {
		got = append(got, fmt.Sprintf("%d %s/%s/%s", e.Version, e.Kind, e.Reference, e.Actor))
	}
	if want := []string{"1 placed//", "2 wrong_payment//", "3 paid/A/bank", "4 double_payment/B/card", "5 shipped//depot"}; !slices.Equal(got, want) {
		t.Errorf("history is %q, want %q", got, want)
	}
}

func TestExpiryTakesEveryEndedHoldAndNoOther(t *testing.T) {
	s := newShop(t)
	s.add("a", 2000)
	lasting := s.buy("c", "a")
	shoptest.AtOnce(1200, func(int) bool {
		r := cart("c", "a")
		r.Hold = time.Microsecond
		return s.outcome(r) == ""
	})
	s.expect("a", 799, 1201)
	s.check(s.ExpireHolds(t.Context()))
	s.expect("a", 1999, 1)
	if o := s.get(lasting); o.Status != order.Pending || o.HoldLeft <= 0 || o.HoldLeft > 15*time.Minute {
		t.Errorf("the lasting hold is %s, with %v left", o.Status, o.HoldLeft)
	}
	shoptest.Audit(t, s.db)
}

func TestExpiryOfLargeOrdersLocksFewLinesAtATime(t *testing.T) {
	largest := 0
	s := newShop(t, func(_ *shop, c *order.Config) {
		c.Announce = func(_ context.Context, _ *store.Tx, announcements []order.Announcement) error {
			largest = max(largest, len(announcements))
			return nil
		}
	})
	skus := make([]string, 1500)
	for i := range skus {
		skus[i] = fmt.Sprint(i)
	}
	_, err := s.catalog.Save(t.Context(), skus, catalog.Cause{}, func(_ int, p *catalog.Product, _ bool) error {
		p.Name, p.Stock = p.SKU, 4
		return nil
	})
	s.check(err)
	for range 4 {
		s.buy("c", skus...)
	}
	testdb.Exec(t, s.db, "UPDATE orders SET expires_at = NOW(6)")
	testdb.Eventually(t, "all have expired", func() bool {
		s.check(s.ExpireHolds(t.Context()))
		return len(s.listAll(order.Filter{Status: order.Expired}, 10)) == 4
	})
	if largest != 2 {
		t.Errorf("a transaction took %d orders of 1,500 lines, want 2", largest)
	}
	s.expect("1499", 4, 0)
}

func TestListsFilterAndPage(t *testing.T) {
	s := newShop(t)
	s.add("a", 10)
	var ids []string
	for _, customer := range []string{"x", "y", "x", "x ", "x", "y"} {
		ids = append(ids, s.buy(customer, "a"))
	}
	s.step(ids[0], order.Pay)
	s.step(ids[4], order.Pay)
	s.step(ids[5], order.Pay)
	testdb.Exec(t, s.db, "UPDATE orders SET expires_at = '2099-01-01' WHERE id IN (?, ?)", ids[1], ids[2])
	for filter, places := range map[order.Filter][]int{
		{}:                                  {5, 4, 3, 2, 1, 0},
		{Customer: "x"}:                     {4, 2, 0},
		{Customer: "x", Status: order.Paid}: {4, 0},
		{Status: order.Paid}:                {5, 4, 0},
		{Status: order.Pending}:             {2, 1, 3},
		{Status: order.Shipped}:             nil,
	} {
		var want []string
		for _, i := range places {
			want = append(want, ids[i])
		}
		for _, limit := range []int{1, 2, 50} {
			if got := s.listAll(filter, limit); !slices.Equal(got, want) {
				t.Errorf("%+v in pages of %d: got %q, want %q", filter, limit, got, want)
			}
		}
	}
}
