package bench

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func stockWorkloads() []workload {
	return []workload{{"stock/count", (*fixture).countDuringASale}, {"stock/transfer", (*fixture).transfers}}
}

// countDuringASale times counts that change 5,000 products, one of which is selling at full load.
func (r *fixture) countDuringASale() figures {
	name := func(i int) string { return fmt.Sprintf("COUNT-%s-%04d", r.nonce, i) }
	counts, times := make([]api.ProductCount, min(5000, r.backlog)), make([]time.Duration, 5)
	r.saveProducts(len(counts), name, func(int, *catalog.Product) {})
	node, hot := r.serve(), name(len(counts)/2)

	endSale := r.startSale(hot, node)
	testdb.Eventually(r, "the sale is on", func() bool { return node.Product(hot).Committed > 0 })
	var all time.Duration
	for round := range times {
		for i := range counts {
			counts[i] = api.ProductCount{SKU: name(i), OnHand: new(int64(plenty - 1 - round))}
		}
		start := time.Now()
		reply := node.Do(shoptest.Call{Method: http.MethodPost, Path: "/counts", Body: api.NewCount{Counts: counts}})
		times[round] = time.Since(start)
		all += times[round]
		shoptest.Must[api.CountResults](r, reply, http.StatusOK)
	}
	sales := endSale()
	f := timed(times, all)
	f.rate, f.errors = f.rate*float64(len(counts)), sales.Errors+sales.Replies-sales.Outcomes[expected]
	return f.with("orders/s", sales.RateOf(expected)).with("orders-p99-ms", sales.P99.Seconds()*1000)
}

func (r *fixture) transfers() figures {
	node := r.serve()
	node.AddLocation(r.nonce, "Second")
	return r.drive(traffic{status: http.StatusCreated, connections: min(32, r.connections), build: func(i int, request *load.Request) {
		callAPI(request, http.MethodPost, "/transfers")
		request.Header.Set("Idempotency-Key", r.nonce+strconv.Itoa(i))
		request.SetBodyString(`{"sku":"` + sku(r.uniform(i, 0)) + `","quantity":1,"from":"main","to":"` + r.nonce + `"}`)
	}}, node)
}
