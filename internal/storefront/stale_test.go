package storefront_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func wantOrders(t *testing.T, node *shoptest.Node, want int) {
	t.Helper()
	if got := countOrders(t, node); got != want {
		t.Fatalf("%d orders, want %d", got, want)
	}
}

func (r reply) leadsTo(path string) {
	r.t.Helper()
	if r.want(http.StatusSeeOther).location != path {
		r.t.Fatalf("led to %s, want %s", r.location, path)
	}
}

func TestANewTotalMustBeConfirmed(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 5)
	s := newShopper(t, node)
	form := s.checkout("A")
	testdb.Exec(t, node.DB, "UPDATE product SET price = 250, version = version + 1")
	again := s.submit(form).want(http.StatusConflict, "A price has changed", "Total $2.50", "1 High Street").filled()
	wantOrders(t, node, 0)
	s.get(s.submit(again).want(http.StatusSeeOther).location).want(http.StatusOK, "Total $2.50")
}

func TestOnlyWhatWasNotOrderedStaysInTheCart(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	s := newShopper(t, node)
	first := s.checkout("MUG")
	s.add("FERN", "1")
	s.add("MUG", "2")
	second := s.get("/checkout").filled()
	for range 2 {
		s.submit(first).want(http.StatusSeeOther)
		s.get("/cart").want(http.StatusOK, "Cart 3", "Potted Fern")
	}
	onPurpose := s.submit(second).want(http.StatusUnprocessableEntity, "ordered this cart already").filled()
	wantOrders(t, node, 1)
	s.submit(onPurpose).want(http.StatusSeeOther)
	s.get("/cart").want(http.StatusOK, "Your cart is empty")
}

func TestSigningInOrOutRepeatsNoOrder(t *testing.T) {
	t.Parallel()
	node := start(t, demo, func(c *app.Config) { c.Storefront = app.StorefrontFlags{} })
	s := newShopper(t, node)
	form := s.checkout("MUG")
	path := s.twin().submit(form).location // the reply is lost
	s.signIn(phone, "guest_orders", "mine")
	s.submit(form).leadsTo(path)
	s.get("/cart").want(http.StatusOK, "Your cart is empty")

	form = s.checkout("MUG")
	s.twin().submit(form).want(http.StatusSeeOther)
	s.post("/sign-out")
	s.submit(form).want(http.StatusConflict, "nothing more was ordered", "Your cart is empty")
	wantOrders(t, node, 2)

	form = s.checkout("MUG")
	s.signIn(otherPhone)
	confirmed := s.submit(form).want(http.StatusConflict, "signed in or out", "1 High Street").filled()
	wantOrders(t, node, 2)
	path = s.submit(confirmed).want(http.StatusSeeOther).location
	s.submit(form).leadsTo(path)
	wantOrders(t, node, 3)

	form = s.checkout("MUG")
	s.post("/sign-out")
	s.buy("MUG")
	s.signIn(otherPhone)
	s.submit(form).want(http.StatusConflict, "nothing more was ordered")
	wantOrders(t, node, 4)
}

func TestALostReplyLeadsToTheOrder(t *testing.T) {
	t.Parallel()
	node := start(t)
	for _, page := range []string{"cart", "checkout"} {
		node.AddProduct(page, 1)
		s := newShopper(t, node)
		form := s.checkout(page)
		path := s.twin().submit(form).location
		s.get("/" + page).leadsTo(path)
		s.get("/cart").want(http.StatusOK, "Your cart is empty")
	}
}

func TestALimitedLineIsMarkedWhenNobodyCanSignIn(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 5, named("Rare Thing"))
	testdb.Exec(t, node.DB, "UPDATE product SET limit_per_customer = 1")
	s := newShopper(t, node)
	s.add("A", "1")
	s.get("/checkout").leadsTo("/cart")
	s.get("/cart").want(http.StatusOK, "Rare Thing $1.00 each This needs a sign-in")
}

func TestCheckoutRemembersTheAddressForOneCartAndPerson(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	s := newShopper(t, node)
	leave := func(path string) { s.send(http.MethodPost, path, s.checkout("MUG")).want(http.StatusSeeOther) }
	forgotten := func() {
		t.Helper()
		s.add("MUG", "1")
		if strings.Contains(s.get("/checkout").want(http.StatusOK).body, "High Street") {
			t.Fatal("the address is still there")
		}
	}
	leave("/checkout/cart")
	s.add("FERN", "1")
	s.get("/checkout").want(http.StatusOK, "1 High Street")
	leave("/checkout/sign-in")
	s.signIn(phone)
	s.get("/checkout").want(http.StatusOK, "1 High Street")
	s.signIn(otherPhone)
	forgotten()
	leave("/checkout/cart")
	s.post("/sign-out")
	forgotten()
	leave("/checkout/cart")
	s.buy("MUG")
	forgotten()
}

func TestALineOverTheLimitIsMendedAtCheckout(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	testdb.Exec(t, node.DB, "UPDATE product SET limit_per_customer = 3, version = version + 1 WHERE sku = 'MUG'")
	s := newShopper(t, node)
	s.signIn(phone)
	s.buy("MUG")
	s.add("MUG", "3")
	form := s.submit(s.get("/checkout").filled()).want(http.StatusConflict, "Enamel Mug is over the limit", "Change to 2").filled()
	form = s.send(http.MethodPost, "/checkout/mend?sku=MUG&quantity=2", form).want(http.StatusOK, "Quantity 2", "1 High Street").filled()
	s.submit(form).want(http.StatusSeeOther)
}

func TestAnIPv6SiteIsTenVisitors(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Storefront.HoldsPerAddress = 1 })
	node.AddProduct("A", 20)
	for i := range 12 {
		newShopper(t, node).from(fmt.Sprintf("2001:db8:0:%x00::1", i)).try("A")
	}
	wantOrders(t, node, 10)
}

func TestNobodyOrdersWithoutEnd(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Storefront.HoldsPerAddress = 1 })
	node.AddProduct("A", 100)
	for range 12 {
		s := newShopper(t, node)
		s.post(s.buy("A") + "/cancel").want(http.StatusSeeOther)
	}
	newShopper(t, node).try("A").want(http.StatusTooManyRequests, "in the last hour")
	newShopper(t, node).from("192.0.2.1").buy("A")
}

func TestAVisitorTakesNoMoreForFreeThanTheyCouldHold(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Storefront.HoldsPerAddress = 1 })
	node.AddProduct("FREE", 100, func(p *api.NewProduct) { p.Price = new(int64(0)) })
	node.AddProduct("A", 100)
	s := newShopper(t, node)
	form := s.checkout("FREE")
	path := s.submit(form).want(http.StatusSeeOther).location
	s.get(path).want(http.StatusOK, "Thank you", "There is nothing to pay")
	s.submit(form).leadsTo(path)
	newShopper(t, node).try("FREE").want(http.StatusTooManyRequests, "in the last hour")
	newShopper(t, node).buy("A")
	newShopper(t, node).from("192.0.2.1").buy("FREE")
}

func TestACheckoutWithoutItsTotalIsShownAgain(t *testing.T) {
	t.Parallel()
	s := newShopper(t, start(t, demo))
	old := s.checkout("MUG")
	old.Del("total")
	again := s.submit(old).want(http.StatusConflict, "Check the total", "1 High Street")
	path := s.submit(again.filled()).want(http.StatusSeeOther).location
	s.submit(old).leadsTo(path)
}

func TestAPageThatFailsOffersToTryAgain(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("A", 5)
	s := newShopper(t, node)
	s.buy("A")
	testdb.Exec(t, node.DB, "RENAME TABLE orders TO gone")
	failed := s.get("/orders?a=b")
	testdb.Exec(t, node.DB, "RENAME TABLE gone TO orders")
	if !strings.Contains(failed.want(http.StatusInternalServerError, "Please try again later").body, `href="?a=b">Try again`) {
		t.Errorf("no link to the same page: %s", failed.body)
	}
	if strings.Contains(s.get("/no/page").want(http.StatusNotFound).body, "Try again") {
		t.Error("a page that does not exist offers to try again")
	}
}
