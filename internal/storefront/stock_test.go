package storefront_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
)

func patchProduct(t *testing.T, node *shoptest.Node, sku, body string) {
	t.Helper()
	shoptest.Must[api.Product](t, node.Do(shoptest.Call{Method: http.MethodPatch, Path: "/products/" + sku, Body: body}), http.StatusOK)
}

func (r reply) wantNone(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.body, text) {
			r.t.Errorf("the page has %q: %s", text, r.text())
		}
	}
	return r
}

func TestUntrackedProductsAreNeverSoldOutOrScarce(t *testing.T) {
	t.Parallel()
	node := start(t)
	for sku, units := range map[string]int64{"none": 0, "few": 2, "drop": 0, "ring-1": 0, "ring-2": 0} {
		node.AddProduct(sku, units, func(p *api.NewProduct) { p.Group, p.Variant, _ = strings.Cut(sku, "-") })
		if sku != "ring-1" {
			patchProduct(t, node, sku, `{"tracked":false}`)
		}
	}
	patchProduct(t, node, "drop", `{"limit_per_customer":2}`)
	s, scarcity := newShopper(t, node), []string{"Sold out", " left", "000000", "Pre-order"}
	s.get("/").want(http.StatusOK, "On sale now.").wantNone(scarcity...).wantNone("sku=ring-1")
	for _, sku := range []string{"none", "few", "ring-2"} {
		s.get("/product?sku="+sku).want(http.StatusOK, "Available", "Add to cart").wantNone(scarcity...)
		s.post("/cart/add", "sku", sku, "quantity", "3").want(http.StatusSeeOther)
	}
	s.get("/product?sku=ring-1").want(http.StatusOK, "1 , sold out").wantNone(`ring-2#variants" class="gone"`)
	s.get("/cart").want(http.StatusOK).wantNone(scarcity...).wantNone(`value="0" aria-label`)
}

func TestPreordersSaySo(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	node.Adjust("hat", api.NewAdjustment{Incoming: 20})
	patchProduct(t, node, "hat", `{"expected_on":"2090-03-01"}`)
	const expected = "Pre-order, expected 1 Mar 2090"
	s := newShopper(t, node)
	s.get("/").want(http.StatusOK).wantNone("Pre-order")
	s.get("/product?sku=hat").want(http.StatusOK, "1 in stock", "More can be pre-ordered")
	s.post("/cart/add", "sku", "hat", "quantity", "1")
	s.get("/cart").want(http.StatusOK).wantNone("Pre-order")

	node.Place("", shoptest.Cart("earlier", "hat"))
	for _, path := range []string{"/", "/product?sku=hat", "/cart", "/checkout"} {
		s.get(path).want(http.StatusOK, expected)
	}
	ordered := s.buy("hat")
	patchProduct(t, node, "hat", `{"expected_on":"2020-03-01"}`)
	s.get(ordered).want(http.StatusOK, expected)
	node.Step("", idOf(ordered), "cancel", nil)
	s.get(ordered).want(http.StatusOK).wantNone("Pre-order")
	s.get("/product?sku=hat").want(http.StatusOK, "Pre-order").wantNone("2020")

	patchProduct(t, node, "hat", `{"group":"hats"}`)
	node.AddProduct("hat-xl", 9, func(p *api.NewProduct) { p.Group = "hats" })
	s.get("/").want(http.StatusOK).wantNone("Pre-order")
}

func TestAShopperIsAskedBeforeALineBecomesAPreorder(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	node.Adjust("hat", api.NewAdjustment{Incoming: 20})
	s := newShopper(t, node)
	seen := s.checkout("hat")
	node.Place("", shoptest.Cart("earlier", "hat"))
	asked := s.submit(seen).want(http.StatusConflict, "has just become a pre-order", "Pre-order")
	placed := s.submit(asked.filled()).want(http.StatusSeeOther).location
	if again := s.submit(seen).want(http.StatusSeeOther).location; again != placed || countOrders(t, node) != 2 {
		t.Errorf("the first form led to %s, and not to %s", again, placed)
	}
}
