package chaos

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
)

// The products. Only scarce ever runs out, and only limited has a limit.
const (
	hot     = "hot"
	scarce  = "scarce"
	limited = "limited"
	limit   = 2
	plenty  = 10_000_000
)

var (
	otherSKUs       = []string{"a", "b", "c", "d", "e", "f"}
	placeStrategies = []string{"cas", "for-update", "unique-index", "atomic"}
	stepStrategies  = []string{"for-update", "cas", "unique-index"}
)

// A journal is all that clients asked and were told. It knows nothing of how the shop works.
type journal struct {
	t        *testing.T
	nodes    []*node
	retryFor time.Duration // how long a client retries a request whose outcome is unknown
	keys     atomic.Int64
	retried  atomic.Int64 // requests whose outcome was unknown at first
	landed   atomic.Int64 // those of them that turned out to have been committed

	mu       sync.Mutex
	supply   map[string]int64 // units ever put on sale
	orders   []*entry
	findings findings // those that need no database
}

// An entry is one order, under one key, which is also the order's reference.
type entry struct {
	order    api.NewOrder
	strategy string
	answers  []answer
	status   api.Status // the last that the shop confirmed
}

// An answer is the reply that ended a request's retries.
type answer struct {
	shoptest.Reply
	asked   time.Time // when the last attempt began
	retried bool
}

func (a answer) accepted() bool { return a.Status == http.StatusCreated }

func unknown(r shoptest.Reply) bool { return r.Status == 0 || r.Status >= 500 }

func newJournal(t *testing.T, nodes []*node) *journal {
	t.Helper()
	j := &journal{t: t, nodes: nodes, retryFor: 2 * time.Minute, supply: map[string]int64{}, findings: findings{}}
	add := func(sku string, stock int64, options ...func(*api.NewProduct)) {
		nodes[0].AddProduct(sku, stock, options...)
		j.supply[sku] = stock
	}
	for _, sku := range append([]string{hot}, otherSKUs...) {
		add(sku, plenty)
	}
	add(scarce, 5)
	add(limited, plenty, func(p *api.NewProduct) { p.LimitPerCustomer = new(int64(limit)) })
	return j
}

func (j *journal) note(k kind, format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.findings.add(k, format, args...)
}

// A route gives the reply to a call's nth attempt.
type route func(attempt int, call shoptest.Call) shoptest.Reply

// via takes nodes in turn. It soon gives up on an attempt, so that retries race with originals that are still alive.
func via(nodes ...*node) route {
	return func(attempt int, call shoptest.Call) shoptest.Reply {
		time.Sleep(time.Duration(min(attempt, 5)) * 20 * time.Millisecond)
		client := *nodes[attempt%len(nodes)].client.Load()
		client.HTTP = &http.Client{Transport: client.HTTP.Transport, Timeout: 2 * time.Second << min(attempt/3, 3)}
		return client.Once(call)
	}
}

// retryUntilKnown sends a call, with the same key, until its outcome is known.
func (j *journal) retryUntilKnown(r route, call shoptest.Call) (a answer) {
	for attempt, deadline := 0, time.Now().Add(j.retryFor); ; attempt++ {
		a.asked, a.retried = time.Now(), attempt > 0
		if a.Reply = r(attempt, call); !unknown(a.Reply) {
			if a.retried && a.Header.Get("Idempotent-Replayed") != "" {
				j.landed.Add(1)
			}
			return a
		}
		if attempt == 0 {
			j.retried.Add(1)
		}
		if a.Status == http.StatusInternalServerError || a.Status == http.StatusServiceUnavailable && a.Header.Get("Retry-After") == "" {
			j.note(wrongAnswer, "%s: %v", call.Path, a.Reply)
		}
		if time.Now().After(deadline) || j.t.Context().Err() != nil {
			j.note(leftUnknown, "%s %s: %v", call.Path, call.Key, a.Reply)
			return a
		}
	}
}

// place sends an order by each route at once, under one key.
func (j *journal) place(strategy string, order api.NewOrder, routes ...route) *entry {
	order.Reference = fmt.Sprint("key-", j.keys.Add(1))
	call := shoptest.Call{Method: "POST", Path: "/orders?strategy=" + strategy, Key: order.Reference, Body: order}
	e := &entry{order: order, strategy: strategy}
	e.answers = shoptest.AtOnce(len(routes), func(i int) answer { return j.retryUntilKnown(routes[i], call) })
	e.status = e.answers[0].Order().Status
	j.mu.Lock()
	defer j.mu.Unlock()
	j.orders = append(j.orders, e)
	return e
}

// step takes an accepted order a step further, and reports whether the shop did.
func (j *journal) step(r route, strategy string, e *entry, step string) bool {
	call := shoptest.Call{Method: "POST", Path: "/orders/" + e.answers[0].Order().ID + "/" + step + "?strategy=" + strategy}
	if step == "pay" {
		call.Body = api.Payment{Reference: "for " + e.order.Reference}
	}
	a := j.retryUntilKnown(r, call)
	paidTooLate := e.order.HoldSeconds != nil && a.Problem().NeedsRefund
	switch {
	case a.Status == http.StatusOK:
		e.status = a.Order().Status
	case paidTooLate:
		e.status = "expired"
	case !unknown(a.Reply):
		j.note(wrongAnswer, "%s: %v", call.Path, a.Reply)
	}
	return a.Status == http.StatusOK
}

func (j *journal) restock(r route, sku string, units int64) {
	a := j.retryUntilKnown(r, shoptest.Call{
		Method: "POST", Path: "/products/" + sku + "/adjustments", Key: fmt.Sprint("key-", j.keys.Add(1)),
		Body: api.NewAdjustment{Delta: units, Reason: "delivery"},
	})
	j.mu.Lock()
	defer j.mu.Unlock()
	if a.accepted() {
		j.supply[sku] += units
	} else if !unknown(a.Reply) {
		j.findings.add(wrongAnswer, "restock %s: %v", sku, a.Reply)
	}
}

// sell returns when each node has sold sku under each strategy.
func (j *journal) sell(sku string, nodes ...*node) {
	j.t.Helper()
	j.sellUnder(placeStrategies, sku, nodes...)
}

func (j *journal) sellUnder(strategies []string, sku string, nodes ...*node) {
	j.t.Helper()
	for _, e := range shoptest.AtOnce(len(nodes)*len(strategies), func(i int) *entry {
		return j.place(strategies[i/len(nodes)], shoptest.Cart("probe", sku), via(nodes[i%len(nodes)]))
	}) {
		if !e.answers[0].accepted() {
			j.t.Fatalf("%s is not selling under %s: %v", sku, e.strategy, e.answers[0].Reply)
		}
	}
}
