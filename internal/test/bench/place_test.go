package bench

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// ordering is traffic in which new customers place orders of some lines each. product names line n of order i.
func (r *fixture) ordering(lines int, product func(i, n int) string) traffic {
	return traffic{status: http.StatusCreated, build: func(i int, request *load.Request) {
		callAPI(request, http.MethodPost, "/orders")
		request.Header.Set("Idempotency-Key", r.nonce+strconv.Itoa(i))
		request.AppendBodyString(`{"customer":"` + r.nonce + strconv.FormatUint(r.draw(i, -1)%1e9, 10) + `","lines":[`)
		for n := range lines {
			if n > 0 {
				request.AppendBodyString(",")
			}
			request.AppendBodyString(`{"sku":"` + product(i, n) + `","quantity":1}`)
		}
		request.AppendBodyString("]}")
	}}
}

func (r *fixture) ordersFor(sku string) traffic {
	return r.ordering(1, func(int, int) string { return sku })
}

// startSale orders a product at full load, until end is called or the workload is over.
func (r *fixture) startSale(sku string, node *shoptest.Process) (end func() load.Result) {
	return r.start(r.ordersFor(sku), node)
}

func (r *fixture) start(t traffic, node *shoptest.Process) (end func() load.Result) {
	ctx, stop := context.WithCancel(r.Context())
	plan := r.plan(t, node)
	plan.Duration = 2 * time.Minute
	sold := make(chan load.Result, 1)
	go func() {
		result, _ := load.Run(ctx, plan) // it ends by being cancelled
		sold <- result
	}()
	return func() load.Result {
		stop()
		return <-sold
	}
}

// rangeSize is how many products sell in spread and carts, so that these ask the same of a shop of any size.
const rangeSize = 1000

// inRange is the k-th of those products, which lie evenly through the catalogue.
func (r *fixture) inRange(k int) string { return sku(k * r.products / rangeSize) }

func (r *fixture) hot() traffic { return r.ordersFor(sku(7)) }

func (r *fixture) carts() traffic {
	return r.ordering(3, func(i, n int) string { return r.inRange(r.skewed(i, n, rangeSize)) })
}

func placeWorkloads() []workload {
	placing := func(name string, make func(*fixture) traffic, flags ...string) workload {
		return workload{"place/" + name, func(r *fixture) figures {
			node := r.serve(flags...)
			return r.drive(make(r), node).with("MiB", r.residentMiB(node))
		}}
	}
	return []workload{
		placing("hot", (*fixture).hot),
		placing("spread", func(r *fixture) traffic {
			return r.ordering(1, func(i, n int) string { return r.inRange(r.uniform(i, n) % rangeSize) })
		}),
		placing("every-product", func(r *fixture) traffic { return r.ordering(1, func(i, n int) string { return sku(r.uniform(i, n)) }) }),
		placing("carts", (*fixture).carts),
		placing("500-lines", func(r *fixture) traffic {
			t := r.ordering(500, func(i, n int) string { return sku((r.uniform(i, 0) + n) % r.products) })
			t.connections = min(32, r.connections)
			return t
		}),
		{"place/beside-huge", func(r *fixture) figures { return r.besideHuge(r.addProduct(func(*catalog.Product) {})) }},
		{"place/among-huge", func(r *fixture) figures { return r.besideHuge(sku(7)) }},
		placing("limited", func(r *fixture) traffic {
			return r.ordersFor(r.addProduct(func(p *catalog.Product) { p.Group, p.LimitPerCustomer = p.SKU, 3 }))
		}),
		placing("sold-out", func(r *fixture) traffic {
			t := r.ordersFor(r.addProduct(func(p *catalog.Product) { p.Stock = 0 }))
			t.status = http.StatusConflict
			return t
		}),
		placing("replays", func(r *fixture) traffic {
			t := r.hot()
			fresh, keys := t.build, 4*r.connections
			t.build = func(i int, request *load.Request) { fresh(i%keys, request) }
			return t
		}),
		placing("one-client", func(r *fixture) traffic {
			t := r.hot()
			t.connections = 1
			return t
		}),
		placing("quote", (*fixture).quotes),
		placing("checkout", (*fixture).checkouts, "--trusted-proxy=127.0.0.1"),
	}
}

func (r *fixture) quotes() traffic {
	setZones := func(zones ...settings.Zone) {
		r.check(r.Settings.Update(context.WithoutCancel(r.Context()), func(s *settings.Settings) { s.Zones = zones }))
	}
	setZones(settings.Zone{Name: "Home", Countries: []string{"DE"}, Shipping: 490})
	r.Cleanup(func() { setZones() }) // a large shop goes on to other workloads
	return traffic{status: http.StatusOK, build: func(i int, request *load.Request) {
		callAPI(request, http.MethodPost, "/quotes")
		request.SetBodyString(`{"lines":[{"sku":"` + sku(r.uniform(i, 0)) + `","quantity":2}],"ship_to":{"country":"DE"}}`)
	}}
}

// besideHuge times orders for one product while eight clients order the first 2,000 products at once.
func (r *fixture) besideHuge(product string) figures {
	node := r.serve()
	huge, small := r.ordering(min(2000, r.products), func(_, n int) string { return sku(n) }), r.ordersFor(product)
	huge.connections, small.connections = min(8, r.connections), min(8, r.connections)
	build, sold := huge.build, node.Product(sku(0)).Committed
	huge.build = func(i int, request *load.Request) { build(-1-i, request) } // keys apart from the small orders'
	end := r.start(huge, node)
	testdb.Eventually(r, "the huge orders have begun", func() bool { return node.Product(sku(0)).Committed > sold })
	return r.drive(small, node).with("huge/s", end().RateOf(expected))
}

// checkouts are guests, each from an address of their own, so that the default caps are at work.
func (r *fixture) checkouts() traffic {
	network := r.nonce[0]
	return traffic{status: http.StatusSeeOther, build: func(i int, request *load.Request) {
		guest := fmt.Sprintf("%s%014d", r.nonce, i)
		request.Header.SetMethod(http.MethodPost)
		request.Header.SetRequestURI("/checkout")
		request.Header.SetContentType("application/x-www-form-urlencoded")
		request.Header.Set("Cookie", "shop_guest="+guest)
		request.Header.Set("X-Forwarded-For", fmt.Sprintf("2001:db8:%x:%x::1", uint16(r.draw(i, int(network))), uint16(i)))
		request.SetBodyString("key=" + guest + "&sku=" + sku(7) + "&quantity=1&total=1950&name=A+Buyer&address=1+Example+Road&email=buyer%40example.com")
	}}
}

func strategyWorkloads() []workload {
	var all []workload
	for _, strategy := range []string{"cas", "for-update", "unique-index", "atomic"} {
		choose := "--strategy=place-order=" + strategy
		all = append(all,
			workload{"strategy/" + strategy, func(r *fixture) figures { return r.drive(r.hot(), r.serve(choose)) }},
			workload{"strategy/" + strategy + "-unbatched", func(r *fixture) figures { return r.drive(r.hot(), r.serve(choose, "--max-batch=1")) }},
		)
	}
	return all
}
