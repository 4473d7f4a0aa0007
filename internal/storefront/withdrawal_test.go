package storefront_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
)

func takeStep(t *testing.T, node *shoptest.Node, path string, step order.Step) order.Applied {
	t.Helper()
	applied, err := node.Orders.Apply(t.Context(), order.Change{ID: idOf(path), Step: step})
	if err != nil {
		t.Fatal(err)
	}
	return applied
}

func TestWithdrawalIsRecordedOnceAndStaysOpenUntilDealtWith(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 10)
	for _, ending := range []order.Step{order.Refund, order.CloseWithdrawal} {
		s := newShopper(t, node)
		path := s.buy("A")
		s.post(path + "/withdraw").want(http.StatusConflict) // an unpaid order is cancelled instead
		takeStep(t, node, path, order.Pay)
		newShopper(t, node).post(path + "/withdraw").want(http.StatusNotFound)
		s.get(path).want(http.StatusOK, "Withdraw from this order")
		s.get(path+"/withdraw").want(http.StatusOK, "I withdraw from order", "Confirm the withdrawal")
		wantOpen := func(count int) {
			t.Helper()
			if open, err := node.Orders.OpenWithdrawals(t.Context(), 10); err != nil || len(open) != count {
				t.Fatalf("%d withdrawals are open, not %d: %v", len(open), count, err)
			}
		}
		wantOpen(0)

		var clicks sync.WaitGroup
		for range 4 {
			clicks.Go(func() {
				if r := s.post(path + "/withdraw"); r.location != path {
					t.Errorf("got %d %s", r.status, r.text())
				}
			})
		}
		clicks.Wait()
		wantOpen(1)
		takeStep(t, node, path, ending)
		s.post(path + "/withdraw").want(http.StatusSeeOther)
		wantOpen(0)

		o := takeStep(t, node, path, ending)
		if len(o.Events) != 3 || o.Events[1].Kind != order.EventWithdrawalRequested || o.Events[1].Actor != "shopper" {
			t.Errorf("the history is %+v", o.Events)
		}
		receipt := s.get(path).want(http.StatusOK, "Your withdrawal was received on "+node.Settings.Get().Lang().Time(o.Events[1].At))
		if strings.Contains(receipt.body, "/withdraw") {
			t.Error("the page offers to withdraw again")
		}
	}
}
