package bench

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

var signingSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("only ever used on loopback......"))

var codeRuns atomic.Int64

func messageWorkloads() []workload {
	webhooks := func(url string) []string { return []string{"--webhook-url", url, "--webhook-secret", signingSecret} }
	all := []workload{
		{"webhooks", func(r *fixture) figures { return r.delivered(r.hot(), webhooks, "") }},
		{"sale", func(r *fixture) figures { return r.delivered(r.sale(), webhooks, "") }},
		{"feed", (*fixture).feed},
		{"email", (*fixture).emails},
		{"shopper", (*fixture).shoppers},
	}
	for n, strategy := range []string{"unique-index", "cas", "for-update"} {
		all = append(all, workload{"sms/" + strategy, func(r *fixture) figures {
			first := int(codeRuns.Add(1)%10) * 100_000 // a repeated run needs phones that are not cooling down
			codes := traffic{status: http.StatusAccepted, build: func(i int, request *load.Request) {
				callAPI(request, http.MethodPost, "/sms/codes?strategy="+strategy)
				request.SetBodyString(fmt.Sprintf(`{"phone":"+1415%d%06d"}`, 2+n, first+i))
			}}
			return r.delivered(codes, gatewayFlags, `"code"`)
		}})
	}
	return all
}

func gatewayFlags(url string) []string {
	return []string{"--sms-provider=http", "--sms-url", url, "--sms-secret", signingSecret, "--sms-countries=US", "--sms-codes-per-day=10000000"}
}

// sale is orders for a product with a limit, from 20,000 customers who come back.
func (r *fixture) sale() traffic {
	product := r.addProduct(func(p *catalog.Product) { p.LimitPerCustomer = 1000 })
	return traffic{status: http.StatusCreated, build: func(i int, request *load.Request) {
		callAPI(request, http.MethodPost, "/orders")
		request.Header.Set("Idempotency-Key", r.nonce+strconv.Itoa(i))
		request.SetBodyString(fmt.Sprintf(`{"customer":"past-%d","lines":[{"sku":%q,"quantity":1}]}`, r.draw(i, 0)%20_000, product))
	}}
}

// feed times one reader over the events of a backlog of orders.
func (r *fixture) feed() figures {
	node := r.serve()
	read := func(cursor string) (int, string) {
		page := shoptest.Must[struct {
			Items []struct{} `json:"items"`
			Next  string     `json:"next"`
		}](r, node.Do(shoptest.Call{Method: http.MethodGet, Path: "/events?limit=1000&cursor=" + cursor}), http.StatusOK)
		return len(page.Items), page.Next
	}
	_, cursor := read("latest")
	r.pendingOrders(sku(7), 0)
	start, events := time.Now(), 0
	for more := 1; more > 0; events += more {
		more, cursor = read(cursor)
	}
	return figures{rate: float64(events) / time.Since(start).Seconds()}
}

// emails times the emails of a twentieth of a backlog of orders, until a local server has them all.
func (r *fixture) emails() figures {
	server, count := smtptest.New(r, smtptest.Plain), r.backlog/20
	var taken atomic.Int64
	server.At(smtptest.Taken, func() error { taken.Add(1); return nil })
	r.serve("--smtp-url", server.URL(), "--mail-from=shop@example.com", "--public-url=http://127.0.0.1")
	start := time.Now()
	r.each(count, func(i int) error {
		_, err := r.place(order.Request{
			Customer: "c", Lines: []order.Line{{SKU: sku(7), Quantity: 1}}, Contact: order.Contact{Email: fmt.Sprintf("%s%d@example.com", r.nonce, i)},
		})
		return err
	})
	testdb.Eventually(r, "every email has arrived", func() bool { return taken.Load() >= int64(count) })
	return figures{rate: float64(count) / time.Since(start).Seconds()}
}

// delivered drives traffic in which each request causes one message, and times until a local receiver has them all.
// It counts only bodies that contain mark, since earlier workloads may have left texts about their orders.
func (r *fixture) delivered(t traffic, flags func(url string) []string, mark string) figures {
	var received, sent atomic.Int64
	var mu sync.Mutex
	var longest time.Duration
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); !bytes.Contains(body, []byte(mark)) {
			return
		}
		made, _ := strconv.ParseInt(request.Header.Get("Webhook-Id")[len("msg_"):][:12], 16, 64) // an id begins with its time
		mu.Lock()
		defer mu.Unlock()
		longest = max(longest, time.Since(time.UnixMilli(made)))
		received.Add(1)
	}))
	r.Cleanup(receiver.Close)
	plan := r.plan(t, r.serve(flags(receiver.URL)...))
	plan.Progress = func(done int, _ time.Duration) { sent.Store(int64(done)) }
	start := time.Now()
	f := r.runPlan(plan)
	testdb.Eventually(r, "every message has arrived", func() bool { return received.Load() >= sent.Load()-int64(f.errors) })
	mu.Lock()
	defer mu.Unlock()
	return f.with("delivered/s", float64(received.Load())/time.Since(start).Seconds()).with("longest-wait-ms", longest.Seconds()*1000)
}
