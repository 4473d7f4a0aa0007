package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestBadInputIsRefusedByFieldAndChangesNothing(t *testing.T) {
	node := start(t)
	node.AddProduct("a", 10_000_000)
	node.AddProduct("dear", 10_000_000, func(p *api.NewProduct) { p.Price = new(int64(1<<53 - 1)) })
	id := node.Place("", shoptest.Cart("c", "a")).Order().ID
	state := func() string {
		return testdb.Value[string](t, node.DB, `SELECT CONCAT_WS(' ', (SELECT SUM(version) FROM product), (SELECT SUM(version) FROM orders), (SELECT COUNT(*) FROM movement))`)
	}
	before := state()

	place := func(body string) call { return call{"POST", "/orders", "k", body} }
	lines := func(text string) call { return place(`{"customer":"c","lines":[` + text + `]}`) }
	quantity := func(text string) call {
		return lines(`{"sku":"a","quantity":1},{"sku":"dear","quantity":` + text + `}`)
	}
	with := func(text string) call {
		return place(`{"customer":"c","lines":[{"sku":"a","quantity":1}],` + text + `}`)
	}
	create := func(text string) call { return call{"POST", "/products", "", `{` + text + `}`} }
	edit := func(text string) call { return call{"PATCH", "/products/a", "", `{` + text + `}`} }
	adjust := func(text string) call { return call{"POST", "/products/a/adjustments", "k", `{` + text + `}`} }
	get := func(path string) call { return call{Method: "GET", Path: path} }
	long := func(n int) string { return strings.Repeat("x", n) }

	for field, calls := range map[string][]call{
		"body":     {place(`[]`), place(`"x"`), place(`customer=c`), place(`{"customer":"c"} {}`), place(`{`)},
		"customer": {place(``), place(`null`), place(`{"customer":7}`), place(`{"customer":"` + long(256) + `"}`), place(`{"customer":"a\u0000"}`), place("{\"customer\":\"\xff\"}"), with(`"customer":"twice"`), get("/orders?customer="), get("/products?customer=c")},
		"Customer": {with(`"Customer":"c"`)},
		"lines":    {lines(``), place(`{"customer":"c"}`), place(`{"customer":"c","lines":{}}`), lines(strings.Repeat(`{"sku":"a","quantity":1},`, 2000) + `{}`), quantity("1"), quantity("1000000")},
		"lines[0]": {lines(`1`), lines(strings.Repeat("[", 20000))},
		"lines[1].quantity": {
			quantity("0"), quantity("-1"), quantity("1.5"), quantity(`"1"`), quantity("null"), quantity("1000001"), quantity("9223372036854775807"),
			quantity("99999999999999999999"), quantity("1e400"), lines(`{"sku":"a","quantity":1000000},{"sku":"a","quantity":1}`),
		},
		"lines[0].sku":       {lines(`{"quantity":1}`), lines(`{"sku":1}`), lines(`null`), lines(`{"sku":"` + long(129) + `","quantity":1}`)},
		"lines[0].price":     {lines(`{"sku":"a","quantity":1,"price":-1}`)},
		"hold_seconds":       {with(`"hold_seconds":0`), with(`"hold_seconds":604801`), with(`"hold_seconds":18446744074`)},
		"phone":              {with(`"phone":"12345"`), get("/orders?phone=%2B447700900123")},
		"expected_total":     {with(`"expected_total":-1`)},
		"email":              {with(`"email":"nobody"`), with(`"email":"a@b.c\r\nBcc: d@e.f"`)},
		"ship_to":            {with(`"ship_to":"1 Road"`)},
		"ship_to.address":    {with(`"ship_to":{"address":"` + long(1001) + `"}`)},
		"Idempotency-Key":    {{"POST", "/orders", "", `{}`}, {"POST", "/orders", long(256), `{}`}, {"POST", "/orders", `""`, `{}`}, {"POST", "/orders", " ", `{}`}},
		"sku":                {create(`"name":"n","price":1,"stock":1`), create(`"sku":"a\n","name":"n","price":1,"stock":1`), edit(`"sku":"b"`)},
		"name":               {create(`"sku":"n","price":1,"stock":1`), edit(`"name":""`)},
		"price":              {create(`"sku":"n","name":"n","stock":1`), create(`"sku":"n","name":"n","price":9.99,"stock":1`), edit(`"price":-1`), edit(`"price":9007199254740992`)},
		"stock":              {create(`"sku":"n","name":"n","price":1`), create(`"sku":"n","name":"n","price":1,"stock":-1`), edit(`"stock":5`)},
		"limit_per_customer": {edit(`"limit_per_customer":0`), edit(`"limit_per_customer":"1"`), create(`"sku":"n","name":"n","price":1,"stock":1,"limit_per_customer":0`)},
		"sale_starts_at":     {edit(`"sale_starts_at":"tomorrow"`), edit(`"sale_starts_at":"0100-01-01T00:00:00Z"`), create(`"sale_starts_at":"2030-01-01"`)},
		"picture":            {edit(`"picture":"javascript:alert(1)"`), edit(`"picture":"//example.com/a.png"`)},
		"delta":              {adjust(`"reason":"r"`), adjust(`"delta":9223372036854775807,"reason":"r"`), adjust(`"delta":-9223372036854775808,"reason":"r"`)},
		"reason":             {adjust(`"delta":1`)},
		"amount":             {{"POST", "/orders/" + id + "/pay", "", `{"amount":"100"}`}, {"POST", "/orders/" + id + "/pay", "", `{"amount":null}`}},
		"group":              {edit(`"group":null`)},
		"hidden":             {edit(`"hidden":null`), edit(`"hidden":"yes"`)},
		"revision":           {edit(`"revision":null`), edit(`"revision":0`)},
		"query":              {get("/orders?customer=a;b"), get("/orders?customer=50%")},
		"client":             {get("/orders?client=c")},
		"restock":            {{"POST", "/orders/" + id + "/cancel", "", `{"restock":false}`}},
		"limit":              {get("/orders?limit=0"), get("/products?limit=1001"), get("/products?limit=x"), get("/orders?limit=1&limit=2")},
		"cursor":             {get("/orders?cursor=x"), get("/products?cursor=*"), get("/products/a/movements?cursor=1"), get("/orders?cursor=" + id + ".x")},
		"status":             {get("/orders?status=%25"), get("/orders?status="), get("/orders/" + id + "?status=paid")},
		"refund_due":         {get("/orders?refund_due=maybe"), get("/orders?refund_due=true&status=paid")},
	} {
		for _, c := range calls {
			play(t, node.Client, []scene{{c, 400, has(`"code":"invalid_request"`, `"field":"`+field+`"`, `"detail":"`+field+" ")}})
		}
	}
	play(t, node.Client, []scene{
		{lines(`{"sku":"a","quantity":1},{"sku":"A","quantity":1}`), 422, has("unknown_sku", `"field":"lines"`, `\"A\"`)},
		{with(`"reference":"` + long(api.MaxBody) + `"`), 413, has("too_large", `"field":"body"`)},
	})
	if after := state(); after != before {
		t.Errorf("the database went from %q to %q", before, after)
	}
}

func TestABodyOfUnstatedLengthIsCutOff(t *testing.T) {
	node := start(t)
	request, err := http.NewRequest("POST", node.URL+api.Prefix+"/products", io.MultiReader(strings.NewReader(strings.Repeat(" ", api.MaxBody+1))))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "bearer "+shoptest.Token)
	response, err := node.HTTP.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %s", response.Status)
	}
}

func TestTheLargestOrderIsServedByEveryStrategy(t *testing.T) {
	node := start(t)
	skus, values := make([]string, 2000), make([]string, 2000)
	for i := range skus {
		skus[i] = fmt.Sprintf("%0128d", i)
		values[i] = fmt.Sprintf("('%s', 4, 3)", skus[i])
	}
	testdb.Exec(t, node.DB, "INSERT INTO product (sku, stock, price) VALUES "+strings.Join(values, ","))
	for _, strategy := range []string{"cas", "for-update", "unique-index", "atomic"} {
		if o := shoptest.Must[api.Order](t, node.Place(strategy, shoptest.Cart("c", skus...)), 201); o.Total != 6000 || len(node.GetOrder(o.ID).Lines) != 2000 {
			t.Errorf("%s: total %d", strategy, o.Total)
		}
	}
	if short := node.Place("", shoptest.Cart("c", skus...)).Problem().Lines; len(short) != 2000 {
		t.Errorf("%d lines are listed as short", len(short))
	}
}
