package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// roundRobin starts at the ith node, and retries on the next.
func (j *journal) roundRobin(i int) route {
	i %= len(j.nodes)
	return via(slices.Concat(j.nodes[i:], j.nodes[:i])...)
}

// startTraffic keeps clients shopping until stop is called, which waits until each knows how its last request ended.
func (j *journal) startTraffic(routes func(client int) route) (stop func()) {
	ctx, cancel := context.WithCancel(j.t.Context())
	var clients sync.WaitGroup
	for i := range scale(9, 24) {
		s := shopper{j, rand.New(rand.NewPCG(*seed, uint64(i))), routes(i), routes(i + 1)}
		clients.Go(func() {
			for ctx.Err() == nil {
				s.act()
				time.Sleep(time.Duration(s.random.IntN(60)) * time.Millisecond)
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

// act places one order and sees it through, or else delivers goods.
func (s shopper) act() {
	// Few enough customers are about at a time that they meet the limit, on several nodes at once.
	order := shoptest.Cart(fmt.Sprint("customer-", s.keys.Load()/100, "-", s.random.IntN(3)))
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
		strategy := pick(s.random, stepStrategies)
		ok = ok && s.step(s.usual, strategy, e, step)
	}
}
