package storefront_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestOneCartMakesOneOrder(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	nodes := []*shoptest.Node{shoptest.Start(t, dsn), shoptest.Start(t, dsn)}
	nodes[0].AddProduct("LAST", 1)
	s := newShopper(t, nodes[0])
	form, otherTab := s.checkout("LAST"), s.get("/checkout").filled()

	replies := shoptest.AtOnce(12, func(i int) reply { return s.at(nodes[i%2]).submit(form) })
	for _, r := range append(replies, s.submit(otherTab)) {
		if r.want(http.StatusSeeOther).location != replies[0].location {
			t.Errorf("one click led to %s, another to %s", replies[0].location, r.location)
		}
	}
	form.Set("name", "Someone Else")
	s.submit(form).want(http.StatusUnprocessableEntity, "ordered this cart already")
	if n := countOrders(t, nodes[0]); n != 1 {
		t.Errorf("%d orders", n)
	}
	s.get("/cart").want(http.StatusOK, "Your cart is empty")
	s.get(replies[0].location).want(http.StatusOK, "holding your order", "A Shopper", "1 High Street Town", "shopper@example.com", "$1.00")
}

func TestBadCheckoutOrdersNothingAndKeepsTheForm(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 100)
	s := newShopper(t, node)
	good := s.checkout("A")
	for _, test := range []struct {
		field, value string
		status       int
		shown        string
	}{
		{"name", "  ", 400, "Name is required"},
		{"name", strings.Repeat("é", 256), 400, "Name must be at most"},
		{"name", "\xff", 400, "Name must be UTF-8"},
		{"address", "", 400, "Address is required"},
		{"email", "", 400, "Email is required"},
		{"email", "nobody", 400, "Email must be an address"},
		{"quantity", "0", 400, "Quantity must be"},
		{"quantity", "-1", 400, "Quantity must be"},
		{"quantity", "99999999999999999999", 400, "Quantity must be"},
		{"quantity", "11", 409, "at most 10 items"},
		{"sku", "B", 422, "no longer for sale"},
		{"key", "", 400, "incomplete"},
		{"address", strings.Repeat("a", 300_000), 413, "larger than"},
	} {
		form := maps.Clone(good)
		form.Set(test.field, test.value)
		r := s.submit(form).want(test.status, test.shown)
		if test.field == "email" && (!strings.Contains(r.body, `value="A Shopper"`) || r.filled().Get("key") != good.Get("key")) {
			t.Errorf("the form was lost: %s", r.body)
		}
	}
	newShopper(t, node).submit(good).want(http.StatusBadRequest, "needs cookies")
	s.header.Set("Sec-Fetch-Site", "cross-site")
	s.submit(good).want(http.StatusForbidden, "another site")
	if n := countOrders(t, node); n != 0 {
		t.Errorf("%d orders", n)
	}
}

func TestWhatChangesDuringCheckoutIsRefusedInPlainWords(t *testing.T) {
	t.Parallel()
	node := start(t)
	edit := func(sku string, change func(*catalog.Details)) {
		if _, err := node.Catalog.Update(t.Context(), sku, 0, change); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		sku    string
		change func(sku string)
		status int
		shown  string
	}{
		{"sold", func(sku string) { node.Place("", shoptest.Cart("rival", sku)) }, 409, "others were quicker"},
		{"hidden", func(sku string) { edit(sku, func(d *catalog.Details) { d.Hidden = true }) }, 422, "no longer for sale"},
		{"limited", func(sku string) { edit(sku, func(d *catalog.Details) { d.LimitPerCustomer = 1 }) }, 403, "not sold to guests"},
		{"later", func(sku string) {
			edit(sku, func(d *catalog.Details) { d.SaleStartsAt = time.Now().Add(time.Hour) })
		}, 409, "not on sale yet"},
	} {
		node.AddProduct(test.sku, 1)
		s := newShopper(t, node)
		form := s.checkout(test.sku)
		test.change(test.sku)
		s.submit(form).want(test.status, test.shown)
		s.get("/checkout").want(http.StatusSeeOther)
		s.post("/cart/set", "sku", test.sku, "quantity", "0").want(http.StatusSeeOther)
		s.get("/cart").want(http.StatusOK, "Your cart is empty")
	}
	if n := countOrders(t, node); n != 1 {
		t.Errorf("%d orders, want the rival's alone", n)
	}
}

func TestBusyCheckoutCanBeSentAgain(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 5)
	s := newShopper(t, node)
	form := s.checkout("A")

	release := holdProducts(t, node)
	again := s.submit(form).want(http.StatusServiceUnavailable, "you will not get two", "1 High Street").filled()
	release()
	if !maps.EqualFunc(again, form, slices.Equal) {
		t.Fatalf("sent %v, and the page would send %v", form, again)
	}
	testdb.Eventually(t, "the order is placed", func() bool { return s.submit(again).status == http.StatusSeeOther })
	if n := countOrders(t, node); n != 1 {
		t.Errorf("%d orders", n)
	}
}

// holdProducts locks every product until it is released.
func holdProducts(t *testing.T, node *shoptest.Node) (release func()) {
	tx, err := node.DB.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range []string{"SET SESSION wait_timeout = 600", "UPDATE product SET version = version + 1"} {
		if _, err := tx.Conn().ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	return tx.Rollback
}

func TestCartRefusesWhatCouldNotBeOrdered(t *testing.T) {
	t.Parallel()
	s := newShopper(t, start(t, demo))
	s.add("LANTERN", "4").want(http.StatusConflict, "Only 3 left")
	s.add("TEE-XL", "1").want(http.StatusConflict, "Sold out")
	s.add("WATCH", "1").want(http.StatusConflict, "Not on sale yet")
	s.add("NOTHING", "1").want(http.StatusNotFound)
	s.add("MUG", "two").want(http.StatusBadRequest, "whole number")
	s.add("SHOE-40", "1").want(http.StatusSeeOther)
	s.add("SHOE-41", "1").want(http.StatusConflict, "Limited to 1 per customer")
	s.add("MUG", "4").want(http.StatusSeeOther)
	s.add("MUG", "5").want(http.StatusSeeOther)
	s.add("FERN", "1").want(http.StatusConflict, "at most 10 items")
	s.get("/cart").want(http.StatusOK, "Cart 10", "Total $327.00")

	for _, cookie := range []string{"k", "k|", "k|0.TVVH", "k|1.!", "k|1.TVVH|1.TVVH", "k|1._w", "|1.TVVH", "k,k|1.TVVH"} {
		s.client.Jar.SetCookies(s.site(), []*http.Cookie{{Name: "shop_cart", Value: cookie}})
		s.get("/cart").want(http.StatusOK, "Your cart is empty")
	}
}

func TestCartNeverOutgrowsItsCookie(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Storefront.UnitsPerOrder = 0 })
	s := newShopper(t, node)
	for i := range 16 {
		sku := fmt.Sprintf("%0*d", stock.MaxSKU, i)
		node.AddProduct(sku, 1)
		if i < 15 {
			s.add(sku, "1").want(http.StatusSeeOther)
		} else {
			s.add(sku, "1").want(http.StatusConflict, "Your cart is full")
		}
	}
	s.get("/cart").want(http.StatusOK, "Total $15.00")

	// A full cart and a new guest in one reply.
	s.client.Jar.SetCookies(s.site(), []*http.Cookie{{Name: "shop_guest", MaxAge: -1}})
	response, err := s.client.PostForm(node.URL+"/cart/set", url.Values{"sku": {fmt.Sprintf("%0*d", stock.MaxSKU, 0)}, "quantity": {"1"}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	const nginxBuffer, signInExtras = 4096, 800 // sign-in adds a session, clears two cookies, and has a long Location
	if block, err := httputil.DumpResponse(response, false); err != nil || len(response.Cookies()) != 2 || len(block)+signInExtras > nginxBuffer {
		t.Errorf("%d bytes of headers, %v:\n%s", len(block), err, block)
	}
}

func TestAnySKUCanBeBought(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Storefront = app.StorefrontFlags{} })
	s := newShopper(t, node)
	for _, sku := range []string{"..", `a/b "c"+d&e=f;g|h`, "85123a", "85123A", "trailing ", "茶%20#?"} {
		node.AddProduct(sku, 1, named("Thing"))
		if got := s.get("/product?sku="+url.QueryEscape(sku)).want(http.StatusOK, "Only 1 left").filled().Get("sku"); got != sku {
			t.Errorf("the page of %q sells %q", sku, got)
		}
		if got := node.GetOrder(idOf(s.buy(sku))).Lines[0].SKU; got != sku {
			t.Errorf("asked for %q, got %q", sku, got)
		}
	}
}

func TestDefaultCapsOnUnpaidOrders(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	const crowded = "waiting to be paid"

	t.Run("session", func(t *testing.T) {
		s := newShopper(t, node)
		first, second := s.from("192.0.2.1").buy("MUG"), s.from("192.0.2.2").buy("MUG")
		s.from("192.0.2.3").try("MUG").want(http.StatusConflict, crowded)
		s.post(first + "/cancel").want(http.StatusSeeOther)
		s.post(second + "/pay").want(http.StatusSeeOther)
		s.buy("MUG")
		s.buy("MUG")
	})
	t.Run("address", func(t *testing.T) {
		forms, shoppers := make([]url.Values, 20), make([]*shopper, 20)
		for i := range shoppers {
			shoppers[i] = newShopper(t, node).from(fmt.Sprintf("2001:db8:0:%x::1", i+1))
			forms[i] = shoppers[i].checkout("MUG")
		}
		statuses := map[int]int{}
		for _, r := range shoptest.AtOnce(len(forms), func(i int) reply { return shoppers[i].submit(forms[i]) }) {
			statuses[r.status]++
		}
		if statuses[http.StatusSeeOther] != 5 || statuses[http.StatusConflict] != 15 {
			t.Errorf("one /56 got %v", statuses)
		}
		newShopper(t, node).from("2001:db8:0:100::1").buy("MUG")
		member := newShopper(t, node).from("2001:db8::1")
		member.signIn(otherPhone)
		member.buy("MUG")
	})
	t.Run("phone", func(t *testing.T) {
		home, work := newShopper(t, node).from("198.51.100.1"), newShopper(t, node).from("198.51.100.2")
		home.signIn(phone)
		work.signIn(phone)
		home.buy("MUG")
		home.buy("MUG")
		work.buy("MUG")
		work.try("MUG").want(http.StatusConflict, crowded)
	})
	shoptest.Audit(t, node.DB)
}

func TestForwardedAddressCountsOnlyFromATrustedProxy(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Storefront.HoldsPerAddress, c.TrustedProxy = 1, []string{"192.0.2.9"} })
	node.AddProduct("A", 10)
	newShopper(t, node).from("192.0.2.1").buy("A")
	newShopper(t, node).from("192.0.2.2").try("A").want(http.StatusConflict, "waiting to be paid")
}

func TestRealShopShowsHowToPayAndTakesNoPayment(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 10)
	s := newShopper(t, node)
	path := s.buy("A")
	s.get(path).want(http.StatusOK, "Contact Shop to pay $1.00")

	err := node.Settings.Update(t.Context(), func(s *settings.Settings) {
		s.PaymentInstructions, s.PaymentLink = "Transfer to <account> 42, noting {number}", "https://pay.example/?order={id}&sum={total}&note={number}"
	})
	if err != nil {
		t.Fatal(err)
	}
	number := order.Number(idOf(path))
	body := s.get(path).want(http.StatusOK, "Transfer to <account> 42, noting "+number).body
	if !strings.Contains(body, `href="https://pay.example/?order=`+idOf(path)+`&amp;sum=1.00&amp;note=`+number+`"`) || strings.Contains(body, path+"/pay") || strings.Contains(body, "/inbox") {
		t.Errorf("the page is %s", body)
	}
	s.post(path + "/pay").want(http.StatusNotFound)
	s.get("/inbox").want(http.StatusNotFound)
	s.get("/sign-in").want(http.StatusNotImplemented, "cannot send texts")
	s.get(path).want(http.StatusOK, "Awaiting payment")

	node.Step("", idOf(path), "pay", nil)
	s.post(path+"/cancel").want(http.StatusConflict, "no longer possible", "Thank you")
}

func TestNoStorefront(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.NoStorefront = true })
	node.AddProduct("A", 1)
	s := newShopper(t, node)
	s.get("/").want(http.StatusNotFound)
	s.add("A", "1").want(http.StatusNotFound)
}
