package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestZonesPriceQuotesAndOrders(t *testing.T) {
	t.Parallel()
	node := shoptest.Start(t, testdb.DSN(t))
	zones := func(fields string) string { return `{"zones":[{"name":"Home",` + fields + `}]}` }
	to := func(country string) string {
		return `"lines":[{"sku":"BOOK","quantity":1},{"sku":"BOOK","quantity":1}],"ship_to":{"country":"` + country + `"}`
	}
	home := `"countries":["DE"],"shipping":500`
	for _, step := range []struct {
		call, body string
		status     int
		want       string
	}{
		{"GET /settings", ``, 200, `"zones":[]`},
		{"POST /products", `{"sku":"BOOK","name":"Book","price":1000,"stock":9}`, 201, `"tax_class":"standard"`},
		{"PATCH /products/BOOK", `{"tax_class":"Low rate"}`, 400, `"field":"tax_class"`},
		{"PATCH /products/BOOK", `{"tax_class":"reduced"}`, 200, `"tax_class":"reduced"`},
		{"POST /quotes", `{` + to("FR") + `}`, 200, `"total":2000`},
		{"PATCH /settings", `{"currency":"EUR"}`, 400, `$10.00 would become €10.00`},
		{"PATCH /settings", `{"currency":"EUR","same_prices":true}`, 200, `"currency":"EUR"`},
		{"PATCH /settings", `{"zones":null}`, 400, `"field":"zones"`},
		{"PATCH /settings", zones(`"countries":["DE"]`), 400, `"field":"zones[0].shipping"`},
		{"PATCH /settings", zones(`"countries":["XX"],"shipping":0`), 400, `"field":"zones[0].countries"`},
		{"PATCH /settings", zones(home + `},{"name":"Other",` + home), 400, `"field":"zones[1].countries"`},
		{"PATCH /settings", zones(home + `,"tax_rates":{"standard":"101"}`), 400, `"field":"zones[0].tax_rates.standard"`},
		{"PATCH /settings", zones(home + `,"tax_rates":{"standrad":"19"}`), 400, `"field":"zones[0].tax_rates"`},
		{"PATCH /settings", zones(home + `,"tax_rates":{"standard":"19","reduced":"7"}`), 200, `"reduced":"7"`},
		{"PATCH /settings", `{"name":"Other"}`, 200, `"reduced":"7"`},
		{"POST /quotes", `{` + to("de") + `}`, 200, `"total":2675`},
		{"POST /quotes", `{` + to("FR") + `}`, 422, `not_shippable`},
		{"POST /quotes", `{"lines":[{"sku":"NONE","quantity":1}],"ship_to":{"country":"DE"}}`, 422, `unknown_sku`},
		{"POST /orders", `{"customer":"c","with_shipping_and_tax":true,` + to("FR") + `}`, 422, `not_shippable`},
		{"POST /orders", `{"customer":"c","with_shipping_and_tax":true,"expected_total":2675,` + to("DE") + `}`, 201, `"tax":175`},
		{"POST /orders", `{"customer":"d",` + to("FR") + `}`, 201, `"total":2000`},
		{"PATCH /settings", `{"currency":"USD","same_prices":true}`, 400, `there are orders in EUR`},
	} {
		method, path, _ := strings.Cut(step.call, " ")
		if r := node.Do(shoptest.Call{Method: method, Path: path, Key: "k", Body: step.body}); r.Status != step.status || !strings.Contains(string(r.Body), step.want) {
			t.Fatalf("%s %s gave %s, want %d with %s", step.call, step.body, r, step.status, step.want)
		}
	}

	secret, err := node.Tokens.Create(t.Context(), "till", auth.Orders, "")
	if err != nil {
		t.Fatal(err)
	}
	till := shoptest.NewClient(t, node.URL)
	till.Token = secret
	for _, method := range []string{http.MethodGet, http.MethodPatch} {
		if r := till.Do(shoptest.Call{Method: method, Path: "/settings"}); r.Status != http.StatusForbidden {
			t.Errorf("%s with an orders token gave %s", method, r)
		}
	}
}
