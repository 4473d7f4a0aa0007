package order

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/shop/shop/internal/dbgen"
)

const (
	// RateSeconds is how far back a Rate looks.
	RateSeconds = 60
	// An order's id has the time at which its batch began, so a second's count can grow for a while.
	finalAfter = 2 * time.Second
	// rateBudget is the orders after which a reading stops counting. The next one goes on.
	rateBudget = 20_000
)

// A Rate counts the orders of each recent second, of all nodes, as a range of
// ids. It remembers the seconds that can no longer grow, and skips those that are empty.
type Rate struct {
	Orders *Service

	mu     sync.Mutex
	counts map[int64]secondCount // by Unix time
}

type secondCount struct {
	orders int64
	final  bool
}

// Now is the time by the database's clock, which order ids follow.
func (r *Rate) Now(ctx context.Context) (time.Time, error) { return r.Orders.db.ServerNow(ctx) }

// Read gives the orders in each of the RateSeconds whole seconds before now, which
// is by the database's clock, newest first. In a rush the first readings are shorter.
func (r *Rate) Read(ctx context.Context, now time.Time) (series []int64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[int64]secondCount{}
	}
	maps.DeleteFunc(r.counts, func(second int64, _ secondCount) bool { return second < now.Unix()-RateSeconds || second > now.Unix() })
	newest, budget := afterEveryID, int64(rateBudget)
	for second := now.Unix() - 1; len(series) < RateSeconds; second-- {
		count, ok := r.counts[second]
		if !count.final && budget > 0 {
			if count.orders, newest, err = r.count(ctx, second, newest); err != nil {
				return nil, err
			}
			count.final, budget = now.Sub(time.Unix(second+1, 0)) >= finalAfter, budget-count.orders
		} else if !ok {
			break
		}
		r.counts[second], series = count, append(series, count.orders)
	}
	return series, nil
}

// count counts one second's orders, given an id that none of them is above. It gives such an id for the second before.
func (r *Rate) count(ctx context.Context, second int64, newest string) (int64, string, error) {
	first := FirstID(time.Unix(second, 0))
	if newest < first {
		return 0, newest, nil
	}
	orders, err := r.Orders.db.OrderCountBetween(ctx, dbgen.OrderCountBetweenParams{FirstID: first, BeforeID: FirstID(time.Unix(second+1, 0))})
	if err == nil && orders == 0 {
		newest, err = r.Orders.idBefore(ctx, first, 1)
	}
	return orders, newest, err
}
