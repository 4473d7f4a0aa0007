package shoptest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
)

// A Client calls one shop's API. Its methods are safe in any goroutine, except where they say that they end the test.
type Client struct {
	URL   string // of the site, with no slash at the end
	Token string
	HTTP  *http.Client
	t     testing.TB
}

// NewClient makes a client with the admin token.
func NewClient(t testing.TB, site string) *Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 1024}
	t.Cleanup(transport.CloseIdleConnections)
	return &Client{URL: site, Token: Token, HTTP: &http.Client{Transport: transport, Timeout: time.Minute}, t: t}
}

// A Call is one request to the API.
type Call struct {
	Method, Path string // the path is below /api/v1
	Key          string
	Body         any // a string is sent as it is, and anything else as JSON
}

// A Reply is the answer to a Call. Its Status is 0 if none came.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	Err    error
}

// Once sends a call one time.
func (c *Client) Once(call Call) Reply {
	var body []byte
	var err error
	switch value := call.Body.(type) {
	case nil:
	case string:
		body = []byte(value)
	default:
		if body, err = json.Marshal(value); err != nil {
			return Reply{Err: err}
		}
	}
	request, err := http.NewRequest(call.Method, c.URL+api.Prefix+call.Path, bytes.NewReader(body))
	if err != nil {
		return Reply{Err: err}
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	if call.Key != "" {
		request.Header.Set("Idempotency-Key", call.Key)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return Reply{Err: err}
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return Reply{Err: err}
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}
}

// Do sends a call again for as long as the answer is 503, as the API asks of its clients.
func (c *Client) Do(call Call) Reply {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if reply := c.Once(call); reply.Status != http.StatusServiceUnavailable || time.Now().After(deadline) {
			return reply
		}
	}
}

func (r Reply) String() string { return fmt.Sprintf("%d %s %v", r.Status, r.Body, r.Err) }

// Problem is the reply as a problem, or zero.
func (r Reply) Problem() api.Problem { return loosely[api.Problem](r, r.Status >= 400) }

// Order is the reply as an order, or zero.
func (r Reply) Order() api.Order { return loosely[api.Order](r, r.Status < 400) }

// Outcome is a refusal's code, or else the status as text: something to count replies by.
func (r Reply) Outcome() string {
	if code := r.Problem().Code; code != "" {
		return code
	}
	return fmt.Sprint(r.Status)
}

func loosely[T any](r Reply, fits bool) (value T) {
	if fits {
		_ = json.Unmarshal(r.Body, &value) // the zero value fails the test's own check
	}
	return value
}

// Must decodes a reply, and ends the test unless it has the given status.
func Must[T any](t testing.TB, r Reply, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal(r.Body, &value); r.Status != status || err != nil {
		t.Fatalf("got %v (%v), want status %d", r, err, status)
	}
	return value
}

// AddProduct creates a product that costs 100, or ends the test.
func (c *Client) AddProduct(sku string, stock int64, options ...func(*api.NewProduct)) api.Product {
	c.t.Helper()
	product := api.NewProduct{SKU: sku, Name: sku, Price: new(int64(100)), Stock: &stock}
	for _, option := range options {
		option(&product)
	}
	return Must[api.Product](c.t, c.Do(Call{Method: "POST", Path: "/products", Body: product}), http.StatusCreated)
}

// Product reads a product, or ends the test.
func (c *Client) Product(sku string) api.Product {
	c.t.Helper()
	return Must[api.Product](c.t, c.Do(Call{Method: "GET", Path: "/products/" + url.PathEscape(sku)}), http.StatusOK)
}

// GetOrder reads an order, or ends the test.
func (c *Client) GetOrder(id string) api.Order {
	c.t.Helper()
	return Must[api.Order](c.t, c.Do(Call{Method: "GET", Path: "/orders/" + id}), http.StatusOK)
}

// Cart is an order for one unit of each SKU.
func Cart(customer string, skus ...string) api.NewOrder {
	order := api.NewOrder{Customer: customer}
	for _, sku := range skus {
		order.Lines = append(order.Lines, api.NewLine{SKU: sku, Quantity: 1})
	}
	return order
}

// Place places an order under a new key. An empty strategy is the node's default.
func (c *Client) Place(strategy string, order api.NewOrder) Reply {
	return c.Do(Call{Method: "POST", Path: "/orders?strategy=" + strategy, Key: rand.Text(), Body: order})
}

// Step takes a step, such as pay, on an order.
func (c *Client) Step(strategy, id, step string, body any) Reply {
	return c.Do(Call{Method: "POST", Path: "/orders/" + id + "/" + step + "?strategy=" + strategy, Body: body})
}

// AtOnce runs fn(0) to fn(n-1) at the same moment, and gives their results.
func AtOnce[T any](n int, fn func(i int) T) []T {
	results, start := make([]T, n), make(chan struct{})
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			<-start
			results[i] = fn(i)
		})
	}
	close(start)
	all.Wait()
	return results
}

// Tally counts replies by Outcome.
func Tally(replies []Reply) map[string]int {
	tally := map[string]int{}
	for _, reply := range replies {
		tally[reply.Outcome()]++
	}
	return tally
}
