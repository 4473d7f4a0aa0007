package admin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
)

func TestAStepFromAnOldPageSaysWhatHappened(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	c := signedIn(t, node)
	id := place(t, node, shoptest.Cart("ann", "hat"))
	path := "/admin/orders/" + id
	node.Step("", id, "pay", map[string]int{"amount": 7})
	opened := c.get(path).want(http.StatusOK, "Wrong amount", "0.07", "Settle the wrong payment")

	c.post(path, opened.form(path, "reference", "bank 2 Jan")).want(http.StatusOK, "The order is marked paid")
	asked := c.post(path, opened.form(path, "reference", "Bank 2 Jan")).want(http.StatusConflict, "is now paid", "Did the buyer pay a second time?")
	if node.GetOrder(id).DoublePayment {
		t.Error("one payment was taken for two")
	}
	c.post(path, asked.form(path)).want(http.StatusOK, "Paid twice", "Bank 2 Jan")

	refund := c.get(review + "?step=refund&id=" + id).form(review)
	node.Step("", id, "ship", nil)
	c.post(review, refund).want(http.StatusConflict, "0 orders marked refunded", "is now shipped")
	c.post(path, url.Values{"step": {"ship"}}).want(http.StatusOK, "Nothing changed")
}

func TestTheProblemPageSaysItsProblemOnce(t *testing.T) {
	t.Parallel()
	page := signedIn(t, start(t)).get("/admin/product?sku=none").want(http.StatusNotFound)
	if n := strings.Count(page.body, `id="problem"`); n != 1 {
		t.Errorf("%d times: %s", n, page.text())
	}
}
