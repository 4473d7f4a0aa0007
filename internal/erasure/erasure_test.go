package erasure_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func erase(node *shoptest.Node, buyer api.NewErasure) shoptest.Reply {
	return node.Do(shoptest.Call{Method: "POST", Path: "/erasures", Body: buyer})
}

func wantErased(t *testing.T, reply shoptest.Reply, orders int64) {
	t.Helper()
	if got := shoptest.Must[api.Erasure](t, reply, http.StatusOK).Orders; got != orders {
		t.Errorf("erased %d orders, want %d", got, orders)
	}
}

func TestNoTableKeepsAnErasedBuyer(t *testing.T) {
	for _, strategy := range []string{"for-update", "cas", "unique-index"} {
		t.Run(strategy, func(t *testing.T) { checkErasure(t, strategy) })
	}
}

func checkErasure(t *testing.T, strategy string) {
	const phone, oldPhone, guest = "+14155550123", "+14155550188", "guest:abcdefghij"
	ctx, dsn := t.Context(), testdb.DSN(t)
	node := shoptest.Start(t, dsn, func(c *app.Config) {
		c.Demo, c.Strategy = true, map[string]string{order.StatusEndpoint: strategy}
	})
	node.AddProduct("a", 50, func(p *api.NewProduct) { p.LimitPerCustomer, p.Price = new(int64(10)), new(int64(500)) })
	place := func(customer, key string, contact order.Contact) string {
		return must(node.Orders.Place(ctx, order.Request{
			Customer: customer, Key: key, Lines: []order.Line{{SKU: "a", Quantity: 2}}, Contact: contact,
			Reference: key + " " + contact.Email, Metadata: map[string]string{"gift": "for " + contact.ShipName},
			Charges:  []pricing.Charge{{Kind: "discount", Name: contact.ShipName, Amount: -100}},
			HoldCaps: []order.HoldCap{{Holder: customer, Max: 5}, {Holder: order.FreeHolderPrefix + customer, Max: 5}},
		})).ID
	}
	apply := func(c order.Change) { must(node.Orders.Apply(ctx, c)) }
	contact := order.Contact{
		Phone: oldPhone, Email: "erased@example.com", ShipName: "Erasable Shopper",
		Address: order.Address{Line1: "1 Former Street", City: "Formertown", Postcode: "ZX81 9QQ", Country: "GB"},
	}
	shipped, asGuest := place(phone, "1", contact), place(guest, "2", contact)
	other := place("+14155550199", "3", order.Contact{Phone: "+14155550199", Email: "kept@example.com", ShipName: "Other Person"})
	must(auth.NewSessions(node.DB).Start(ctx, phone, guest))
	if reply := node.Do(shoptest.Call{Method: "POST", Path: "/sms/codes", Body: `{"phone":"` + phone + `"}`}); reply.Status >= 300 {
		t.Fatal(reply)
	}
	apply(order.Change{ID: shipped, Step: order.Pay, Reference: "SHOPPER, ERASABLE"})
	apply(order.Change{ID: shipped, Step: order.Edit, Edit: &order.Edits{Phone: new(phone), Address: &order.Address{Line1: "2 Later Street", Country: "GB"}}})
	apply(order.Change{ID: asGuest, Step: order.Pay, Reference: "pay-77"})
	apply(order.Change{ID: asGuest, Step: order.Refund, Reason: "moved to Latertown"})

	if reply := erase(node, api.NewErasure{Order: asGuest}); reply.Outcome() != "invalid_transition" || node.GetOrder(asGuest).Email == "" {
		t.Fatalf("while an order waits to be shipped: %v", reply)
	}
	apply(order.Change{ID: shipped, Step: order.AddShipment, Key: "s", Carrier: "Post", Tracking: "TRACK-4711"})
	testdb.Eventually(t, "the texts", func() bool { return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM sms_inbox") >= 4 })

	digest := sha256.Sum256([]byte(phone))
	personal := []string{
		phone[2:], oldPhone[2:], guest, string(digest[:8]), "erased@example.com", "Erasable", "Former Street", "Formertown", "ZX81 9QQ",
		"Later Street", "Latertown", "TRACK-4711",
	}
	before, was := testdb.Dump(t, dsn), node.GetOrder(shipped)
	wantErased(t, erase(node, api.NewErasure{Order: asGuest}), 2)
	wantErased(t, erase(node, api.NewErasure{Order: asGuest}), 0)
	wantErased(t, erase(node, api.NewErasure{Customer: phone}), 0)
	after := testdb.Dump(t, dsn)
	feed := string(node.Do(shoptest.Call{Method: "GET", Path: "/events?limit=1000"}).Body)
	for _, text := range personal {
		if !before.Has(text) || after.Has(text) || strings.Contains(feed, text) {
			t.Errorf("%q is in the dump: %t before, and %t after; in the feed: %t", text, before.Has(text), after.Has(text), strings.Contains(feed, text))
		}
	}
	if strings.Count(feed, `"order.erased"`) != 2 || !strings.Contains(feed, `"order.edited"`) {
		t.Errorf("the feed is %s", feed)
	}
	now := node.GetOrder(shipped)
	if now.Total != 900 || now.Paid != 900 || now.Lines[0].Shipped != 2 || now.ShipTo.Country != "GB" || now.Version != was.Version+1 {
		t.Errorf("%+v became %+v", was, now)
	}
	if !after.Has("pay-77") || node.GetOrder(other).Email != "kept@example.com" {
		t.Error("the erasure took what was not the buyer's")
	}
	apply(order.Change{ID: shipped, Step: order.Refund, Restock: true})
	shoptest.Audit(t, node.DB)
}

func TestAnErasedOrderIsNeitherRevivedNorEdited(t *testing.T) {
	node := shoptest.Start(t, testdb.DSN(t))
	node.AddProduct("a", 5)
	id := node.Place("", shoptest.Cart("c", "a")).Order().ID
	testdb.Exec(t, node.DB, "UPDATE orders SET expires_at = NOW(6) - INTERVAL 1 SECOND")
	testdb.Eventually(t, "the expiry", func() bool { return node.GetOrder(id).Status == "expired" })
	lesser := *node.Client
	lesser.Token = must(node.Tokens.Create(t.Context(), "till", auth.Orders, "test"))
	if reply := lesser.Do(shoptest.Call{Method: "POST", Path: "/erasures", Body: api.NewErasure{Customer: "c"}}); reply.Status != http.StatusForbidden {
		t.Errorf("a token that is not an admin's got %v", reply)
	}
	wantErased(t, erase(node, api.NewErasure{Customer: "c"}), 1)
	if reply := node.Do(shoptest.Call{Method: "PATCH", Path: "/orders/" + id, Body: `{"email":"a@example.com"}`}); reply.Outcome() != "invalid_transition" {
		t.Errorf("an edit got %v", reply)
	}
	if reply := node.Step("", id, "pay", nil); !reply.Problem().NeedsRefund || node.GetOrder(id).Status != "expired" {
		t.Errorf("a payment got %v", reply)
	}
	for _, buyer := range []api.NewErasure{{}, {Order: id, Customer: "c"}} {
		if reply := erase(node, buyer); reply.Status != http.StatusBadRequest {
			t.Errorf("%+v got %v", buyer, reply)
		}
	}
	shoptest.Audit(t, node.DB)
}

func TestABuyerWithManyOrdersIsErasedByTwoCallsAtOnce(t *testing.T) {
	const orders = 2100 // more than one read finds
	dsn := testdb.DSN(t)
	node := shoptest.Start(t, dsn)
	node.AddProduct("a", orders, func(p *api.NewProduct) { p.LimitPerCustomer = new(int64(orders)) })
	for round := range orders / 300 {
		shoptest.AtOnce(300, func(i int) order.Applied {
			placed := must(node.Orders.Place(t.Context(), order.Request{Customer: "wholesaler", Key: fmt.Sprint(round, i), Lines: []order.Line{{SKU: "a", Quantity: 1}}}))
			must(node.Orders.Apply(t.Context(), order.Change{ID: placed.ID, Step: order.Pay}))
			return must(node.Orders.Apply(t.Context(), order.Change{ID: placed.ID, Step: order.Ship}))
		})
	}
	for _, reply := range shoptest.AtOnce(2, func(int) shoptest.Reply { return erase(node, api.NewErasure{Customer: "wholesaler"}) }) {
		shoptest.Must[api.Erasure](t, reply, http.StatusOK)
	}
	if events := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM order_event WHERE kind = 'erased'"); events != orders || testdb.Dump(t, dsn).Has("wholesaler") {
		t.Errorf("%d orders were erased, or the customer is left", events)
	}
	shoptest.Audit(t, node.DB)
}
