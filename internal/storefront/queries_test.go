package storefront_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A recorder notes statements.
type recorder struct {
	mu         sync.Mutex
	statements []string
	gate       sync.WaitGroup // statements wait for it
}

func (p *recorder) note(s *tap.Statement, run func()) {
	p.gate.Wait()
	p.mu.Lock()
	p.statements = append(p.statements, s.SQL)
	p.mu.Unlock()
	run()
}

func (p *recorder) during(work func()) []string {
	p.statements = nil
	work()
	return p.statements
}

// tapped builds a demo node that runs no jobs, so that every statement is a request's.
func tapped(t *testing.T) (*app.App, *recorder) {
	config, p := app.DefaultConfig(testdb.DSN(t)), &recorder{}
	config.Demo = true
	config.Strategy = map[string]string{order.PlaceEndpoint: "for-update"} // cas may or may not remember a product
	config.Wrap = append(config.Wrap, tap.WrapEach(p.note))
	node, err := app.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Close() })
	return node, p
}

func TestGuestCheckoutCostsOnlyThePipeline(t *testing.T) {
	t.Parallel()
	node, database := tapped(t)
	pipeline := database.during(func() {
		_, err := node.Orders.Place(t.Context(), order.Request{
			Key: "k", Customer: "c", Contact: order.Contact{Email: "a@example.com"}, Lines: []order.Line{{SKU: "MUG", Quantity: 1}},
			HoldCaps: []order.HoldCap{{Holder: "session", Max: 2}, {Holder: "address", Max: 5}},
		})
		if err != nil {
			t.Fatal(err)
		}
	})

	request := httptest.NewRequest(http.MethodPost, "/checkout", strings.NewReader("key=k&sku=MUG&quantity=1&total=1800&name=A&address=B&email=a@example.com"))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Cookie", "shop_guest=0123456789abcdef")
	reply := httptest.NewRecorder()
	checkout := database.during(func() { node.Router.ServeHTTP(reply, request) })
	if reply.Code != http.StatusSeeOther || reply.Body.Len() != 0 {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
	if len(pipeline) == 0 || !slices.Equal(checkout, pipeline) {
		t.Errorf("checkout ran %q, and the pipeline alone %q", checkout, pipeline)
	}
}

func TestWaitingReadersShareReads(t *testing.T) {
	t.Parallel()
	const readers = 200
	node, database := tapped(t)
	for _, path := range []string{"/", "/product?sku=SHOE-40", "/product?sku=MUG&live=1"} {
		database.gate.Add(readers) // the database stalls until all have arrived
		var statuses []int
		reads := database.during(func() {
			statuses = shoptest.AtOnce(readers, func(int) int {
				request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
				database.gate.Done()
				node.Router.ServeHTTP(reply, request)
				return reply.Code
			})
		})
		if len(reads) >= readers || !slices.Equal(slices.Compact(statuses), []int{http.StatusOK}) {
			t.Errorf("%s: %d readers made %d reads, and got %v", path, readers, len(reads), statuses)
		}
	}
}

func TestShippingAndTaxCostCheckoutNoQuery(t *testing.T) {
	t.Parallel()
	node, database := tapped(t)
	checkOut := func(guest, fields string) []string {
		request := httptest.NewRequest(http.MethodPost, "/checkout", strings.NewReader("key=k&sku=MUG&quantity=1&name=A&email=a@example.com&"+fields))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Cookie", "shop_guest=0123456789abcdef"+guest)
		reply := httptest.NewRecorder()
		statements := database.during(func() { node.Router.ServeHTTP(reply, request) })
		if reply.Code != http.StatusSeeOther || reply.Body.Len() != 0 {
			t.Fatalf("got %d %s", reply.Code, reply.Body)
		}
		return statements
	}
	checkOut("0", "total=1800&address=B") // so that the address's row of holds exists both times
	plain := checkOut("1", "total=1800&address=B")
	if err := node.Settings.Update(t.Context(), func(s *settings.Settings) {
		s.Zones = []settings.Zone{{Name: "Home", Countries: []string{"HK"}, Shipping: 200, TaxRates: map[string]pricing.Percent{"standard": 100_000}}}
	}); err != nil {
		t.Fatal(err)
	}
	if zoned := checkOut("2", "total=2200&country=HK&line1=1+Quay"); !slices.Equal(zoned, plain) {
		t.Errorf("with a zone checkout ran %q, and without %q", zoned, plain)
	}
}
