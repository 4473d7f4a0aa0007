package endtoend

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// newBrokenReceiver refuses everything until it is mended, and asks for an hour's rest each time.
func newBrokenReceiver(t *testing.T) (rc *receiver, mended *atomic.Bool) {
	mended = new(atomic.Bool)
	return newReceiver(t, func(w http.ResponseWriter, _ *http.Request, take func()) {
		if mended.Load() {
			take()
			return
		}
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}), mended
}

func placeMany(t *testing.T, c *shoptest.Client, orders int) {
	t.Helper()
	if got := shoptest.Tally(shoptest.AtOnce(orders, func(int) shoptest.Reply { return c.Place("", orderWithPhone()) })); got["201"] != orders {
		t.Fatal(got)
	}
}

func TestAReceiverThatWasDownIsCaughtUpAndCostNoRowPerOrder(t *testing.T) {
	t.Parallel()
	for name, orders := range map[string]int{"a quiet shop": 3, "a busy shop": 400} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rc, mended := newBrokenReceiver(t)
			shop := shoptest.Start(t, testdb.DSN(t), rc.webhooks)
			shop.AddProduct("A", 10_000)
			placeMany(t, shop.Client, orders)
			testdb.Eventually(t, "the failures are stored", func() bool {
				return count(t, shop.DB, "outbox") >= min(orders, 32) && count(t, shop.DB, "event_reader WHERE problem = 'answered HTTP 503'") == 1
			})
			placeMany(t, shop.Client, orders)
			if rows, personal := count(t, shop.DB, "outbox"), count(t, shop.DB, "outbox WHERE body LIKE '%"+phone+"%'"); rows > 32+128 || personal > 0 {
				t.Errorf("%d rows, of which %d have the buyer's phone", rows, personal)
			}
			testdb.Eventually(t, "the outage has lasted a while", func() bool {
				return count(t, shop.DB, "outbox WHERE created_at < NOW(6) - INTERVAL 1 SECOND") > 0
			})
			mended.Store(true)
			testdb.AwaitDrained(t, shop.DB)
			told := map[string]bool{}
			for _, p := range rc.ofType("order.placed") {
				told[p.order().ID] = true
			}
			if len(told) != 2*orders || count(t, shop.DB, "outbox") != 0 {
				t.Errorf("%d of %d orders were posted", len(told), 2*orders)
			}
		})
	}
}

func TestRefusedEventsHoldUpNoOthersAndCanBeRetried(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	var shop *shoptest.Node
	ready := make(chan struct{})
	rc := newReceiver(t, func(w http.ResponseWriter, r *http.Request, take func()) {
		<-ready
		for _, item := range readFeed(t, shop.Client, "type=order.paid").Items {
			if item.ID == r.Header.Get("webhook-id") {
				take()
				return
			}
		}
		if mended.Load() {
			take()
			return
		}
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusInternalServerError)
	})
	shop = shoptest.Start(t, testdb.DSN(t), rc.webhooks)
	close(ready)
	shop.AddProduct("A", 1000)
	placeMany(t, shop.Client, 200)
	step(t, shop.Client, place(t, shop.Client), "pay", nil)
	testdb.Eventually(t, "the payment is posted", func() bool { return len(rc.ofType("order.paid")) > 0 && count(t, shop.DB, "outbox") > 0 })

	id := testdb.Value[string](t, shop.DB, "SELECT MIN(id) FROM outbox")
	testdb.Eventually(t, "one is given up", func() bool {
		testdb.Exec(t, shop.DB, "UPDATE outbox SET attempts = 12, due_at = NOW(6) WHERE id = ? AND claimed_by = 0 AND state = 'queued'", id)
		return count(t, shop.DB, "outbox WHERE state = 'failed'") == 1
	})
	failed := shoptest.Must[api.FailedDeliveryList](t, shop.Do(shoptest.Call{Method: "GET", Path: "/deliveries/failed"}), http.StatusOK).Items
	if len(failed) != 1 || failed[0].ID != id || failed[0].Kind != "order.placed" || !failed[0].Retryable {
		t.Fatalf("%+v", failed)
	}
	mended.Store(true)
	if reply := shop.Do(shoptest.Call{Method: "POST", Path: "/deliveries/" + id + "/retry"}); reply.Status != http.StatusAccepted {
		t.Fatal(reply)
	}
	testdb.Eventually(t, "it arrives", func() bool {
		return len(rc.matching(func(p post) bool { return p.ID == id && p.order().Phone == phone })) == 1
	})
}
