package storefront_test

import (
	"context"
	"database/sql/driver"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"shop/internal/app"
	"shop/internal/order"
	"shop/internal/shoptest"
	"shop/internal/testdb"
)

// A tap notes statements. Its connections offer only Prepare, so each statement passes through that.
type tap struct {
	mu         sync.Mutex
	statements []string
	gate       sync.WaitGroup // statements wait for it
}

type tappedConnector struct {
	driver.Connector
	tap *tap
}

func (c tappedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	return tappedConn{conn, c.tap}, err
}

type tappedConn struct {
	driver.Conn
	tap *tap
}

func (c tappedConn) Prepare(query string) (driver.Stmt, error) {
	c.tap.gate.Wait()
	c.tap.mu.Lock()
	c.tap.statements = append(c.tap.statements, query)
	c.tap.mu.Unlock()
	return c.Conn.Prepare(query)
}

func (p *tap) during(work func()) []string {
	p.statements = nil
	work()
	return p.statements
}

// tapped builds a demo node that runs no jobs, so that every statement is a request's.
func tapped(t *testing.T) (*app.App, *tap) {
	config, p := app.DefaultConfig(testdb.DSN(t)), &tap{}
	config.Demo = true
	config.Wrap = append(config.Wrap, func(c driver.Connector) driver.Connector { return tappedConnector{c, p} })
	node, err := app.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Close() })
	return node, p
}

func TestGuestCheckoutCostsOnlyThePipeline(t *testing.T) {
	t.Parallel()
	node, tap := tapped(t)
	pipeline := tap.during(func() {
		_, err := node.Orders.Place(t.Context(), order.Request{
			Key: "k", Customer: "c", Lines: []order.Line{{SKU: "MUG", Quantity: 1}},
			HoldCaps: []order.HoldCap{{Holder: "session", Max: 2}, {Holder: "address", Max: 5}},
		})
		if err != nil {
			t.Fatal(err)
		}
	})

	request := httptest.NewRequest(http.MethodPost, "/checkout", strings.NewReader("key=k&sku=MUG&quantity=1&name=A&address=B&email=a@example.com"))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Cookie", "shop_guest=0123456789abcdef")
	reply := httptest.NewRecorder()
	checkout := tap.during(func() { node.Router.ServeHTTP(reply, request) })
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
	node, tap := tapped(t)
	for _, path := range []string{"/", "/product?sku=SHOE-40", "/product?sku=MUG&live=1"} {
		tap.gate.Add(readers) // the database stalls until all have arrived
		var statuses []int
		reads := tap.during(func() {
			statuses = shoptest.AtOnce(readers, func(int) int {
				request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
				tap.gate.Done()
				node.Router.ServeHTTP(reply, request)
				return reply.Code
			})
		})
		if len(reads) >= readers || !slices.Equal(slices.Compact(statuses), []int{http.StatusOK}) {
			t.Errorf("%s: %d readers made %d reads, and got %v", path, readers, len(reads), statuses)
		}
	}
}
