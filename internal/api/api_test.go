package api_test

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

var specRouter = sync.OnceValues(func() (routers.Router, error) {
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(spec) // validates the file too
})

// conforming fails the test for any reply that the OpenAPI file does not describe.
type conforming struct {
	t    *testing.T
	next http.RoundTripper
}

func (c conforming) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	router, specErr := specRouter()
	if specErr != nil {
		return nil, specErr
	}
	lookup := &http.Request{Method: request.Method, URL: &url.URL{Path: request.URL.EscapedPath()}}
	route, params, routeErr := router.FindRoute(lookup)
	if routeErr != nil {
		if response.StatusCode < 400 {
			c.t.Errorf("%s %s is served, but not described", request.Method, request.URL)
		}
		return response, err
	}
	if err := openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
	}); err != nil {
		c.t.Errorf("%s %s: %v", request.Method, request.URL, err)
	}
	return response, err
}

func start(t *testing.T) *shoptest.Node {
	node := shoptest.Start(t, testdb.DSN(t))
	node.HTTP.Transport = conforming{t, node.HTTP.Transport}
	return node
}

// A call is a shoptest.Call that a table can spell without field names.
type call shoptest.Call

// A scene is a call and what its reply must hold. {id} in a path is the last order placed.
type scene struct {
	call
	status int
	holds  []string // in the body, or as "Name: value" among the headers
}

func play(t *testing.T, client *shoptest.Client, scenes []scene) {
	t.Helper()
	var id string
	for _, s := range scenes {
		s.Path = strings.ReplaceAll(s.Path, "{id}", id)
		reply := client.Do(shoptest.Call(s.call))
		if s.Method == "POST" && reply.Order().ID != "" {
			id = reply.Order().ID
		}
		var text strings.Builder
		_ = reply.Header.Write(&text)
		text.Write(reply.Body)
		if reply.Status != s.status || slices.ContainsFunc(s.holds, func(want string) bool { return !strings.Contains(text.String(), want) }) {
			t.Errorf("%s %s %.200v:\ngot %d %.600s %v\nwant %d with %q", s.Method, s.Path, s.Body, reply.Status, text.String(), reply.Err, s.status, s.holds)
		}
	}
}

func has(texts ...string) []string { return texts }

func TestProducts(t *testing.T) {
	play(t, start(t).Client, []scene{
		{
			call{"POST", "/products", "", `{"sku":"a","name":"Mug","price":0,"stock":0,"group":"g","limit_per_customer":2,"sale_starts_at":"2040-01-01T09:00:00+09:00"}`},
			201,
			has(`"price":0`, `"limit_per_customer":2`, `"sale_starts_at":"2040-01-01T00:00:00Z"`, `"revision":1`),
		},
		{call{"POST", "/products", "", `{"sku":"a","name":"Other","price":1,"stock":9}`}, 409, has("already_exists")},
		{call{"PATCH", "/products/a", "", `{"price":5,"description":"One\nTwo","revision":1}`}, 200, has(`"name":"Mug"`, `"price":5`, `"limit_per_customer":2`, `"One\nTwo"`)},
		{call{"PATCH", "/products/a", "", `{"price":6,"revision":1}`}, 409, has(`"stale"`)},
		{call{"PATCH", "/products/a", "", `{"limit_per_customer":null,"sale_starts_at":null,"hidden":true}`}, 200, has(`"limit_per_customer":null`, `"sale_starts_at":null`, `"price":5`)},
		{call{"POST", "/products/a/adjustments", `"k"`, `{"delta":7,"reason":"Delivery"}`}, 201, has(`"stock_after":7`)},
		{call{"POST", "/products/a/adjustments", `k`, `{"delta":7,"reason":"Delivery"}`}, 201, has(`"stock_after":7`, "Idempotent-Replayed: true")},
		{call{"POST", "/products/a/adjustments", `k`, `{"delta":8,"reason":"Delivery"}`}, 422, has("idempotency_mismatch")},
		{call{"POST", "/products/a/adjustments", `l`, `{"delta":-8,"reason":"Broken"}`}, 409, has("out_of_stock", `"available":7`)},
		{call{"GET", "/products/a/movements", "", nil}, 200, has(`"kind":"adjustment"`, `"reason":"Delivery"`, `"actor":"token SHOP_API_TOKEN"`, `"next":null`)},
		{call{"GET", "/products", "", nil}, 200, has(`"hidden":true`, `"on_hand":7`)},
		{call{"GET", "/products/A", "", nil}, 404, has("not_found")},
		{call{"GET", "/products/A/movements", "", nil}, 404, has("not_found")},
		{call{"PATCH", "/products/A", "", `{}`}, 404, has("not_found")},
		{call{"DELETE", "/products/a", "", nil}, 405, has("method_not_allowed", "Allow: ")},
		{call{"GET", "/nothing", "", nil}, 404, has("not_found", "application/problem+json")},
	})
}

func TestOrders(t *testing.T) {
	node := start(t)
	node.AddProduct("a", 3)
	node.AddProduct("b", 1)
	const full = `{"customer":"c","lines":[{"sku":"b","quantity":1},{"sku":"a","quantity":2}],"phone":"+44 7700 900123","email":"c@example.com",
		"ship_to":{"name":"<b>C</b>","address":"1 Road\nTown"},"reference":"R-1","hold_seconds":60}`
	play(t, node.Client, []scene{
		{
			call{"POST", "/orders", "k", `{"customer":"c","lines":[{"sku":"a","quantity":4},{"sku":"b","quantity":2}]}`},
			409,
			has(`[{"sku":"a","requested":4,"available":3},{"sku":"b","requested":2,"available":1}]`, "Shop-Strategy: cas"),
		},
		{call{"POST", "/orders?strategy=atomic", "k", full}, 201, has(`"total":300`, `"phone":"+447700900123"`, `"address":"1 Road\nTown"`, `"reference":"R-1"`, "Shop-Strategy: atomic")},
		{call{"POST", "/orders?strategy=none", "k", full}, 400, has("cas, for-update, unique-index, atomic")},
		{call{"POST", "/orders", "k", strings.Replace(full, "R-1", "R-2", 1)}, 422, has("idempotency_mismatch")},
		{call{"POST", "/orders/{id}/ship", "", nil}, 409, has("invalid_transition", "Shop-Strategy: for-update")},
		{call{"POST", "/orders/{id}/pay?strategy=atomic", "", nil}, 400, has("for-update, cas, unique-index")},
		{call{"POST", "/orders/{id}/pay", "", `{"amount":0}`}, 409, has("wrong_amount")},
		{call{"POST", "/orders/{id}/pay?strategy=cas", "", `{"amount":300,"reference":"P1"}`}, 200, has(`"status":"paid"`, `"expires_at":null`, "Shop-Strategy: cas")},
		{call{"POST", "/orders", `"k"`, full}, 201, has(`"status":"paid"`, "Idempotent-Replayed: true")},
		{call{"POST", "/orders/{id}/pay", "", `{"reference":"P2"}`}, 200, has(`"double_payment":true`)},
		{call{"GET", "/orders?refund_due=true", "", nil}, 200, has(`"double_payment":true`)},
		{call{"POST", "/orders/{id}/settle", "", `{}`}, 200, has(`"double_payment":false`)},
		{call{"POST", "/orders/{id}/ship", "", nil}, 200, has(`"status":"shipped"`)},
		{call{"GET", "/products/a", "", nil}, 200, has(`"stock":1`, `"committed":0`, `"on_hand":1`)},
		{call{"POST", "/orders/{id}/refund", "", `{"restock":true}`}, 200, has(`"status":"refunded"`)},
		{call{"GET", "/orders/{id}/history", "", nil}, 200, has(`"kind":"placed"`, `"reference":"P2"`, `"kind":"refunded"`)},
		{call{"GET", "/products/a/movements?limit=1", "", nil}, 200, has(`"kind":"return"`, `"stock_after":3`, `"order_id":"`, `"next":"`)},
		{call{"GET", "/orders?customer=c&status=refunded", "", nil}, 200, has(`"reference":"R-1"`)},
		{call{"GET", "/orders?customer=C", "", nil}, 200, has(`{"items":[],"next":null}`)},
		{call{"POST", "/orders", "l", `{"customer":"c","lines":[{"sku":"a","quantity":1}]}`}, 201, has(`"status":"pending"`)},
		{call{"POST", "/orders/{id}/cancel", "", nil}, 200, has(`"status":"cancelled"`)},
		{call{"POST", "/orders/{id}/pay", "", nil}, 409, has(`"needs_refund":true`)},
		{call{"GET", "/orders/{id}", "", nil}, 200, has(`"needs_refund":true`)},
		{call{"GET", "/orders/000000000000000000000000", "", nil}, 404, has("not_found")},
		{call{"POST", "/orders/000000000000000000000000/pay", "", nil}, 404, has("not_found")},
		{call{"GET", "/orders/%FF'", "", nil}, 404, has("not_found")},
	})
	shoptest.Audit(t, node.DB)
}

func TestSKUsAreTextComparedExactly(t *testing.T) {
	node := start(t)
	skus := []string{
		"85123A", "85123a", "85123A ", " 85123A", "a+b", "a b", "a/b", "a/movements", "100%", "%2F", `7" 'x' \`, "?", "a,b", "#1;x", "\u00e9", "e\u0301", "😀",
		"'); DROP TABLE product; --", "/*SLICE:skus*/?", strings.Repeat("x", 128),
	}
	for i, sku := range skus {
		node.AddProduct(sku, int64(i+1))
	}
	shoptest.Must[api.Order](t, node.Place("unique-index", shoptest.Cart("c", skus...)), 201)
	for i, sku := range skus {
		if p := node.Product(sku); p.SKU != sku || p.Stock != int64(i) {
			t.Errorf("%q gave %q with stock %d, want %d", sku, p.SKU, p.Stock, i)
		}
	}
	var listed []string
	for cursor := new(""); cursor != nil; {
		page := shoptest.Must[api.ProductList](t, node.Do(shoptest.Call{Method: "GET", Path: "/products?limit=3&cursor=" + *cursor}), 200)
		for _, p := range page.Items {
			listed = append(listed, p.SKU)
		}
		cursor = page.Next
	}
	if slices.Sort(skus); !slices.Equal(listed, skus) {
		t.Errorf("listed %q", listed)
	}
	shoptest.Audit(t, node.DB)
}

func TestTokensHaveScopesAndCanBeRevoked(t *testing.T) {
	node := start(t)
	node.AddProduct("a", 1)
	elsewhere := auth.NewTokens(node.DB, "")
	secret, err := elsewhere.Create(t.Context(), "till", auth.Orders, "test")
	if err != nil {
		t.Fatal(err)
	}
	if stored := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM token WHERE digest = UNHEX(SHA2(?, 256))", secret); stored != 1 {
		t.Error("the token is not stored as its digest")
	}
	node.Token = secret
	play(t, node.Client, []scene{
		{call{"GET", "/products/a", "", nil}, 200, nil},
		{call{"POST", "/orders", "k", shoptest.Cart("c", "a")}, 201, nil},
		{call{"POST", "/orders/{id}/pay", "", nil}, 200, nil},
		{call{"GET", "/orders/{id}/history", "", nil}, 200, has(`"actor":"token till"`)},
		{call{"POST", "/products", "", `{"sku":"b","name":"b","price":1,"stock":1}`}, 403, has("forbidden")},
		{call{"PATCH", "/products/a", "", `{"price":1}`}, 403, has("forbidden")},
		{call{"POST", "/products/a/adjustments", "k", `{"delta":1,"reason":"r"}`}, 403, has("forbidden")},
		{call{"GET", "/products/a/movements", "", nil}, 403, has("forbidden")},
	})
	if err := elsewhere.Revoke(t.Context(), "till"); err != nil {
		t.Fatal(err)
	}
	testdb.Eventually(t, "the token is refused", func() bool { return node.Do(shoptest.Call{Method: "GET", Path: "/products"}).Status == 401 })

	for _, node.Token = range []string{"", secret, shoptest.Token + "x"} {
		for _, route := range node.Router.Routes() {
			if path, ok := strings.CutPrefix(route.Path, api.Prefix); ok {
				play(t, node.Client, []scene{{call{Method: route.Method, Path: path}, 401, has("unauthorized", "Www-Authenticate: Bearer")}})
			}
		}
	}
}

func TestTheViewerShowsTheFileWithoutTheInternet(t *testing.T) {
	browser := browsertest.New(t, shoptest.Start(t, testdb.DSN(t)).URL)
	browser.Open("/api/docs")
	browser.See("Place an order")
}

func TestTheViewersPrefilledBodiesPayAndRefundWithoutRestocking(t *testing.T) {
	node := start(t)
	node.AddProduct("a", 5)
	id := shoptest.Must[api.Order](t, node.Place("", shoptest.Cart("c", "a")), http.StatusCreated).ID
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		t.Fatal(err)
	}
	// Without an example, the viewer makes one up: an amount of 0, and true for restock.
	prefilled := func(step string) any {
		example := spec.Paths.Find("/orders/{id}/" + step).Post.RequestBody.Value.Content["application/json"].Schema.Value.Example
		if example == nil {
			t.Fatalf("%s has no example", step)
		}
		return example
	}
	shoptest.Must[api.Order](t, node.Step("", id, "pay", prefilled("pay")), http.StatusOK)
	shoptest.Must[api.Order](t, node.Step("", id, "ship", nil), http.StatusOK)
	shoptest.Must[api.Order](t, node.Step("", id, "refund", prefilled("refund")), http.StatusOK)
	if stock := node.Product("a").Stock; stock != 4 {
		t.Errorf("the stock is %d", stock)
	}
}

func TestAGroupInAnotherCaseIsRefused(t *testing.T) {
	node := start(t)
	for _, sku := range []string{"a", "b"} {
		node.AddProduct(sku, 1, func(p *api.NewProduct) { p.Group = "Été" })
	}
	for _, c := range []shoptest.Call{
		{Method: http.MethodPost, Path: "/products", Body: api.NewProduct{SKU: "c", Name: "C", Price: new(int64(1)), Stock: new(int64(1)), Group: "été"}},
		{Method: http.MethodPatch, Path: "/products/b", Body: map[string]string{"group": "ÉTÉ"}},
	} {
		if reply := node.Do(c); reply.Status != http.StatusBadRequest || !strings.Contains(reply.Problem().Detail, "Été") {
			t.Errorf("%s gave %v", c.Method, reply)
		}
	}
}
