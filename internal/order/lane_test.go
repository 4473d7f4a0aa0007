package order_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// The SKUs "even" and "odd" belong to different lanes.

// stalled is a new node whose batches stop after their commit while stall is set, until proceed is called.
func (s *shop) stalled() (node *shop, stall *atomic.Bool, proceed func()) {
	stall = new(atomic.Bool)
	gate := make(chan struct{})
	return s.peer(func(_ *shop, c *order.Config) {
		c.Observe = func(order.BatchReport) {
			if stall.Swap(false) {
				<-gate
			}
		}
	}), stall, func() { close(gate) }
}

func TestLanesRunSideBySideUntilTheyCouldShareARow(t *testing.T) {
	capped := cart("c", "even")
	capped.HoldCaps = []order.HoldCap{{Holder: "c", Max: 9}}
	for name, c := range map[string]struct {
		earlier order.Request
		waits   bool
	}{
		"one product":       {cart("c", "odd"), false},
		"a product's limit": {cart("c", "limited"), false},
		"both halves":       {cart("c", "even", "odd"), true},
		"a hold cap":        {capped, true},
		"a group's limit":   {cart("c", "grouped"), true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.add("even", 9)
			s.add("odd", 9)
			s.add("limited", 9, limitOf(9))
			s.add("grouped", 9, inGroup("group", 9))
			node, stall, proceed := s.stalled()
			node.expectOutcome("", c.earlier)

			var callers sync.WaitGroup
			var answered atomic.Bool
			stall.Store(true)
			callers.Go(func() { node.expectOutcome("", cart("c", "even")) })
			testdb.Eventually(t, "the first lane stalls", func() bool { return !stall.Load() })
			callers.Go(func() { node.expectOutcome("", cart("c", "odd")); answered.Store(true) })
			testdb.Eventually(t, "the other order waits, or not, as it should", func() bool {
				return c.waits && node.Waiting() == 1 || !c.waits && answered.Load()
			})
			if answered.Load() == c.waits {
				t.Errorf("answered: %v", answered.Load())
			}
			proceed()
			callers.Wait()
			shoptest.Audit(t, s.db)
		})
	}
}

// A new node has yet to learn that its lanes share rows.
func TestLanesThatRaceKeepLimitsKeysAndStock(t *testing.T) {
	for name, c := range map[string]struct {
		request func(i int) order.Request
		limit   int64
		placed  int
		refusal fault.Code
	}{
		"a group's limit": {func(i int) order.Request { return cart("c", []string{"even", "odd"}[i%2]) }, 3, 3, fault.LimitExceeded},
		"one key": {func(i int) order.Request {
			r := cart("c", []string{"even", "odd"}[i%2])
			r.Key = "same"
			return r
		}, 0, 20, fault.IdempotencyMismatch}, // one order, and its replays
		"the last units": {func(i int) order.Request {
			return cart(fmt.Sprint(i), [][]string{{"odd"}, {"odd"}, {"odd"}, {"even", "odd"}}[i%4]...)
		}, 0, 10, fault.OutOfStock},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.add("even", 10, inGroup("group", c.limit))
			s.add("odd", 10, inGroup("group", c.limit))
			codes := make([]fault.Code, 40)
			var callers sync.WaitGroup
			for i := range codes {
				callers.Go(func() { codes[i] = s.outcome(c.request(i)) })
			}
			callers.Wait()
			if got := count(codes); got[""] != c.placed || got[c.refusal] != len(codes)-c.placed {
				t.Errorf("got %v, want %d placed and the rest %s", got, c.placed, c.refusal)
			}
			shoptest.Audit(t, s.db)
		})
	}
}
