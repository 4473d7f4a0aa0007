package storefront_test

import (
	"net/http"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAnOpenOrderPageShowsChargesShipmentsAndRefunds(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 10, named("Wool socks"))
	s := newShopper(t, node)
	path := s.buy("A")
	b := browsertest.New(t, node.URL)
	b.Open("/")
	for _, cookie := range s.client.Jar.Cookies(s.site()) {
		browsertest.Eval[string](b, `document.cookie = "`+cookie.String()+`"`)
	}
	b.Open(path)
	b.See(order.Number(idOf(path)))
	apply := func(c order.Change) {
		t.Helper()
		c.ID = idOf(path)
		if _, err := node.Orders.Apply(t.Context(), c); err != nil {
			t.Fatal(err)
		}
	}
	one := order.Units{SKU: "A", Quantity: 1}
	apply(order.Change{Step: order.Edit, Edit: &order.Edits{
		Lines: []order.Line{{SKU: "A", Quantity: 3}}, Charges: &[]pricing.Charge{{Kind: pricing.Shipping, Amount: 450}, {Kind: pricing.Tax, Amount: 75}},
	}})
	b.See("$4.50")
	apply(order.Change{Step: order.Pay})
	apply(order.Change{Step: order.AddShipment, Key: "s", Units: []order.Units{one}, Carrier: "DHL", Tracking: "<i>JD0146000031"})
	apply(order.Change{Step: order.AddRefund, Key: "r", Returns: []order.Return{{Units: one}}, Reason: "A private note"})
	for _, text := range []string{"Refund of $2.75", "Returned: 1 × Wool socks", "DHL <i>JD0146000031", "The rest will follow"} {
		b.See(text)
	}
	if browsertest.Eval[bool](b, `document.body.innerHTML.includes("A private note")`) {
		t.Error("the shopper sees the merchant's note")
	}
	b.Screenshot("order-in-parts")

	b.Phone()
	for language, words := range map[string][]string{"de": {"Sendungen", "MwSt.", "Erstattung von"}, "zh": {"发货记录", "运费", "已退货"}} {
		if err := node.Settings.Update(t.Context(), func(s *settings.Settings) { s.Language = language }); err != nil {
			t.Fatal(err)
		}
		testdb.Eventually(t, "the language is set", func() bool { return node.Settings.Get().Language == language })
		s.get(path).want(http.StatusOK, words...)
		b.Open(path)
		b.Check("order-in-parts-phone-" + language)
	}
}
