package admin_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const (
	hatPage    = "/admin/product?sku=hat"
	hatReceive = "/admin/product/receive?sku=hat"
	hatCount   = "/admin/product/count?sku=hat"
)

func product(t *testing.T, node *shoptest.Node, sku string) catalog.Product {
	t.Helper()
	p, err := node.Catalog.Get(t.Context(), sku)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSavingAFormKeepsASaleMadeSinceItWasOpened(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 2)
	c := signedIn(t, node)
	form := c.get(hatPage).form(hatPage, "name", "Top hat", "price", "12,50")
	place(t, node, shoptest.Cart("buyer", "hat"))
	for range 2 {
		c.post(hatPage, form).want(http.StatusOK, "The product is saved")
	}
	if p := product(t, node, "hat"); p.Stock != 1 || p.Committed != 1 || p.Name != "Top hat" || p.Price != 1250 || p.Revision != 2 {
		t.Errorf("got %+v", p)
	}
}

func TestAnotherEditMakesTheFormStaleAndLosesNothing(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 2)
	c := signedIn(t, node)
	opened := c.get(hatPage)
	c.post(hatPage, opened.form(hatPage, "name", "Theirs")).want(http.StatusOK)
	stale := c.post(hatPage, opened.form(hatPage, "name", "Mine")).want(http.StatusConflict, "Someone edited")
	if name := product(t, node, "hat").Name; name != "Theirs" {
		t.Fatalf("the stale form wrote %q", name)
	}
	c.post(hatPage, stale.form(hatPage)).want(http.StatusOK, "<h1>Mine</h1>")
}

func TestAnUntouchedFormChangesNothing(t *testing.T) {
	t.Parallel()
	node := start(t)
	c := signedIn(t, node)
	for _, sku := range []string{"..", `a/b +"c"&d=#%`, "é "} {
		was, err := node.Catalog.Create(t.Context(), catalog.Product{SKU: sku, Details: catalog.Details{
			Name: "Hat ", Variant: " M", Group: "hats " + sku, Position: 1200, Price: 123456, Description: "\none\r\ntwo\n", Hidden: true,
			Rules: catalog.Rules{LimitPerCustomer: 2, SaleStartsAt: time.Date(2030, 10, 27, 0, 30, 15, 0, time.UTC)}, // an hour that Berlin has twice
		}}, "")
		if err != nil {
			t.Fatal(err)
		}
		path := "/admin/product?sku=" + url.QueryEscape(sku)
		c.post(path, c.get(path).want(http.StatusOK, "They could not sign in").form("/admin/product?")).want(http.StatusOK, "saved")
		if now := product(t, node, sku); now != was {
			t.Errorf("%+v became %+v", was, now)
		}
	}
}

func TestStartTimes(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	c := signedIn(t, node)
	for _, tc := range []struct{ zone, typed, want string }{
		{"Europe/Berlin", "2030-01-15T18:00", "2030-01-15T17:00:00Z"},
		{"Europe/Berlin", "2030-07-15T18:00", "2030-07-15T16:00:00Z"},
		{"Europe/Berlin", "2030-10-27T03:00", "2030-10-27T02:00:00Z"},
		{"America/New_York", "2030-07-15T22:00", "2030-07-16T02:00:00Z"},
		{"Europe/Berlin", "", "0001-01-01T00:00:00Z"},
		{"Europe/Berlin", "2030-03-31T02:30", "skip"},
		{"Europe/Berlin", "2030-10-27T02:30", "comes twice"},
		{"America/New_York", "2030-11-03T01:00", "comes twice"},
		{"Australia/Lord_Howe", "2030-04-07T01:45", "comes twice"},
		{"UTC", "0001-01-01T00:00", "must be a date"},
		{"Europe/Berlin", "tomorrow", "must be a date"},
	} {
		page := c.post(hatPage, c.get(hatPage).form(hatPage, "time_zone", tc.zone, "sale_starts_at", tc.typed, "confirmed", "on"))
		if !strings.HasSuffix(tc.want, "Z") {
			page.want(http.StatusBadRequest, tc.want, `value="`+tc.typed)
		} else if got := product(t, node, "hat").SaleStartsAt.Format(time.RFC3339); got != tc.want {
			t.Errorf("%s in %s is %s, want %s", tc.typed, tc.zone, got, tc.want)
		}
	}
}

func TestAddingAProduct(t *testing.T) {
	t.Parallel()
	node := start(t)
	c, path := signedIn(t, node), "/admin/products/new"
	filled := func(changes ...string) url.Values {
		return c.get(path).form(path, append([]string{"sku", "hat", "name", "Top hat", "price", "$1,200.50", "stock", "7"}, changes...)...)
	}
	for field, bad := range map[string]string{"sku": "", "name": "\xff", "price": "1,200", "stock": "-1", "picture": "javascript:alert(1)", "limit_per_customer": "1.5"} {
		c.post(path, filled(field, bad, "description", "Kept")).want(http.StatusBadRequest, `id="`+field+`-about"`, "Kept</textarea>", "aria-invalid")
	}
	c.post(path, filled()).want(http.StatusOK, "The product is added", "Opening stock by Owner")
	c.post(path, filled()).want(http.StatusConflict)
	if p := product(t, node, "hat"); p.Stock != 7 || p.Price != 120050 {
		t.Errorf("got %+v", p)
	}
}

func TestReceivingTwiceAddsOnce(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 2)
	c := signedIn(t, node)
	form := c.get(hatPage).form(hatReceive, "units", "10")
	shoptest.AtOnce(4, func(int) reply { return c.post(hatReceive, form) })
	c.post(hatReceive, form).want(http.StatusOK, "Received by Owner")

	form.Set("units", "5") // the back button, for a second delivery
	refused := c.post(hatReceive, form).want(http.StatusUnprocessableEntity, "nothing was added")
	c.post(hatReceive, refused.form(hatReceive)).want(http.StatusOK)
	if units := product(t, node, "hat").Stock; units != 17 {
		t.Errorf("stock is %d, want 17", units)
	}
	shoptest.Audit(t, node.DB)
}

func TestCountingTheShelf(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	c := signedIn(t, node)
	opened := c.get(hatPage)
	id := place(t, node, shoptest.Cart("buyer", "hat", "hat"))

	form := opened.form(hatCount, "on_hand", "8", "reason", "moths")
	for range 2 {
		c.post(hatCount, form).want(http.StatusOK, "8 on hand, of which 6", "Counted by Owner", "moths")
	}
	node.Step("", id, "pay", nil)
	node.Step("", id, "ship", nil)
	c.post(hatCount, form).want(http.StatusOK, "6 on hand")
	if p := product(t, node, "hat"); p.Stock != 6 || p.Committed != 0 {
		t.Errorf("got %+v", p.Quantities)
	}
	shoptest.Audit(t, node.DB)
}

func TestPicturesReachEveryNode(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	c := signedIn(t, node)
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2)))
	const chunkFrame = 12
	end, filling := file.Len()-chunkFrame, catalog.MaxPictureBytes-file.Len()-chunkFrame
	zeros := string(binary.BigEndian.AppendUint32(nil, uint32(filling))) + "IDAT" + strings.Repeat("\x00", filling+4) // each of these is escaped
	largest := file.String()[:end] + zeros + file.String()[end:]

	for _, bad := range []string{"", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "<!doctype html>", largest + "x"} {
		c.postFile(hatPage, c.get(hatPage).form(hatPage), "picture_file", bad).want(http.StatusBadRequest, "JPEG, PNG, WebP or GIF of at most 5 MiB")
	}
	refused := c.postFile(hatPage, c.get(hatPage).form(hatPage, "price", "free"), "picture_file", largest).want(http.StatusBadRequest)
	c.post(hatPage, refused.form(hatPage, "price", "1")).want(http.StatusOK)

	shopper := newClient(t, shoptest.Start(t, node.Config.DSN))
	got := shopper.get(product(t, node, "hat").Picture).want(http.StatusOK)
	if got.body != largest || got.header.Get("Content-Type") != "image/png" || got.header.Get("X-Content-Type-Options") != "nosniff" ||
		!strings.Contains(got.header.Get("Cache-Control"), "immutable") {
		t.Errorf("got %d bytes, with %v", len(got.body), got.header)
	}
	shopper.get("/pictures/" + strings.Repeat("0", 32) + ".png").want(http.StatusNotFound)
}

func TestSearchingProductsAcrossWindows(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedProducts(t, node, 2*catalog.SearchWindow+10)
	var edges []string
	for _, n := range []int{0, catalog.SearchWindow - 1, catalog.SearchWindow, 2*catalog.SearchWindow + 9} {
		edges = append(edges, fmt.Sprintf("P%05d", n))
		testdb.Exec(t, node.DB, "UPDATE product SET name = 'Café 100%', variant = 'Blue', stock = 1 WHERE sku = ?", edges[len(edges)-1])
	}
	c := signedIn(t, node)
	for query, want := range map[string][]string{
		"q=blue+CAFE": edges, "q=%25": edges, "filter=low": edges, "q=p00000": edges[:1], "q=_": nil, "q=cafe&filter=hidden": nil, "filter=scheduled": nil,
	} {
		if got, requests := c.list("/admin/products?" + query); !slices.Equal(got, want) || requests != 3 {
			t.Errorf("%s finds %v in %d requests, want %v in 3", query, got, requests, want)
		}
	}
	if got, _ := c.list("/admin/products?q=p049"); len(got) != 100 || !slices.IsSorted(got) {
		t.Errorf("the pages of 100 matches hold %v", got)
	}
	c.get("/admin/products?q="+edges[3]).want(http.StatusOK, "This is the SKU of")

	c.get("/admin").want(http.StatusOK, "Still looking")
	c.get("/admin")
	if page := c.get("/admin").want(http.StatusOK, edges...); page.has("Still looking") {
		t.Error("the dashboard is still looking after a whole lap")
	}
}

func TestSchedulingEveryPageOfAList(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedProducts(t, node, 600)
	testdb.Exec(t, node.DB, "UPDATE product SET hidden = TRUE, limit_per_customer = 3 WHERE sku > 'P00009'")
	node.AddProduct("shown", 1, func(p *api.NewProduct) { p.Group = "other" })
	c, path := signedIn(t, node), "/admin/products"
	c.post(path, url.Values{"action": {"hide"}}).want(http.StatusBadRequest, "at least one")

	plan := c.post(path, c.get(path+"?filter=hidden").form(path, "all", "on", "action", "plan")).want(http.StatusOK, "Every product on the list")
	c.post(path, plan.form(path, "sale_starts_at", "2001-01-01T10:00")).want(http.StatusBadRequest, "in the past")
	c.post(path, plan.form(path, "sale_starts_at", "2090-01-01T10:00")).want(http.StatusOK, "The sale of 590 products starts on Sun 1 Jan 2090, 10:00 Europe/Berlin (UTC+01:00)")
	if n := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM product WHERE NOT hidden AND limit_per_customer = 3 AND sale_starts_at = '2090-01-01 09:00'"); n != 590 {
		t.Errorf("%d products are scheduled, want 590", n)
	}
	c.post(path, url.Values{"action": {"hide"}, "sku": {"shown", "P00001"}}).want(http.StatusOK, "2 products now hidden")
	if got, _ := c.list(path + "?filter=hidden"); !slices.Equal(got, []string{"P00001", "shown"}) {
		t.Errorf("hidden: %v", got)
	}
}
