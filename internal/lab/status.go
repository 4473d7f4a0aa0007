package lab

import (
	"cmp"
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/lab/flawed"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/order"
)

var orderStatus = Scenario{
	Name: "order-status", Title: "Pay against cancel", Question: "Orders are paid and cancelled at once. Whose stock comes back twice?",
	Words: Words{Stock: "stock", Sold: "sold", Remaining: "remaining", Oversold: "phantom", Rate: "calls/s", Caller: "caller", Targets: "Products", Call: "step"},
	Extra: []Column{
		{"returned twice", func(r Result) string { return Number(r.ReturnedTwice) }},
		{"paid and cancelled", func(r Result) string { return Number(r.PaidAndCancelled) }},
	},

	endpoint: order.StatusEndpoint, batches: true, pool: order.Pool, slots: 16,
	reads: []string{"OrderGetMany", "OrderGetManyForUpdate"},
	describe: func(k Knobs) string {
		return plural(k.Buyers, "call") + " to pay or cancel " + plural(pendingOrders(k), "pending order")
	},
	setUp:   openOrders,
	premise: "One order holds the only lamp. A and B cancel it, as a double click does, while C pays.",
	cast: func(c course, caller int) call {
		return c.(pending).step(0, []order.Step{order.Cancel, order.Cancel, order.Pay}[caller])
	},

	Strategies: []*Strategy{
		{
			Name: "for-update", callers: 3, attack: readTogether,
			How: "Lock the order's row while reading it.",
			Why: "B and C read only after A has committed, so B's cancel changes nothing and C's payment is flagged for a refund.",
		}, {
			Name: "cas", callers: 3, attack: readTogether,
			How: "Read without a lock, and write only if the order's version has not moved.",
			Why: "The writes of B and C name a version that is gone; on a second look B has nothing to do, and C's payment is flagged for a refund.",
		}, {
			Name: "unique-index", callers: 3, attack: readTogether,
			How: "Insert a row that only one can have, and delete it after the commit.",
			Why: "The index lets one caller in at a time, so B's cancel changes nothing and C's payment is flagged for a refund.",
		}, {
			Name: "none", recipe: flawed.StatusNone, callers: 3, attack: blame(readTogether, "B", "ProductGiveBack", "the lamp comes back a second time"),
			How: "Read the status, check it, write the next.",
			Why: "All three read \"pending\", so the lamp goes back on sale twice, and the order ends up paid as well.",
		},
	},
}

// pending is a shelf with orders that wait to be paid or cancelled.
type pending struct {
	shelf
	ids []string
}

// pendingOrders is as many orders as the stock fills, with at least two calls for each.
func pendingOrders(k Knobs) int {
	return int(min(k.Stock/k.Quantity*int64(k.SKUs), int64(max(k.Buyers/2, 1))))
}

func openOrders(ctx context.Context, l *Lab, _ Contender, k Knobs) (course, error) {
	s, err := l.newShelf(ctx, k)
	if err != nil {
		return nil, err
	}
	p := pending{s, make([]string, pendingOrders(k))}
	placing, failed := errgroup.WithContext(ctx)
	placing.SetLimit(order.DefaultMaxBatch)
	for i := 0; i < len(p.ids) && failed.Err() == nil; i++ {
		placing.Go(func() error {
			placed, err := l.keeper.Orders.Place(ctx, order.Request{
				Key: strconv.Itoa(i), Customer: s.customer, Lines: []order.Line{{SKU: s.skus[i%len(s.skus)], Quantity: k.Quantity}},
			})
			p.ids[i] = placed.ID
			return err
		})
	}
	return p, cmp.Or(placing.Wait(), ctx.Err())
}

// call gives neighbouring indexes the same order, so that they meet. One in three pays.
func (p pending) call(index int) call {
	step := order.Cancel
	if draw(p.Seed, index, 3) == 0 {
		step = order.Pay
	}
	return p.step(index%p.Buyers*len(p.ids)/p.Buyers, step)
}

func (p pending) step(target int, step order.Step) call {
	return call{aim: aim{target, string(step)}, path: api.Prefix + "/orders/" + p.ids[target] + "/" + string(step)}
}

func (p pending) count(ctx context.Context, replies tally) (Count, error) {
	levels, count, err := p.levels(ctx)
	if err != nil {
		return count, err
	}
	for _, l := range levels {
		count.Oversold += max(0, l.sold+l.remaining-p.Stock) // on sale, and not on the shelf
	}
	rows, err := p.judge.JudgeSteps(ctx, p.customer)
	histories := make(map[string]labdb.JudgeStepsRow, len(rows))
	for _, row := range rows {
		histories[row.ID] = row
	}
	for i, id := range p.ids {
		history := histories[id]
		if history.Cancelled > 1 {
			count.ReturnedTwice++
		}
		if history.Cancelled > 0 && history.Paid > 0 {
			count.PaidAndCancelled++
		}
		for step, events := range map[order.Step]int64{order.Pay: history.Paid, order.Cancel: history.Cancelled} {
			told := replies[aim{i, string(step)}]
			told.accepted = min(told.accepted, 1) // a repeat is accepted, and changes nothing
			count.Mismatched += told.mismatch(min(events, 1))
		}
	}
	return count, err
}
