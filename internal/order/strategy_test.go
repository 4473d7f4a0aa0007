package order_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
)

// beforeWrite runs hook in every strategy's transaction, between deciding and writing.
func beforeWrite(hook func()) option {
	return func(s *shop, c *order.Config) {
		c.PlaceStrategies = stock.Strategies(s.locker, order.Pool(s.db))
		for i, strategy := range c.PlaceStrategies {
			c.PlaceStrategies[i].Write = func(ctx context.Context, tx *store.Tx, changes []stock.Change) error {
				hook()
				return strategy.Write(ctx, tx, changes)
			}
		}
	}
}

func unguarded(s *shop, c *order.Config) {
	for i := range c.PlaceStrategies {
		c.PlaceStrategies[i].Guard = lock.NewGuard(s.db, lock.Never)
	}
}

// Two nodes each buy a unit. The first to decide waits for the other to decide
// too, which only a guard can prevent.
func TestEachStrategyDoesItsOwnWork(t *testing.T) {
	for _, c := range []struct {
		strategy           string
		guarded            bool
		overlap            bool
		conflicts, retries int64
	}{
		{"cas", true, true, 1, 1},
		{"atomic", true, true, 0, 0},
		{"for-update", true, false, 0, 0},
		{"for-update", false, true, 1, 1},
		{"unique-index", true, false, 0, 0},
		{"unique-index", false, true, 1, 1},
	} {
		t.Run(fmt.Sprintf("%s guarded=%t", c.strategy, c.guarded), func(t *testing.T) {
			var decided atomic.Int64
			var overlapped atomic.Bool
			both, wait := make(chan struct{}), 500*time.Millisecond
			if c.overlap {
				wait = time.Minute
			}
			options := []option{placing(c.strategy), beforeWrite(func() {
				switch decided.Add(1) {
				case 1:
					select {
					case <-both:
						overlapped.Store(true)
					case <-time.After(wait):
					}
				case 2:
					close(both)
				}
			})}
			if !c.guarded {
				options = append(options, unguarded)
			}
			nodes := []*shop{newShop(t, options...)}
			nodes = append(nodes, nodes[0].peer(options...))
			nodes[0].add("a", 5)

			outcomes := shoptest.AtOnce(2, func(i int) fault.Code { return nodes[i].outcome(cart("c", "a")) })
			a, b := &nodes[0].db.Stats, &nodes[1].db.Stats
			conflicts, retries := a.Conflicts.Load()+b.Conflicts.Load(), a.Retries.Load()+b.Retries.Load()
			if count(outcomes)[""] != 2 || overlapped.Load() != c.overlap || conflicts != c.conflicts || retries != c.retries {
				t.Errorf("outcomes %q, overlap %t, %d conflicts, %d retries; want %+v", outcomes, overlapped.Load(), conflicts, retries, c)
			}
			nodes[0].expect("a", 3, 2)
		})
	}
}

func TestLockingStrategiesAloneMeetNoConflictUnderLoad(t *testing.T) {
	for _, strategy := range []string{"for-update", "unique-index"} {
		t.Run(strategy, func(t *testing.T) {
			nodes := []*shop{newShop(t, placing(strategy))}
			nodes = append(nodes, nodes[0].peer(placing(strategy), unbatched))
			nodes[0].add("a", 150)
			outcomes := count(shoptest.AtOnce(200, func(i int) fault.Code { return nodes[i%2].outcome(cart("c", "a")) }))
			conflicts := nodes[0].db.Stats.Conflicts.Load() + nodes[1].db.Stats.Conflicts.Load()
			if outcomes[""] != 150 || outcomes[fault.OutOfStock] != 50 || conflicts != 0 {
				t.Errorf("outcomes %v with %d conflicts", outcomes, conflicts)
			}
		})
	}
}

func TestAllStrategiesAtOnceEndWithExactStock(t *testing.T) {
	first := newShop(t)
	first.add("a", 150)
	var nodes []*shop
	for i, strategy := range placeStrategies {
		status := changing(statusStrategies[i%len(statusStrategies)])
		nodes = append(nodes, first.peer(placing(strategy), status), first.peer(placing(strategy), status, unbatched))
	}
	var held, added atomic.Int64
	var workers sync.WaitGroup
	for worker := range 32 {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for turn := range 15 {
				if err := mixedTurn(nodes, random, fmt.Sprint(worker, ".", turn), &held, &added); err != nil && fault.CodeOf(err) != fault.OutOfStock {
					t.Error(err)
				}
			}
		})
	}
	workers.Wait()
	first.expect("a", 150+added.Load()-held.Load(), held.Load())
	if report := shoptest.Audit(t, first.db); report.Orders < 50 {
		t.Errorf("only %d orders were placed", report.Orders)
	}
}

func mixedTurn(nodes []*shop, random *rand.Rand, key string, held, added *atomic.Int64) error {
	node := nodes[random.IntN(len(nodes))]
	if random.IntN(6) == 0 {
		r := stock.AdjustRequest{SKU: "a", Key: key, Delta: []int64{-2, 1, 5}[random.IntN(3)], Reason: "test"}
		_, err := untilNotBusy(func() (stock.Adjusted, error) { return node.inventory.Adjust(node.t.Context(), r) })
		if err == nil {
			added.Add(r.Delta)
		}
		return err
	}
	r := cart("c", "a")
	r.Lines[0].Quantity += random.Int64N(2)
	placed, err := node.try(r)
	if err != nil {
		return err
	}
	if random.IntN(2) == 0 {
		_, err = nodes[random.IntN(len(nodes))].change(order.Change{ID: placed.ID, Step: order.Cancel})
		return err
	}
	held.Add(r.Lines[0].Quantity)
	return nil
}
