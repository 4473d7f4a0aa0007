package storefront_test

import (
	"net/http"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// check looks at the open page on a phone and on a desktop.
func check(b *browsertest.Browser, name string) {
	b.Phone()
	b.Check("storefront-" + name + "-phone")
	b.Desktop()
	b.Check("storefront-" + name)
}

func fillIn(b *browsertest.Browser, name string) {
	b.Fill("#name", name)
	b.Fill("#address", "1 High Street\nTown AB1 2CD\nUnited Kingdom")
	b.Fill("#email", "shopper@example.com")
}

func TestBrowserGuestBuysOnAPhoneWithoutJavaScript(t *testing.T) {
	node := start(t, demo)
	b := browsertest.New(t, node.URL)
	b.Phone()
	b.DisableScript()

	b.Open("/")
	b.Fill("[name=q]", "tee")
	b.Press("Search")
	b.Press("Sundown Tee")
	b.Press("M")
	b.Fill("#quantity", "2")
	b.Press("Add to cart")
	b.Press("More")
	b.See("$96.00")
	b.Press("Check out")
	fillIn(b, "A Shopper")
	b.DoubleClick("#place")
	b.See("Time left to pay")
	b.See("14 minutes")
	b.Check("storefront-order-no-script")
	if orders, left := countOrders(t, node), node.Product("TEE-M").Stock; orders != 1 || left != 41 {
		t.Errorf("%d orders left %d", orders, left)
	}

	b.Click(".cancel summary")
	b.Press("Yes, cancel it")
	b.See("Your order was cancelled")
	if left := node.Product("TEE-M").Stock; left != 44 {
		t.Errorf("the cancel left %d", left)
	}
}

func TestBrowserSignsInAndBuysALimitedProductOnce(t *testing.T) {
	node := start(t, demo)
	b := browsertest.New(t, node.URL)

	b.Open("/")
	check(b, "catalogue")
	b.Press("Enamel Mug")
	b.Press("Add to cart")
	b.Press("Keep shopping")
	b.Follow(".feature .button")
	b.Press("EU 42")
	check(b, "product")
	b.Press("Add to cart")
	check(b, "cart")
	b.Press("Check out")
	check(b, "sign-in")
	b.Fill("#phone", "+44 7700 900123")
	b.Press("Text me a code")
	check(b, "code")
	codePage := b.Path()
	b.Open("/inbox")
	secret := code.FindStringSubmatch(b.Text(".bubble"))[1]
	b.Open(codePage)
	b.Fill("#code", secret)
	b.DoubleClick("form[data-once] button")

	fillIn(b, "A Shopper")
	check(b, "checkout")
	b.Follow("#place")
	check(b, "order")
	first := b.Path()

	b.Open("/product?sku=SHOE-43")
	b.Press("Add to cart")
	b.Press("Check out")
	fillIn(b, "A Shopper")
	if status := b.Follow("#place"); status != http.StatusConflict {
		t.Errorf("a second pair got %d", status)
	}
	b.See("over the limit per customer")
	check(b, "refused")

	b.Press("Orders")
	check(b, "orders")
	b.Follow(".history a")
	b.Press("Pay $183.00")
	b.See("Thank you for your order")
	check(b, "paid")
	b.Press("Inbox")
	b.See(order.Number(idOf(first)))
	check(b, "inbox")
	shoptest.Audit(t, node.DB)
}

func TestBrowserPagesStayCurrent(t *testing.T) {
	node := start(t, demo)
	b := browsertest.New(t, node.URL)

	b.Open("/product?sku=LANTERN")
	b.Fill("#quantity", "2")
	node.Place("", shoptest.Cart("rival", "LANTERN"))
	b.See("Only 2 left")
	b.Press("Add to cart") // the typed quantity has outlived the update
	b.See("$112.00")
	b.Press("Check out")
	fillIn(b, "A Shopper")
	b.Follow("#place")
	b.WaitFor(`/^\d\d:\d\d$/.test(document.querySelector("[role=timer]").textContent)`)
	shown := b.Text("[role=timer]")
	b.WaitFor(`document.querySelector("[role=timer]").textContent < "` + shown + `"`)
	testdb.Exec(t, node.DB, "UPDATE orders SET expires_at = NOW(6)")
	b.See("The hold has ended")
	check(b, "expired")
	expired := b.Path()
	b.Press("Order again")
	b.See("$112.00")
	b.Open(expired)
	node.Step("", idOf(expired), "pay", nil)
	b.See("Thank you for your order")

	b.Open("/product?sku=WATCH")
	b.See("Not on sale yet")
	check(b, "countdown")
	testdb.Exec(t, node.DB, "UPDATE product SET sale_starts_at = NOW(6) + INTERVAL 3 SECOND WHERE sku = 'WATCH'")
	b.Press("Add to cart")
	b.See("Your cart")
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	const markup = `"><b id=x>bold</b><script>alert(1)</script>`
	node := start(t)
	b := browsertest.New(t, node.URL)
	b.Open("/")
	b.Check("storefront-empty")

	odd := catalog.Details{Name: markup, Variant: markup, Group: markup, Description: markup, Price: 123456}
	shelve(t, node, odd, odd)
	err := node.Settings.Update(t.Context(), func(s *settings.Settings) {
		s.Name, s.PaymentInstructions, s.PaymentLink = markup, markup, "https://pay.example/{id}"
	})
	if err != nil {
		t.Fatal(err)
	}
	b.Phone()
	asText := func(name string) {
		t.Helper()
		b.WaitFor("document.querySelector('main').innerText.includes(`" + markup + "`)")
		if b.Count("#x, body script") != 0 {
			t.Errorf("%s has markup from a name", name)
		}
		b.Check("storefront-markup-" + name)
	}
	b.Fill("[name=q]", markup)
	b.Press("Search")
	asText("search")
	b.Follow(".tile a")
	asText("product")
	b.Press("Add to cart")
	asText("cart")
	b.Press("Check out")
	fillIn(b, markup)
	asText("checkout")
	b.Follow("#place")
	asText("order")
	b.Press("Orders")
	asText("orders")

	for name, path := range map[string]string{"empty-cart": "/cart", "not-found": "/gone", "no-match": "/?q=nothing"} {
		b.Open(path)
		b.Check("storefront-" + name)
	}
}

func TestBrowserPagesFollowWhatEndsOrStarts(t *testing.T) {
	node := start(t, demo)
	b := browsertest.New(t, node.URL)
	change := func(statement string) { testdb.Exec(t, node.DB, statement) }
	b.Phone()

	b.Open("/product?sku=FERN")
	change("UPDATE product SET hidden = TRUE WHERE sku = 'FERN'")
	b.See("does not sell this product")

	b.Open("/product?sku=LANTERN")
	b.Fill("#quantity", "4")
	b.Press("Add to cart")
	b.WaitFor(`(box => box.top >= 0 && box.bottom <= innerHeight)(document.querySelector("#problem").getBoundingClientRect())`)
	b.Fill("#quantity", "3")
	b.Press("Add to cart")
	node.Place("", shoptest.Cart("rival", "LANTERN"))
	change("UPDATE product SET sale_starts_at = NOW(6) + INTERVAL 1 HOUR WHERE sku = 'LANTERN'")
	b.Open("/cart")
	b.See("Not on sale yet")
	change("UPDATE product SET sale_starts_at = NOW(6) WHERE sku = 'LANTERN'")
	b.See("Only 2 left")
	check(b, "short")
	b.Press("Change to 2")
	b.Press("Check out")
	fillIn(b, "A Shopper")
	b.Press("Change")
	b.Press("Check out")
	b.Follow("#place") // with the address that was typed before
	b.See("1 High Street")
	b.Press("Orders")
	b.Click(".cancel summary")
	check(b, "forget")

	b.Open("/sign-in")
	b.Fill("#phone", phone)
	b.Press("Text me a code")
	check(b, "whose-orders")
	b.Open("/inbox?phone=" + phone)
	secret := code.FindStringSubmatch(b.Text(".bubble"))[1]
	change("UPDATE sms_inbox SET message_id = 'msg_1', body = 'Another text'")
	b.See("Another text")
	b.Open("/sign-in/code")
	b.Fill("#code", secret)
	b.Click("#mine")
	b.Follow("form[data-once] button")
	b.Follow(".history a")
	change("DELETE FROM session")
	b.See("no such order here")

	change("UPDATE product SET hidden = TRUE WHERE limit_per_customer > 0 AND sku <> 'WATCH'")
	b.Open("/")
	b.See("On sale in")
	change("UPDATE product SET sale_starts_at = NOW(6), limit_per_customer = 1 WHERE sku = 'WATCH'")
	b.See("Shop the drop")
}

func TestBrowserKeepsTheAddressWhenALinkLeavesCheckout(t *testing.T) {
	b := browsertest.New(t, start(t, demo).URL)
	b.Phone()
	b.Open("/product?sku=MUG")
	b.Press("Add to cart")
	b.Press("Check out")
	fillIn(b, "A Shopper")
	b.Follow(`header a[href="/cart"]`)
	testdb.Eventually(t, "checkout has the name", func() bool {
		b.Open("/checkout")
		return browsertest.Eval[string](b, `document.querySelector("#name").value`) == "A Shopper"
	})
	b.Check("storefront-checkout-kept")
}
