package admin_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// reviewed fills in the form at path, checks its review, and gives what Confirm would send.
func (c client) reviewed(path string, changes []string, effects ...string) url.Values {
	c.t.Helper()
	return c.post(path, c.get(path).form(path, changes...)).want(http.StatusOK, append(effects, "If you confirm")...).form(path, "confirmed", "on")
}

func TestShipmentsAndRefundsActOnceAndNeverFromAnOldPage(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	c := signedIn(t, node)
	id := place(t, node, shoptest.Cart("ann", "hat", "hat", "hat", "hat"))
	node.Step("", id, "pay", nil)
	path := "/admin/orders/" + id
	ship, refund := path+"/ship", path+"/refund"

	opened, other := c.get(path), c.get(path)
	c.post(ship, opened.form(ship, "line-0.ship", "0")).want(http.StatusBadRequest, "number of units to ship")
	c.post(ship, opened.form(ship, "line-0.ship", "5", "tracking", "T1")).want(http.StatusConflict, "wait to be shipped, not 5", `value="T1"`)
	c.post(ship, opened.form(ship, "line-0.ship", "1")).want(http.StatusOK, "The other units still wait")
	c.post(ship, opened.form(ship, "line-0.ship", "1")).want(http.StatusOK, "done already")
	c.post(ship, opened.form(ship, "line-0.ship", "2")).want(http.StatusConflict, "sent before with other values")
	if again := c.post(ship, other.form(ship)).want(http.StatusConflict, "has changed since").form(ship); again.Get("line-0.ship") != "3" {
		t.Errorf("the form came back as %v", again)
	}
	c.get(review+"?step=ship&id="+id).want(http.StatusOK, "<strong>3 ×")
	c.get(path + "/slips/2").want(http.StatusNotFound)

	c.post(refund, c.get(refund).form(refund, "money", "amount", "amount", "4.01")).want(http.StatusBadRequest, "at most $4.00")
	c.post(refund, c.get(refund).form(refund, "line-0.cancel", "1", "amount", "0.50")).want(http.StatusBadRequest, "choose that, or clear it")
	old := c.reviewed(refund, []string{"money", "amount", "amount", "0.50"}, "$0.50 is refunded", "moves no money")
	broken := c.reviewed(refund, []string{"line-0.return", "1", "line-0.cancel", "1"}, "not for sale again", "cancelled, and back on sale", "$2.00 is refunded")
	c.post(refund, broken).want(http.StatusOK, "It is recorded")
	c.post(refund, broken).want(http.StatusOK, "done already")
	c.post(refund, old).want(http.StatusConflict, "has changed since")
	if o, err := node.Orders.Get(t.Context(), id); err != nil || o.Refunded != 200 || len(o.Shipments) != 1 || node.Product("hat").Stock != 7 {
		t.Errorf("got %+v, %v", o, err)
	}
	shoptest.Audit(t, node.DB)
}

func TestAnOrderIsMadeByHandEditedAndFound(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 5, func(p *api.NewProduct) { p.LimitPerCustomer = new(int64(1)) })
	node.AddProduct("cap", 5)
	c := signedIn(t, node)
	const newOrder = "/admin/orders/new"
	c.post(newOrder, c.get(newOrder).form(newOrder, "item-0.sku", "HAT", "ship_to.name", "Buyer")).want(http.StatusBadRequest, "belongs to no product", `value="Buyer"`)
	c.post(newOrder, c.reviewed(newOrder, []string{"item-0.sku", "hat", "item-0.quantity", "6", "ship_to.name", "Buyer"})).want(http.StatusConflict, "hat has 5")
	made := c.reviewed(newOrder, []string{
		"item-0.sku", "hat", "item-0.quantity", "2", "item-0.price", "7", "item-1.sku", "cap",
		"charge-0.kind", "discount", "charge-0.amount", "0.50", "ship_to.name", "Buyer",
	}, "The total is $14.50")
	path := c.post(newOrder, made).want(http.StatusOK, "by Owner, by hand", "$14.50").path
	if again := c.post(newOrder, made).want(http.StatusOK, "made this order already").path; again != path {
		t.Errorf("the form made %s and %s", path, again)
	}

	edit := path + "/edit"
	old := c.reviewed(edit, []string{"charge-0.amount", ""}, "from $14.50 to $15.00")
	edited := c.reviewed(edit, []string{
		"item-0.quantity", "3", "item-1.quantity", "0", "charge-0.kind", "discount", "hold", "2", "hold_unit", "days",
	}, "from $14.50 to $20.50", "2 days from now")
	c.post(edit, edited).want(http.StatusOK, "The order is changed", "lines, hold")
	c.post(edit, edited).want(http.StatusOK, "done already")
	if again := c.post(edit, old).want(http.StatusConflict, "has changed since").form(edit); again.Get("item-0.quantity") != "3" {
		t.Errorf("the form came back as %v", again)
	}
	if hats, caps := node.Product("hat").Stock, node.Product("cap").Stock; hats != 2 || caps != 5 {
		t.Errorf("%d hats and %d caps are left", hats, caps)
	}

	id := strings.TrimPrefix(path, "/admin/orders/")
	number := order.Number(id)
	for _, typed := range []string{number, "#" + strings.ToLower(number), strings.NewReplacer("-", " – ", "0", "O", "1", "l").Replace(number)} {
		if got := c.get("/admin/orders?q=" + url.QueryEscape(typed)).path; got != path {
			t.Errorf("%q led to %s", typed, got)
		}
	}
	c.get("/admin/orders?q="+id[len(id)-8:]).want(http.StatusOK, number)
}

// sellToGermany gives the shop one zone, with two classes of tax.
func sellToGermany(t *testing.T, c client, shipping string) {
	t.Helper()
	const path = "/admin/settings/shipping"
	page := c.get(path + "?zone=Home")
	if page.status != http.StatusOK {
		page = c.get(path)
	}
	c.post(path, page.form(path, "name", "Home", "countries", "DE", "shipping", shipping, "tax_rates", "standard 20\nreduced 5")).want(http.StatusOK, "reduced 5%")
}

func TestAnOrderByHandHasTheShopsShippingAndTax(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 5, func(p *api.NewProduct) { p.Price = new(int64(1000)) })
	c := signedIn(t, node)
	sellToGermany(t, c, "4")
	const newOrder = "/admin/orders/new"
	typed := []string{"item-0.sku", "hat", "ship_to.name", "Buyer", "ship_to.line1", "1 Road", "ship_to.postcode", "01067", "ship_to.city", "Dresden"}
	old := c.reviewed(newOrder, typed, "The total is $16.80")
	sellToGermany(t, c, "5")
	c.post(newOrder, old).want(http.StatusConflict, "has changed since the review", `value="Dresden"`)

	path := c.post(newOrder, c.reviewed(newOrder, typed, "Tax: Home, $3.00", "The total is $18.00")).want(http.StatusOK, "The order is made").path
	node.Step("", strings.TrimPrefix(path, "/admin/orders/"), "pay", nil)
	c.get("/admin/export/payments").want(http.StatusOK, "18.00,3.00", ",DE,")
	c.get("/admin/export/to-ship").want(http.StatusOK, "1 Road,,Dresden,,01067,DE")

	abroad := slices.Concat(typed, []string{"ship_to.country", "ch"})
	c.post(newOrder, c.get(newOrder).form(newOrder, abroad...)).want(fault.NotShippable.Status(), "zones")
	c.post(newOrder, c.reviewed(newOrder, append(abroad, "with_rates", ""), "The total is $10.00")).want(http.StatusOK, "Dresden\nSwitzerland")
}

func TestAnEditKeepsTheShopsPricesAndTaxesEachClass(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 5, func(p *api.NewProduct) { p.Price = new(int64(1000)) })
	node.AddProduct("book", 5, func(p *api.NewProduct) { p.Price, p.TaxClass = new(int64(2000)), "reduced" })
	c := signedIn(t, node)
	sellToGermany(t, c, "0")
	placed, err := node.Orders.Place(t.Context(), order.Request{
		Key: "k", Customer: "ann", Lines: []order.Line{{SKU: "hat", Quantity: 1}}, WithRates: true, Contact: order.Contact{Address: order.Address{Country: "DE"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	edit := "/admin/orders/" + placed.ID + "/edit"
	c.post(edit, c.reviewed(edit, []string{"hold", "2", "hold_unit", "days"}, "The total stays $12.00")).want(http.StatusOK, "The order is changed")
	if o, err := node.Orders.Get(t.Context(), placed.ID); err != nil || o.OwnPrices {
		t.Errorf("more time to pay left %+v, %v", o, err)
	}
	c.post(edit, c.reviewed(edit, []string{"item-1.sku", "book"}, "Tax: Home, $3.00", "from $12.00 to $33.00")).want(http.StatusOK, "The order is changed", "$33.00")
}

func TestAnEditThatMakesAnOrderFreePaysIt(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	c := signedIn(t, node)
	edit := "/admin/orders/" + place(t, node, shoptest.Cart("ann", "hat")) + "/edit"
	c.post(edit, c.reviewed(edit, []string{"item-0.price", "0"}, "free, and so is paid at once")).want(http.StatusOK, "The order is changed")
	c.get("/admin").want(http.StatusOK, "Paid, to ship</span> <b>1</b>")
}

func TestAnOrderThatIsExchangedBeforeItShipsHasNothingToShip(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("42", 5)
	node.AddProduct("43", 5)
	c := signedIn(t, node)
	id := place(t, node, shoptest.Cart("ann", "42"))
	node.Step("", id, "pay", nil)
	exchange := "/admin/orders/" + id + "/exchange"
	if c.post(exchange, c.reviewed(exchange, []string{"line-0.cancel", "1", "item-0.sku", "43"})).want(http.StatusOK).has("Nothing to ship") {
		t.Error("the replacement has nothing to ship")
	}
	c.get("/admin/orders?status=paid").want(http.StatusOK, "Nothing to ship")
	c.get("/admin").want(http.StatusOK, `status=to-ship"><span>Paid, to ship</span> <b>1</b>`)
	if c.get("/admin/orders?status=to-ship").want(http.StatusOK, "ann").has(id) {
		t.Error("the exchanged order is listed to ship")
	}
	node.Step("", id, "refund", nil)
	if left := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM nothing_to_ship"); left != 0 {
		t.Errorf("%d refunded orders are still listed apart", left)
	}
}

func TestARefundWarnsOfAStandingReplacement(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 5)
	c := signedIn(t, node)
	id := place(t, node, shoptest.Cart("ann", "hat"))
	node.Step("", id, "pay", nil)
	hat, last := []order.Units{{SKU: "hat", Quantity: 1}}, id
	review, warning := "/admin/orders/review?step=refund&id="+id, " was made in exchange for units of order "+order.Number(id)
	for range 2 { // the replacement is exchanged in its turn
		replacement, err := node.Orders.Exchange(t.Context(), order.Exchange{ID: last, Version: 2, Key: "k", Actor: "Owner", Cancel: hat, For: hat})
		if err != nil {
			t.Fatal(err)
		}
		if c.get(review).want(http.StatusOK, replacement.Number()+warning).has(order.Number(last) + warning) {
			t.Error("an order that was exchanged is said to stand")
		}
		last = replacement.ID
	}
	c.reviewed("/admin/orders/"+id+"/refund", []string{"money", "amount", "amount", "1"}, order.Number(last)+warning)
	node.Step("", last, "refund", nil)
	if c.get(review).want(http.StatusOK).has(warning) {
		t.Error("a refunded replacement is said to stand")
	}
}

func TestARefundListsOnlyTheUnitsThatAreLeft(t *testing.T) {
	t.Parallel()
	node := start(t)
	for _, sku := range []string{"old-size", "new-size", "socks"} {
		node.AddProduct(sku, 5)
	}
	c := signedIn(t, node)
	id := place(t, node, shoptest.Cart("ann", "old-size", "socks"))
	node.Step("", id, "pay", nil)
	exchange, refund := "/admin/orders/"+id+"/exchange", review+"?step=refund&id="+id
	c.post(exchange, c.reviewed(exchange, []string{"line-0.cancel", "1", "item-0.sku", "new-size"})).want(http.StatusOK)
	if c.get(refund).want(http.StatusOK, "socks").has("old-size") {
		t.Error("the refund lists units that were given up")
	}
}

func TestCorrectionsOfABuyersDetailsMerge(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 5)
	c := signedIn(t, node)
	placed, err := node.Orders.Place(t.Context(), order.Request{
		Key: "k", Customer: "ann", Lines: []order.Line{{SKU: "hat", Quantity: 1}},
		Contact: order.Contact{Address: order.Address{Line1: "1 Old Road", City: "Town", Country: "DE"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	path := "/admin/orders/" + placed.ID + "/contact"
	opened := c.get(path)
	node.Step("", placed.ID, "pay", nil)
	for range 2 {
		c.post(path, opened.form(path, "ship_to.line1", "2 New Road", "ship_to.country", "at", "phone", "+49 151 12345678")).want(http.StatusOK, "are saved")
	}
	c.post(path, opened.form(path, "email", "buyer@example.com")).want(http.StatusOK, "2 New Road\nTown\nAustria", "+4915112345678", "buyer@example.com")
	asked := c.post(path, opened.form(path, "ship_to.city", "Village")).want(http.StatusConflict, "Someone edited this too", "2 New Road")
	c.post(path, asked.form(path)).want(http.StatusOK, "1 Old Road\nVillage\nGermany")
	c.post(path, c.get(path).form(path, "ship_to.country", "Austria")).want(http.StatusBadRequest, "the country must be")
	opened = c.get(path)
	node.Step("", placed.ID, "ship", nil)
	c.post(path, opened.form(path, "ship_to.name", "Late")).want(http.StatusConflict, "cannot change")
}

func TestSettlingSaysWhichPaymentsGoBackByThemselves(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	id := place(t, node, shoptest.Cart("ann", "hat"))
	node.Step("", id, "pay", `{"amount":1}`)
	signedIn(t, node).get(review+"?step=settle&id="+id).want(http.StatusOK, "goes back by itself", "Return any other")
}
