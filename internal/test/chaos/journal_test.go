package chaos

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/wait"
)

// The products. Only scarce and awaited ever run out, and only limited has a limit.
const (
	hot     = "hot"
	scarce  = "scarce"
	awaited = "awaited" // sold before it arrives
	limited = "limited"
	limit   = 2
	plenty  = 10_000_000
	price   = 100 // of each of shoptest's products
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

	stripe *fakestripe.Server               // where buyers pay; nil in a shop that only takes orders
	inbox  func(phone string) (text string) // the latest that a phone got
	feed   feedReader

	mu       sync.Mutex
	supply   map[string]int64 // units ever put on sale
	shelves  map[shelf]int64  // units on hand
	orders   []*entry
	signIns  []signIn
	done     map[string]int // what clients got done besides placing orders, by kind
	findings findings       // those that need no database
}

// An entry is one order, under one key, which is also the order's reference.
type entry struct {
	order     api.NewOrder
	strategy  string
	answers   []answer
	status    api.Status  // the last that the shop confirmed
	confirmed []api.Order // as each reply showed it

	// The rest is the client's own arithmetic.
	lines     map[string]*line
	shipments int
	refunded  int64     // of its own payment
	pages     []string  // at Stripe, that the buyer was sent to
	payments  []payment // at Stripe
}

// A line counts an order's units of one product.
type line struct{ ordered, shipped, cancelled, returned, restocked int64 }

func (l *line) waiting() int64 { return l.ordered - l.shipped - l.cancelled }

func (e *entry) id() string { return e.answers[0].Order().ID }

func (e *entry) setLines(lines []api.NewLine) {
	e.lines = map[string]*line{}
	for _, asked := range lines {
		if e.lines[asked.SKU] == nil {
			e.lines[asked.SKU] = &line{}
		}
		e.lines[asked.SKU].ordered += asked.Quantity
	}
}

func (e *entry) total() (sum int64) {
	for _, l := range e.lines {
		sum += l.ordered * price
	}
	return sum
}

// confirm notes an order as the shop has just shown it.
func (e *entry) confirm(o api.Order) { e.status, e.confirmed = o.Status, append(e.confirmed, o) }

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
	j := &journal{t: t, nodes: nodes, retryFor: 2 * time.Minute, supply: map[string]int64{}, shelves: map[shelf]int64{}, done: map[string]int{}, findings: findings{}}
	add := func(sku string, stock int64, options ...func(*api.NewProduct)) {
		nodes[0].AddProduct(sku, stock, options...)
		j.supply[sku], j.shelves[shelf{sku, front}] = stock, stock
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

func (j *journal) count(what string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.done[what]++
}

func (j *journal) newKey() string { return fmt.Sprint("key-", j.keys.Add(1)) }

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

// expect is retryUntilKnown for a call that the shop has no cause to refuse.
func (j *journal) expect(r route, call shoptest.Call) (a answer, granted bool) {
	a = j.retryUntilKnown(r, call)
	return a, j.granted(call, a)
}

// granted notes any refusal as a wrong answer.
func (j *journal) granted(call shoptest.Call, a answer) bool {
	if a.Status/100 != 2 && !unknown(a.Reply) {
		j.note(wrongAnswer, "%s %s (retried: %v): %v", call.Method, call.Path, a.retried, a.Reply)
	}
	return a.Status/100 == 2
}

// ask is expect for a call whose reply matters.
func ask[T any](j *journal, r route, call shoptest.Call) (value T, granted bool) {
	a, granted := j.expect(r, call)
	if !granted {
		return value, false
	}
	if err := json.Unmarshal(a.Body, &value); err != nil {
		j.note(wrongAnswer, "%s: %v", call.Path, err)
		return value, false
	}
	return value, true
}

// await asks again and again, as a person who waits would, and reports whether done came true in time.
func (j *journal) await(patience time.Duration, done func() bool) bool {
	for deadline, pause := time.Now().Add(patience), 50*time.Millisecond; !done(); pause = min(2*pause, 500*time.Millisecond) {
		if time.Now().After(deadline) || !wait.Sleep(j.t.Context(), pause) {
			return false
		}
	}
	return true
}

// place sends an order by each route at once, under one key.
func (j *journal) place(strategy string, order api.NewOrder, routes ...route) *entry {
	order.Reference = j.newKey()
	call := shoptest.Call{Method: "POST", Path: "/orders?strategy=" + strategy, Key: order.Reference, Body: order}
	e := &entry{order: order, strategy: strategy}
	e.answers = shoptest.AtOnce(len(routes), func(i int) answer { return j.retryUntilKnown(routes[i], call) })
	if e.setLines(order.Lines); e.answers[0].accepted() {
		e.confirm(e.answers[0].Order())
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.orders = append(j.orders, e)
	return e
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
