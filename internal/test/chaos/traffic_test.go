package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// roundRobin starts at the ith node, and retries on the next.
func (j *journal) roundRobin(i int) route {
	i %= len(j.nodes)
	return via(slices.Concat(j.nodes[i:], j.nodes[:i])...)
}

// A role is what one client does again and again, with a pause of that length on average.
type role struct {
	act   func(shopper)
	pause time.Duration
}

// roles has one for each client. A shop without providers gets whole orders alone, which the released version takes too.
func (j *journal) roles() []role {
	several := func(n int, act func(shopper), pause time.Duration) []role {
		return slices.Repeat([]role{{act, pause}}, n)
	}
	if j.stripe == nil {
		return several(scale(9, 24), shopper.act, 30*time.Millisecond)
	}
	const pause = 200 * time.Millisecond
	return slices.Concat(
		several(scale(3, 8), shopper.act, pause),
		several(scale(2, 6), shopper.buyInParts, pause),
		several(scale(5, 16), shopper.buyAtStripe, pause),
		several(scale(1, 2), shopper.preorder, pause),
		several(scale(1, 3), shopper.signIn, pause),
		[]role{{stockKeeper(hot), pause}, {stockKeeper(otherSKUs[0]), pause}, {shopper.readFeed, pause / 2}},
	)
}

// startTraffic keeps clients shopping until stop is called, which waits until each knows how its last request ended.
func (j *journal) startTraffic(routes func(client int) route) (stop func()) {
	return j.startClients(routes, j.roles())
}

func (j *journal) startClients(routes func(client int) route, roles []role) (stop func()) {
	ctx, cancel := context.WithCancel(j.t.Context())
	var clients sync.WaitGroup
	for i, role := range roles {
		s := shopper{j, rand.New(rand.NewPCG(*seed, uint64(i))), routes(i), routes(i + 1)}
		clients.Go(func() {
			for ctx.Err() == nil {
				role.act(s)
				time.Sleep(time.Duration(s.random.Int64N(int64(2 * role.pause))))
			}
		})
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	j.t.Cleanup(stop)
	return stop
}

// midSale is startTraffic, once it is well under way.
func (f *fleet) midSale() (stop func()) {
	stop, enough := f.startTraffic(f.roundRobin), f.keys.Load()+100
	testdb.Eventually(f.t, "the sale is under way", func() bool { return f.keys.Load() > enough })
	return stop
}

type shopper struct {
	*journal
	random       *rand.Rand
	usual, other route
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// cart is an order of a customer's. In a shop that sends messages it has a phone and a mailbox of its own.
func (s shopper) cart(customer string, skus ...string) api.NewOrder {
	order := shoptest.Cart(customer, skus...)
	if s.stripe != nil {
		order.Phone = s.newPhone()
		order.Email = order.Phone[1:] + "@example.com"
	}
	return order
}

// buy places an order under any strategy, and reports whether the shop took it.
func (s shopper) buy(order api.NewOrder) (*entry, bool) {
	e := s.place(pick(s.random, placeStrategies), order, s.usual)
	return e, e.answers[0].accepted()
}

// take is step under any strategy.
func (s shopper) take(e *entry, step string) bool {
	return s.step(s.usual, pick(s.random, stepStrategies), e, step)
}

// act places one order and sees it through, or else delivers goods.
func (s shopper) act() {
	// Few enough customers are about at a time that they meet the limit, on several nodes at once.
	order := s.cart(fmt.Sprint("customer-", s.keys.Load()/100, "-", s.random.IntN(3)))
	routes := []route{s.usual}
	var skus []string
	switch roll := s.random.IntN(100); {
	case roll < 3:
		s.restock(s.usual, scarce, 3)
		return
	case roll < 25:
		skus = []string{scarce, pick(s.random, otherSKUs)}
	case roll < 40:
		skus = []string{limited}
	case roll < 50: // a double click
		skus, routes = []string{hot}, append(routes, s.other)
	case roll < 75:
		skus = []string{pick(s.random, otherSKUs), hot, pick(s.random, otherSKUs)}
	default:
		skus = []string{hot}
	}
	order.Lines = shoptest.Cart("", skus...).Lines

	steps := pick(s.random, [][]string{{}, {"cancel"}, {"pay"}, {"pay", "ship"}, {"pay", "refund"}})
	var dawdle time.Duration
	if len(steps) == 0 {
		order.HoldSeconds = new(int64(1))
		if s.random.IntN(10) == 0 { // pays just as the hold ends
			steps, dawdle = []string{"pay"}, time.Second+time.Duration(s.random.IntN(500))*time.Millisecond
		}
	}
	e := s.place(pick(s.random, placeStrategies), order, routes...)
	time.Sleep(dawdle)
	ok := e.answers[0].accepted()
	for _, step := range steps {
		ok = ok && s.take(e, step)
	}
}
