package admin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const review = "/admin/orders/review"

// step takes a step as the pages do: it opens the review, and confirms it.
func (c client) step(step string, ids []string, changes ...string) reply {
	c.t.Helper()
	return c.post(review, c.get(review+"?"+url.Values{"step": {step}, "id": ids}.Encode()).form(review, changes...))
}

func TestStepsOnSeveralOrders(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	c := signedIn(t, node)
	var ids []string
	for i := range 5 {
		ids = append(ids, place(t, node, shoptest.Cart(fmt.Sprint(i), "hat")))
	}
	c.step("cancel", ids[:1]).want(http.StatusOK, "1 order cancelled")
	c.step("pay", ids).want(http.StatusOK, "4 orders marked paid")
	if o := node.GetOrder(ids[0]); o.NeedsRefund {
		t.Error("ticking all took a payment for the cancelled order")
	}

	shipping := c.get(review+"?"+url.Values{"step": {"ship"}, "id": ids}.Encode()).want(http.StatusOK, "Left out").form(review)
	c.step("refund", ids[1:2]).want(http.StatusOK)
	c.post(review, shipping).want(http.StatusConflict, "3 orders marked shipped", "is now refunded", ids[1])
	c.post(review, shipping).want(http.StatusConflict, "0 orders marked shipped", "is now shipped")
	c.step("refund", ids[2:3]).want(http.StatusOK)
	c.step("refund", ids[3:4], "restock", "on").want(http.StatusOK)
	c.get("/admin/orders/"+ids[3]).want(http.StatusOK, "Paid</strong> by Owner", "Shipped</strong> by Owner", "Refunded</strong> by Owner")
	if p := node.Product("hat"); p.Stock != 8 || p.Committed != 0 {
		t.Errorf("got %+v, want 8 in stock", p)
	}
	c.get(review+"?step=ship").want(http.StatusBadRequest, "Choose from 1 to")
	shoptest.Audit(t, node.DB)
}

func TestMoneyToReturnIsOnTheDashboardUntilItIsReturned(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	c := signedIn(t, node)
	late, twice := place(t, node, shoptest.Cart("late", "hat")), place(t, node, shoptest.Cart("twice", "hat"))
	pay := func(id, reference string) reply {
		return c.post("/admin/orders/"+id, url.Values{"step": {"pay"}, "reference": {reference}})
	}
	node.Step("", late, "cancel", nil)
	pay(late, "").want(http.StatusConflict, "return the money, then mark the order refunded")
	pay(twice, "one")
	pay(twice, "two")
	c.get("/admin").want(http.StatusOK, "Needs a refund", "Paid twice", "Need a refund</span> <b>2</b>")
	if got, _ := c.list("/admin/orders?status=refund-due"); !slices.Equal(got, []string{twice, late}) {
		t.Errorf("listed %v", got)
	}

	c.step("refund", []string{late}).want(http.StatusOK)
	c.step("settle", []string{twice}).want(http.StatusOK)
	c.get("/admin").want(http.StatusOK, "Need a refund</span> <b>0</b>", "Paid, to ship</span> <b>1</b>")
}

func TestSearchingOrders(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedOrders(t, node, 2*order.SearchWindow)
	node.AddProduct("hat", 10)
	cart := shoptest.Cart("member_7", "hat")
	cart.ShipTo.Name, cart.Email, cart.Phone, cart.Reference = "Zoë Example", "z@example.com", "+4915112345678", "INV-2031"
	id := place(t, node, cart)
	var edges []string
	for _, n := range []int{order.SearchWindow + 1, order.SearchWindow, 1, 0} {
		edges = append(edges, fmt.Sprintf("%024d", n))
		testdb.Exec(t, node.DB, "UPDATE orders SET ship_name = 'Edge' WHERE id = ?", edges[len(edges)-1])
	}
	c := signedIn(t, node)
	for search, want := range map[string][]string{
		"zoe ex": {id}, "Z@EXAMPLE": {id}, "0151 1234-5678": {id}, "inv-2031": {id}, strings.ToLower(id[16:]): {id}, "_": {id}, "%": nil, "edge": edges,
	} {
		if got, requests := c.list("/admin/orders?q=" + url.QueryEscape(search)); !slices.Equal(got, want) || requests != 3 {
			t.Errorf("%q finds %v in %d requests, want %v in 3", search, got, requests, want)
		}
	}
	if got, _ := c.list("/admin/orders?q=edge&status=pending"); len(got) > 0 {
		t.Errorf("a search among pending orders finds %v", got)
	}
	if got, _ := c.list("/admin/orders?q=buyer+27"); len(got) != 111 {
		t.Errorf("the pages of 111 matches hold %d", len(got))
	}
	for search, want := range map[string]string{strings.ToLower(id): "/admin/orders/" + id, "c2": "/admin/orders?customer=c2"} {
		if got := c.get("/admin/orders?q=" + search).want(http.StatusOK).path; got != want {
			t.Errorf("%q leads to %s, want %s", search, got, want)
		}
	}
}

func TestRateCountsEachSecondAndSpreadsARush(t *testing.T) {
	t.Parallel()
	at := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	node := start(t)
	seedOrdersAt(t, node, at.Add(-3*time.Second), 0, 22_000)
	seedOrdersAt(t, node, at.Add(-5*time.Second), 22_000, 7)
	seedOrdersAt(t, node, at.Add(-61*time.Second), 22_007, 3)
	seedOrdersAt(t, node, at, 22_010, 1)
	rate := order.Rate{Orders: node.Orders}
	expect := func(now time.Time, start []int64, length int) {
		t.Helper()
		want := slices.Concat(start, make([]int64, length-len(start)))
		if got, err := rate.Read(t.Context(), now); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	}
	expect(at, []int64{0, 0, 22_000}, 3)
	expect(at, []int64{0, 0, 22_000, 0, 7}, order.RateSeconds)
	seedOrdersAt(t, node, at.Add(-time.Second), 22_011, 2) // a batch that was slow to commit
	expect(at.Add(time.Second), []int64{1, 2, 0, 22_000, 0, 7}, order.RateSeconds)
}

func TestSettings(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Hold = time.Hour })
	node.AddProduct("hat", 1, func(p *api.NewProduct) { p.Price = new(int64(1950)) })
	c, path := signedIn(t, node), "/admin/settings"
	save := func(changes ...string) reply {
		return c.post(path, c.get(path).want(http.StatusOK, "--hold 1h").form(path, append([]string{"hold", "15", "hold_unit", "minutes"}, changes...)...))
	}
	save("hold", "8", "hold_unit", "days").want(http.StatusBadRequest, "to 7 days")
	save("payment_link", "javascript:pay()").want(http.StatusBadRequest, "https://")
	save("currency", "JPY").want(http.StatusBadRequest, "$19.50 would become ¥1,950", `name="same_prices"`)
	save("currency", "eur", "same_prices", "on").want(http.StatusOK)

	place(t, node, shoptest.Cart("buyer", "hat"))
	save("currency", "GBP", "same_prices", "on").want(http.StatusBadRequest, "there are orders in EUR")
	save("name", "Hats").want(http.StatusOK)
	if s := node.Settings.Get(); s.Currency != "EUR" || s.Name != "Hats" {
		t.Errorf("got %+v", s)
	}
	c.post(path+"/zone", url.Values{"time_zone": {"Mars/Base"}}).want(http.StatusBadRequest)
	c.post(path+"/zone", url.Values{"time_zone": {"Asia/Tokyo"}}).want(http.StatusOK, ">Asia/Tokyo</a>")
}

func TestBadAddressesGetAnAnswer(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	c := signedIn(t, node)
	for _, path := range []string{
		"/orders?q=", "/orders?status=", "/orders?cursor=", "/orders?customer=", "/orders/", "/orders/review?step=pay&id=", "/products?q=", "/products?filter=",
		"/products?cursor=", "/product?sku=", "/product?sku=hat&cursor=", "/files/", "/export/", "/messages?cursor=",
	} {
		for _, bad := range []string{"%ff", "%00", strings.Repeat("x", 5000)} {
			if page := c.get("/admin" + path + bad); page.status != http.StatusBadRequest && page.status != http.StatusNotFound {
				t.Errorf("%s%.9s: status %d", path, bad, page.status)
			}
		}
	}
}
