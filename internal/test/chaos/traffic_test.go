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

// trade keeps clients shopping until stop is called, which waits until each knows how its last request ended.
func (j *journal) trade(routes func(client int) route) (stop func()) {
	ctx, cancel := context.WithCancel(j.t.Context())
	var clients sync.WaitGroup
	for i := range scale(9, 24) {
		s := shopper{j, rand.New(rand.NewPCG(*seed, uint64(i))), routes(i), routes(i + 1)}
		clients.Go(func() {
			for ctx.Err() == nil {
				s.visit()
				time.Sleep(time.Duration(s.dice.IntN(60)) * time.Millisecond)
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

// midSale is trade, once it is well under way.
func (f *fleet) midSale() (stop func()) {
	stop, enough := f.trade(f.roundRobin), f.keys.Load()+100
	testdb.Eventually(f.t, "the sale is under way", func() bool { return f.keys.Load() > enough })
	return stop
}

type shopper struct {
	*journal
	dice         *rand.Rand
	usual, other route
}

func pick[T any](dice *rand.Rand, choices []T) T { return choices[dice.IntN(len(choices))] }

// visit places one order and sees it through, or else delivers goods.
func (s shopper) visit() {
	// Few enough customers are about at a time that they meet the limit, on several nodes at once.
	order := shoptest.Cart(fmt.Sprint("customer-", s.keys.Load()/100, "-", s.dice.IntN(3)))
	routes := []route{s.usual}
	var skus []string
	switch roll := s.dice.IntN(100); {
	case roll < 3:
		s.restock(s.usual, scarce, 3)
		return
	case roll < 25:
		skus = []string{scarce, pick(s.dice, shelf)}
	case roll < 40:
		skus = []string{limited}
	case roll < 50: // a double click
		skus, routes = []string{hot}, append(routes, s.other)
	case roll < 75:
		skus = []string{pick(s.dice, shelf), hot, pick(s.dice, shelf)}
	default:
		skus = []string{hot}
	}
	order.Lines = shoptest.Cart("", skus...).Lines

	steps := pick(s.dice, [][]string{{}, {"cancel"}, {"pay"}, {"pay", "ship"}, {"pay", "refund"}})
	var dawdle time.Duration
	if len(steps) == 0 {
		order.HoldSeconds = new(int64(1))
		if s.dice.IntN(10) == 0 { // pays just as the hold ends
			steps, dawdle = []string{"pay"}, time.Second+time.Duration(s.dice.IntN(500))*time.Millisecond
		}
	}
	e := s.place(pick(s.dice, placeStrategies), order, routes...)
	time.Sleep(dawdle)
	ok := e.answers[0].accepted()
	for _, step := range steps {
		strategy := pick(s.dice, stepStrategies)
		ok = ok && s.step(s.usual, strategy, e, step)
	}
}
