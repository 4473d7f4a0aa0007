package admin_test

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/test/shoptest"
)

func TestAnOrderIsCorrectedShippedExchangedAndRefundedInABrowser(t *testing.T) {
	t.Parallel()
	node := start(t)
	for _, size := range []string{"42", "43"} {
		node.AddProduct("shoe-"+size, 5, func(p *api.NewProduct) {
			p.Name, p.Variant, p.Group, p.Price, p.LimitPerCustomer = "Trail shoe", size, "shoe", new(int64(8000)), new(int64(1))
		})
	}
	node.AddProduct("socks", 10, func(p *api.NewProduct) { p.Name, p.Price = "Wool socks", new(int64(1000)) })
	placed, err := node.Orders.Place(t.Context(), order.Request{
		Key: "k", Customer: "buyer", Lines: []order.Line{{SKU: "shoe-42", Quantity: 1}, {SKU: "socks", Quantity: 2}},
		Contact:  order.Contact{ShipName: "A Buyer", ShipAddress: "1 Old Road\nTown"},
		Charges:  []pricing.Charge{{Kind: pricing.Shipping, Amount: 500}, {Kind: pricing.Tax, Name: "VAT", Amount: 1000}},
		Metadata: map[string]string{"gift_note": "<b>Happy trails</b>"},
	})
	if err != nil {
		t.Fatal(err)
	}
	b := signedInBrowser(t, node, "Owner")
	look := func(name string) {
		b.Phone()
		b.Check("admin-order-" + name + "-phone")
		b.Desktop()
		b.Screenshot("admin-order-" + name)
	}
	input := func(name string) string { return `[name="` + name + `"]` }

	b.Open("/admin/orders")
	b.Press("New order")
	look("new")
	b.Open("/admin/orders/" + placed.ID)
	b.Press("Edit the order")
	b.Fill("#hold", "2")
	look("edit")
	b.Press("Review")
	b.See("The total stays $115.00")
	b.Press("Confirm")
	b.Press("Mark paid")

	b.Press("Correct the details")
	b.Fill(input("ship_to.address"), "2 New Road\nTown")
	look("contact")
	b.Press("Save the details")

	if b.Count("#location") != 0 {
		t.Error("a shop with one location asks for it")
	}
	b.Fill("#carrier", "DHL")
	b.Fill("#tracking", "JD0146000031")
	b.Click("#part summary")
	b.Fill(input("line-1.ship"), "1")
	look("ship")
	b.Press("Mark shipped")
	b.See("Partly shipped")

	b.Press("Exchange")
	b.Fill(input("line-0.return"), "1")
	b.Click(input("line-0.restock"))
	b.Fill(input("item-0.sku"), "shoe-43")
	look("exchange")
	b.Press("Review")
	b.Press("Back to the form")
	b.Press("Review")
	b.See("No money moves")
	look("confirm")
	b.Press("Confirm")
	b.See("2 New Road")
	b.Press(placed.Number())

	b.Press("Return or refund a part")
	b.Fill(input("line-1.cancel"), "1")
	b.Fill(input("line-1.return"), "1")
	look("refund")
	b.Press("Review")
	b.See("$23.00 is refunded, of which $2.00 is tax")
	b.Press("Confirm")
	b.See("<b>Happy trails</b>")
	look("after")
	for sku, want := range map[string]int64{"shoe-42": 5, "shoe-43": 4, "socks": 9} {
		if got := node.Product(sku).Stock; got != want {
			t.Errorf("%s has %d in stock, want %d", sku, got, want)
		}
	}

	b.Press("Packing slip")
	look("slip")
	b.Paper()
	b.Screenshot("admin-order-slip-printed")
	printed := b.Text("body")
	if printed != b.Text(".slip") {
		t.Errorf("more than the slip is printed:\n%s", printed)
	}
	for _, want := range []string{"Shop", placed.Number(), "2 New Road", "JD0146000031", "shoe-42", "Wool socks"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the slip lacks %q:\n%s", want, printed)
		}
	}
	shoptest.Audit(t, node.DB)
}
