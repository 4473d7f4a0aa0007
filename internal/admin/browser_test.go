package admin_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"shop/internal/admin"
	"shop/internal/api"
	"shop/internal/app"
	"shop/internal/browsertest"
	"shop/internal/order"
	"shop/internal/outbox"
	"shop/internal/settings"
	"shop/internal/shoptest"
	"shop/internal/testdb"
)

const markup = `"></title></textarea><i id=planted>`

// plantMarkup puts markup in all that a shopper, a file or a program can name, and gives an order and an upload.
func plantMarkup(t *testing.T, node *shoptest.Node) (orderID, upload string) {
	t.Helper()
	for _, sku := range []string{markup, "sibling"} {
		node.AddProduct(sku, 3, func(p *api.NewProduct) { p.Name, p.Variant, p.Group, p.Description = markup, markup, markup, markup })
	}
	cart := shoptest.Cart(markup, markup)
	cart.ShipTo, cart.Reference = api.ShipTo{Name: markup, Address: markup}, markup
	orderID = place(t, node, cart)
	for _, reference := range []string{markup, "second"} {
		node.Step("", orderID, "pay", map[string]string{"reference": reference})
	}
	_, err := node.Tokens.Create(t.Context(), markup, "orders")
	if err := errors.Join(err, node.Settings.Update(t.Context(), func(s *settings.Settings) { s.Name, s.PaymentInstructions = markup, markup })); err != nil {
		t.Fatal(err)
	}
	addFailedMessage(t, node, markup)
	cell := `"` + strings.ReplaceAll(markup, `"`, `""`) + `"`
	return orderID, signedIn(t, node).upload("sku,name,price\n" + cell + "," + cell + ",9.00\n")
}

func addFailedMessage(t *testing.T, node *shoptest.Node, problem string) {
	t.Helper()
	testdb.Exec(t, node.DB, `INSERT INTO outbox (id, channel, kind, recipient, body, state, problem, created_at, due_at, life)
		VALUES (?, 'notice', 'order.paid', '+14155550100', 'Paid', 'failed', ?, NOW(6), NOW(6), 0)`, outbox.NewID(), problem)
}

// Together with the merchant's day, this puts every page before axe-core.
func TestMarkupIsTextOnEveryPage(t *testing.T) {
	t.Parallel()
	node := start(t)
	id, upload := plantMarkup(t, node)
	b, quoted := signedInBrowser(t, node, markup), url.QueryEscape(markup)
	inspect := func(name string, withAxe bool) {
		// Two pages have the shop's name alone, which stands outside main.
		if b.Count("#planted") > 0 || !strings.Contains(b.Text("main"), markup[1:]) && name != "settings" && name != "refused" {
			t.Errorf("%s does not show the markup as text:\n%s", name, b.Text("main"))
		}
		if withAxe {
			b.Check("admin-markup-" + name)
		}
	}
	b.Phone()
	for _, page := range []struct {
		name, path string
		withAxe    bool
	}{
		{"dashboard", "/admin", true},
		{"order", "/admin/orders/" + id, true},
		{"messages", "/admin/messages", true},
		{"access", "/admin/access", true},
		{"problem", "/admin/product?sku=" + url.QueryEscape(markup[1:]), true},
		{"orders", "/admin/orders?q=" + quoted, false},
		{"review", "/admin/orders/review?step=ship&id=" + id, false},
		{"left-out", "/admin/orders/review?step=cancel&id=" + id, false},
		{"product", "/admin/product?sku=" + quoted, false},
		{"preview", upload, false},
		{"settings", "/admin/settings", false},
		{"products", "/admin/products?q=" + quoted, false},
	} {
		b.Open(page.path)
		inspect(page.name, page.withAxe)
	}
	b.Click("#tick-all")
	b.Press("Schedule a drop")
	inspect("drop", false)

	b.Open("/admin/products/new")
	for field, value := range map[string]string{"#sku": "new", "#name": markup, "#price": markup[1:]} {
		b.Fill(field, value)
	}
	b.Press("Add the product")
	inspect("new-product", true)

	b.Open("/admin/orders/review?step=ship&id=" + id)
	node.Step("", id, "refund", nil)
	b.Press("Confirm")
	inspect("refused", true)
}

func TestASearchGoesOnByItself(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedOrders(t, node, 3*order.SearchWindow)
	testdb.Exec(t, node.DB, "UPDATE orders SET ship_name = 'Needle' WHERE customer IN ('c1', 'c7000')")
	b := signedInBrowser(t, node, "Owner")
	b.Open("/admin/orders?q=needle")
	b.WaitFor(`document.querySelectorAll("#rows tr").length == 2 && !document.querySelector("#pager").children.length`)
	b.Open("/admin/orders?q=nobody")
	b.See("No order matches")

	b.DisableScript()
	b.Open("/admin/orders?q=needle")
	b.Press("Keep searching")
	b.See("Needle")
}

func TestSigningInWithoutScripts(t *testing.T) {
	t.Parallel()
	node := start(t)
	b, link := browsertest.New(t, node.URL), node.URL+admin.LinkPath(newSecret(t, node))
	b.DisableScript()
	b.Open(link)
	b.Fill("#link", link)
	b.Fill("#name", "Owner")
	b.DoubleClick("#sign-in button")
	b.See("Set up your first sale")
}

func TestDashboardRetriesAMessageAndNamesTheCap(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Demo, c.Messaging.SMSCodesPerDay = true, 1 })
	addFailedMessage(t, node, "the provider was down")
	node.Do(shoptest.Call{Method: http.MethodPost, Path: "/sms/codes", Body: map[string]string{"phone": "+14155550101"}})
	c, retry := signedIn(t, node), "/admin/messages/retry"
	form := c.get("/admin").want(http.StatusOK, "the provider was down", "No shopper can sign in until midnight").form(retry)
	for range 2 {
		if page := c.post(retry, form).want(http.StatusOK, "Sending again"); page.path != "/admin" || page.has("the provider was down") {
			t.Errorf("after a retry, %s shows:\n%s", page.path, page.text())
		}
	}
	testdb.Eventually(t, "the text to be sent", func() bool {
		return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM outbox WHERE kind = 'order.paid' AND state = 'sent'") == 1
	})
	c.get("/admin/messages").want(http.StatusOK, "1 of 1")
}
