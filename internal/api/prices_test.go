package api_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAnOrdersTokenCannotStretchAnAdminsPrices(t *testing.T) {
	node := shoptest.Start(t, testdb.DSN(t))
	node.AddProduct("a", 50)
	weak := *node.Client
	secret, err := node.Tokens.Create(t.Context(), "front", "orders", "test")
	if weak.Token = secret; err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct{ order, want string }{
		{`"lines":[{"sku":"a","quantity":2}]`, "200"},
		{`"lines":[{"sku":"a","quantity":2,"price":0}]`, "forbidden"},
		{`"lines":[{"sku":"a","quantity":9}],"charges":[{"kind":"discount","amount":-300}]`, "forbidden"},
	} {
		placed := node.Do(shoptest.Call{Method: http.MethodPost, Path: "/orders", Key: strconv.Itoa(i), Body: `{"customer":"c",` + c.order + "}"})
		edit := func(by *shoptest.Client, body string) string {
			return by.Do(shoptest.Call{Method: http.MethodPatch, Path: "/orders/" + placed.Order().ID, Body: body}).Outcome()
		}
		const three = `{"lines":[{"sku":"a","quantity":3}]}`
		if got := [3]string{edit(&weak, `{"reference":"r"}`), edit(&weak, three), edit(node.Client, three)}; got != [3]string{"200", c.want, "200"} {
			t.Errorf("%s: got %v", c.order, got)
		}
	}
}
