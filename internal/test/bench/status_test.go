package bench

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/testdb"
)

func statusWorkloads() []workload {
	stepping := func(name string, step order.Step, flags ...string) workload {
		return workload{"status/" + name, func(r *fixture) figures {
			ids := r.shuffledOrders(step == order.Ship)
			return r.drive(traffic{status: http.StatusOK, requests: len(ids), build: func(i int, request *load.Request) {
				callAPI(request, http.MethodPost, "/orders/"+ids[i]+"/"+string(step))
			}}, r.serve(flags...))
		}}
	}
	return []workload{
		stepping("pay", order.Pay),
		stepping("cancel", order.Cancel),
		stepping("ship", order.Ship),
		changing("edit", false, http.MethodPatch, "", `{"lines":[{"sku":"`+sku(7)+`","quantity":2}]}`, http.StatusOK),
		changing("shipment", true, http.MethodPost, "/shipments", `{"carrier":"DHL","tracking":"00340434161094042557"}`, http.StatusCreated),
		changing("refund", true, http.MethodPost, "/refunds", `{"amount":500,"reason":"Late"}`, http.StatusCreated),
		stepping("cancel-cas", order.Cancel, "--strategy=order-status=cas"),
		stepping("cancel-unique-index", order.Cancel, "--strategy=order-status=unique-index"),
		{"status/expire", (*fixture).massExpiry},
		{"status/expire-one", (*fixture).expiryLag},
	}
}

func (r *fixture) shuffledOrders(paid bool) []string {
	ids := r.pendingOrders(sku(7), 0)
	if paid {
		r.each(len(ids), func(i int) error { return r.apply(ids[i], order.Pay) })
	}
	// Payments do not come in the order of sale. An id's end is random.
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(a[len(a)-8:], b[len(b)-8:]) })
	return ids
}

// changing sends one body to each of a backlog of orders.
func changing(name string, paid bool, method, path, body string, status int) workload {
	return workload{"status/" + name, func(r *fixture) figures {
		ids := r.shuffledOrders(paid)
		return r.drive(traffic{status: status, requests: len(ids), build: func(i int, request *load.Request) {
			callAPI(request, method, "/orders/"+ids[i]+path)
			request.Header.Set("Idempotency-Key", r.nonce)
			request.SetBodyString(body)
		}}, r.serve())
	}}
}

// massExpiry ends a backlog of holds together, while new orders for the same product go on at full load.
func (r *fixture) massExpiry() figures {
	product := r.addProduct(func(*catalog.Product) {})
	r.pendingOrders(product, time.Microsecond) // no node is running yet to expire them
	start := time.Now()
	node := r.serve()

	endSale := r.startSale(product, node)
	testdb.Eventually(r, "the holds have ended", func() bool {
		return !testdb.Value[bool](r, r.DB, "SELECT EXISTS (SELECT 1 FROM orders WHERE status = 'pending' AND expires_at < NOW(6))")
	})
	took := time.Since(start)
	sales := endSale()
	f := figures{rate: float64(r.backlog) / took.Seconds(), p50: sales.P50, p99: sales.P99, errors: sales.Errors + sales.Replies - sales.Outcomes[expected]}
	return f.with("s", took.Seconds()).with("new-orders/s", sales.RateOf(expected))
}

// expiryLag is the time from a hold's end until its stock is back, on an idle shop.
func (r *fixture) expiryLag() figures {
	r.serve()
	lags := make([]time.Duration, 20)
	r.each(len(lags), func(i int) error {
		id, err := r.place(order.Request{Customer: "c", Lines: []order.Line{{SKU: sku(7), Quantity: 1}}, Hold: r.duration * time.Duration(i+1) / 21})
		if err != nil {
			return err
		}
		placed, err := r.Orders.Get(r.Context(), id)
		end := time.Now().Add(placed.HoldLeft)
		for o := placed; err == nil && o.Status == order.Pending; o, err = r.Orders.Get(r.Context(), id) {
			time.Sleep(5 * time.Millisecond)
		}
		lags[i] = time.Since(end)
		return err
	})
	return timed(lags, r.duration)
}

// timed gives the figures of calls that took elapsed in all.
func timed(latencies []time.Duration, elapsed time.Duration) figures {
	slices.Sort(latencies)
	return figures{rate: float64(len(latencies)) / elapsed.Seconds(), p50: load.Percentile(latencies, 50), p99: load.Percentile(latencies, 99)}
}
