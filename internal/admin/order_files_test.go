package admin_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
)

func TestShipFromAFileAndEraseTheBuyer(t *testing.T) {
	node := start(t)
	node.AddProduct("a", 9)
	first, second := place(t, node, shoptest.Cart("shopper-1", "a")), place(t, node, shoptest.Cart("shopper-1", "a"))
	node.Step("", first, "pay", nil)
	node.Step("", second, "pay", nil)
	c, erase := signedIn(t, node), "/admin/orders/"+first+"/erase"
	c.get("/admin/orders/"+first).want(http.StatusOK, erase)
	c.get(erase).want(http.StatusOK, "cannot be erased yet", "waits to be shipped")
	c.get("/admin/export/to-ship").want(http.StatusOK, order.Number(first), second)
	c.get("/admin/export/payments?from=2020-01-01&to=").want(http.StatusOK, "order_number")
	c.get("/admin/export/products?from=2020-01-01").want(http.StatusBadRequest, "takes no from or to")

	c.postFile("/admin/tracking", nil, "file", "order,tracking\nx,9.40011E+21\n").want(http.StatusBadRequest, "row 2", "9.40011E+21")
	file := "order,tracking\n" + order.Number(first) + ",<T1>\n" + second + ",T2\nnone,T3\n"
	form := c.postFile("/admin/tracking", url.Values{"carrier": {"Post"}}, "file", file).
		want(http.StatusOK, "2 orders will be marked shipped", "Rows refused: 1").form("/admin/tracking/ship")
	node.Do(shoptest.Call{Method: "PATCH", Path: "/orders/" + second, Body: `{"email":"new@example.com"}`})
	c.post("/admin/tracking/ship", form).want(http.StatusOK, "1 order marked shipped", "has changed since")
	c.post("/admin/tracking/ship", form).want(http.StatusOK, "0 orders marked shipped", "already")
	form = c.postFile("/admin/tracking", nil, "file", file).form("/admin/tracking/ship")
	c.post("/admin/tracking/ship", form).want(http.StatusOK, "1 order marked shipped.")
	if o := node.GetOrder(first); len(o.Shipments) != 1 || o.Shipments[0].Carrier != "Post" || o.Shipments[0].Tracking != "<T1>" {
		t.Errorf("got %+v", o)
	}

	form = c.get(erase).want(http.StatusOK, "2 orders", second).form(erase)
	node.Step("", place(t, node, shoptest.Cart("shopper-1", "a")), "cancel", nil)
	form2 := c.post(erase, form).want(http.StatusConflict, "have changed", "3 orders").form(erase)
	c.post(erase, form2).want(http.StatusOK, "erased from 3 orders", "The buyer was erased")
	c.post(erase, form2).want(http.StatusOK, "erased already")
	shoptest.Audit(t, node.DB)
}

func TestShipAndEraseInABrowser(t *testing.T) {
	node := start(t)
	node.AddProduct("a", 9)
	id := place(t, node, shoptest.Cart("shopper-1", "a"))
	node.Step("", id, "pay", nil)
	file := filepath.Join(t.TempDir(), "labels.csv")
	if err := os.WriteFile(file, []byte("order,tracking,carrier\n"+id+",T1,Post\nnone,T2,Post\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b := signedInBrowser(t, node, "Owner")
	b.Open("/admin/files")
	b.Check("files-of-orders")
	b.Open("/admin/tracking")
	b.Check("tracking")
	b.Upload("#file", file)
	b.Press("Upload and preview")
	b.Check("tracking-preview")
	b.Press("Mark shipped")
	b.Open("/admin/orders/" + id + "/erase")
	b.Check("erase")
	b.Press("Erase the buyer")
	if o := node.GetOrder(id); !strings.HasPrefix(o.Customer, "erased:") {
		t.Errorf("got %+v", o)
	}
}
