package endtoend

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func (rc *receiver) webhooks(c *app.Config) {
	c.Messaging.WebhookURL, c.Messaging.WebhookSecret = rc.URL, []string{secret}
}

func (rc *receiver) gateway(c *app.Config) {
	m := &c.Messaging
	m.SMSProvider, m.SMSURL, m.SMSSecret, m.SMSCountries = "http", rc.URL, []string{secret}, []string{"US"}
}

// eventTypes gives the types of the matching webhooks, sorted as a receiver would sort them.
func (rc *receiver) eventTypes(wanted func(post) bool) (types []string) {
	posts := rc.matching(wanted)
	slices.SortFunc(posts, func(a, b post) int { return int(a.Version - b.Version) })
	for _, p := range posts {
		types = append(types, p.Type)
	}
	return types
}

func TestEveryEventOfAnOrderIsAnnounced(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, acceptAtOnce)
	shop := shoptest.Start(t, testdb.DSN(t), rc.webhooks)
	shop.AddProduct("A", 100)
	sold, late, lapsed := place(t, shop.Client), place(t, shop.Client), place(t, shop.Client)
	step(t, shop.Client, sold, "pay", api.Payment{Reference: "first"})
	shop.Step("", sold, "pay", api.Payment{Reference: "second"})
	step(t, shop.Client, sold, "settle", nil)
	shipped := step(t, shop.Client, sold, "ship", nil)
	step(t, shop.Client, sold, "ship", nil)
	step(t, shop.Client, sold, "refund", nil)
	step(t, shop.Client, late, "cancel", nil)
	shop.Step("", late, "pay", api.Payment{Reference: "too late"})
	testdb.Exec(t, shop.DB, "UPDATE orders SET expires_at = NOW(6) WHERE id = ?", lapsed)
	testdb.Eventually(t, "the hold has ended", func() bool { return shop.GetOrder(lapsed).Status == "expired" })
	testdb.AwaitDrained(t, shop.DB)

	for id, want := range map[string]string{
		sold:   "[order.placed order.paid order.double_payment order.payment_settled order.shipped order.refunded]",
		late:   "[order.placed order.cancelled order.needs_refund]",
		lapsed: "[order.placed order.expired]",
	} {
		if got := fmt.Sprint(rc.eventTypes(func(p post) bool { return p.order().ID == id })); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	if data := rc.ofType("order.shipped")[0].Data; string(data) != string(shipped.Body) {
		t.Errorf("the webhook has %s, but the API said %s", data, shipped.Body)
	}
	if p := rc.ofType("order.needs_refund")[0]; p.PaymentReference != "too late" || !p.order().NeedsRefund {
		t.Error(p.Body)
	}
}

func TestStockAlerts(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, acceptAtOnce)
	shop := shoptest.Start(t, testdb.DSN(t), rc.webhooks)
	shop.AddProduct("A", 7)
	var last string
	for range 7 {
		last = place(t, shop.Client)
	}
	shop.Place("", orderWithPhone()) // refused, so nothing to tell
	step(t, shop.Client, last, "cancel", nil)
	testdb.AwaitDrained(t, shop.DB)
	got := fmt.Sprint(rc.eventTypes(func(p post) bool { return p.order().ID == "" }))
	if got != "[product.low_stock product.out_of_stock product.back_in_stock]" || len(rc.ofType("order.placed")) != 7 {
		t.Fatalf("%s, and %d orders", got, len(rc.ofType("order.placed")))
	}
	if data := rc.ofType("product.back_in_stock")[0].Data; string(data) != `{"sku":"A","stock":1,"committed":6,"on_hand":7}` {
		t.Error(string(data))
	}
}

func TestTheImportCommandRaisesStockAlerts(t *testing.T) {
	t.Parallel()
	dsn, rc := testdb.DSN(t), newReceiver(t, acceptAtOnce)
	shop := shoptest.Start(t, dsn, rc.webhooks)
	shop.AddProduct("A", 20)
	for _, units := range []string{"2", "0", "9"} {
		command := shoptest.Command(t, "import", "-", "--stock=count", "--dsn", dsn)
		command.Stdin = strings.NewReader("sku,stock\nA," + units + "\n")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	testdb.AwaitDrained(t, shop.DB)
	if got := fmt.Sprint(rc.eventTypes(func(post) bool { return true })); got != "[product.low_stock product.out_of_stock product.back_in_stock]" {
		t.Error(got)
	}
}

func TestNodesThatAreSetUpDifferently(t *testing.T) {
	t.Parallel()
	dsn, rc := testdb.DSN(t), newReceiver(t, acceptAtOnce)
	bare := shoptest.Start(t, dsn)
	bare.AddProduct("A", 1)
	id := place(t, bare.Client)
	step(t, bare.Client, id, "pay", nil)
	if reply := askForCode(bare.Client, "", phone); reply.Outcome() != "not_configured" || count(t, bare.DB, "outbox") != 0 {
		t.Fatalf("with nothing set: %v, %d rows", reply, count(t, bare.DB, "outbox"))
	}

	// A node that is built but never serves: it queues messages, and is gone before it sends any.
	config := app.DefaultConfig(dsn)
	rc.webhooks(&config)
	rc.gateway(&config)
	gone, err := app.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := gone.Messaging.SMS.SendCode(t.Context(), gone.Messaging.SMSStrategies.Default(), phone, sms.Asker{}); err != nil || gone.Close() != nil {
		t.Fatal(err)
	}
	step(t, bare.Client, id, "refund", nil)
	if err := errors.Join(bare.Messaging.Outbox.Prune(t.Context()), bare.Feed.Prune(t.Context())); err != nil {
		t.Fatal(err)
	}

	shoptest.Start(t, dsn, rc.webhooks)
	testdb.Eventually(t, "the alert arrives", func() bool { return len(rc.ofType("product.back_in_stock")) == 1 })
	awaitPosts := func() bool { return len(rc.ofType("order.refunded")) == 1 }
	if testdb.Eventually(t, "the refund arrives", awaitPosts); len(rc.all()) != 2 {
		t.Errorf("the receiver was told of what happened before it was set up: %v", rc.all())
	}
	if count(t, bare.DB, "outbox WHERE channel = 'code' AND state = 'queued' AND attempts = 0") != 1 {
		t.Fatal("a node with no provider touched the code")
	}
	shoptest.Start(t, dsn, rc.gateway)
	testdb.Eventually(t, "the code and the refund's text arrive", func() bool { return len(rc.texts()) == 2 })
}

func TestAStuckReceiverHoldsUpNeitherOrdersNorTexts(t *testing.T) {
	t.Parallel()
	var waiting atomic.Int64
	release := make(chan struct{})
	stuck, gateway := newReceiver(t, func(_ http.ResponseWriter, r *http.Request, take func()) {
		waiting.Add(1)
		select {
		case <-release:
			take()
		case <-r.Context().Done():
		}
	}), newReceiver(t, acceptAtOnce)
	shop := shoptest.Start(t, testdb.DSN(t), stuck.webhooks, gateway.gateway)
	shop.AddProduct("A", 1000)
	if got := shoptest.Tally(shoptest.AtOnce(300, func(int) shoptest.Reply { return shop.Place("", orderWithPhone()) })); got["201"] != 300 {
		t.Fatal(got)
	}
	testdb.Eventually(t, "every slot is stuck", func() bool { return waiting.Load() >= 128 })
	step(t, shop.Client, place(t, shop.Client), "pay", nil)
	testdb.Eventually(t, "the notice arrives", func() bool { return len(gateway.texts()) == 1 })
	close(release)
	testdb.AwaitDrained(t, shop.DB)
	if n := len(stuck.ofType("order.placed")); n < 301 {
		t.Fatalf("%d of 301 webhooks", n)
	}
}
