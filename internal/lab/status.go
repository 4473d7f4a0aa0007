package lab

import (
	"cmp"
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab/flawed"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/order"
)

var orderStatus = Scenario{
	Name: "order-status", Title: "Pay against cancel", Question: "Orders are paid and cancelled at once. Whose stock comes back twice?",
	Words: Words{Stock: "stock", Sold: "sold", Remaining: "remaining", Oversold: "phantom", Rate: "calls/s", Caller: "caller", Targets: "Products", Call: "step"},
	Meanings: []Meaning{
		{"phantom", "Units that are on sale again, though they are in an order or were returned already."},
		{"returned twice", "Orders whose stock came back more than once."},
		{"paid and cancelled", "Orders that are both."},
		{"remaining", "What the stock column says at the end. A lost update leaves it too high."},
		{"miscounted", "Units by which the stock column differs from the stock less what was sold."},
	},
	Extra: []Column{
		{"returned twice", func(r Result) string { return english.Number(r.ReturnedTwice) }},
		{"paid and cancelled", func(r Result) string { return english.Number(r.PaidAndCancelled) }},
	},

	endpoint: order.StatusEndpoint, batches: true, pool: order.Pool, slots: order.UnbatchedSlots,
	reads: []string{"OrderGetMany", "OrderGetManyForUpdate"},
	describe: func(settings Settings) string {
		return english.Count(settings.Buyers, "call") + " to pay or cancel " + english.Count(pendingOrders(settings), "pending order")
	},
	setUp:     openOrders,
	encounter: encounter{premise: "One order holds the only lamp. A pays for it while B cancels it.", call: takeSteps(order.Pay, order.Cancel)},

	Strategies: []*Strategy{
		{
			Name: "for-update",
			How:  "Lock the order's row while reading it.",
			Why:  "The second caller reads only after the first has committed, so the order is paid or cancelled, never both.",
		}, {
			Name: "cas",
			How:  "Read without a lock, and write only if the order's version has not moved.",
			Why:  "The loser's write names a version that is gone, and on a second look its step is no longer allowed.",
		}, {
			Name: "unique-index",
			How:  "Insert a row that only one can have, and delete it with the commit.",
			Why:  "The index lets one caller in at a time, so the order is paid or cancelled, never both.",
		}, {
			Name: "none", recipe: flawed.StatusNone, blame: blame{query: "OrderOverwrite", what: "@ writes over a status that it never saw"},
			How: "Read the status, check it, write the next.",
			Why: "Both read \"pending\", so the order is both paid and cancelled, and its lamp goes back on sale.",
		},
	},
}

// pending is products with orders that wait to be paid or cancelled.
type pending struct {
	productSet
	ids []string
}

// takeSteps gives each caller of an encounter its step of the one order.
func takeSteps(steps ...order.Step) func(workload, int) call {
	return func(w workload, caller int) call { return w.(pending).step(0, steps[caller]) }
}

// pendingOrders is as many orders as the stock fills, with at least two calls for each.
func pendingOrders(settings Settings) int {
	return int(min(settings.Stock/settings.Quantity*int64(settings.SKUs), int64(max(settings.Buyers/2, 1))))
}

func openOrders(ctx context.Context, l *Lab, _ Contender, settings Settings) (workload, error) {
	s, err := l.newProductSet(ctx, settings)
	if err != nil {
		return nil, err
	}
	p := pending{s, make([]string, pendingOrders(settings))}
	placing, failed := errgroup.WithContext(ctx)
	placing.SetLimit(order.DefaultMaxBatch)
	for i := 0; i < len(p.ids) && failed.Err() == nil; i++ {
		placing.Go(func() error {
			placed, err := l.setupNode.Orders.Place(ctx, order.Request{
				Key: strconv.Itoa(i), Customer: s.customer, Lines: []order.Line{{SKU: s.skus[i%len(s.skus)], Quantity: settings.Quantity}},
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
	return call{subject: subject{target, string(step)}, path: api.Prefix + "/orders/" + p.ids[target] + "/" + string(step)}
}

func (p pending) count(ctx context.Context, replies tally) (Count, error) {
	levels, count, err := p.levels(ctx)
	if err != nil {
		return count, err
	}
	for _, l := range levels {
		count.Oversold += max(0, l.sold+l.remaining-p.Stock) // on sale, and not in stock
	}
	rows, err := p.queries.CountSteps(ctx, p.customer)
	histories := make(map[string]labdb.CountStepsRow, len(rows))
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
			told := replies[subject{i, string(step)}]
			told.accepted = min(told.accepted, 1) // a repeat is accepted, and changes nothing
			count.Mismatched += told.mismatch(min(events, 1))
		}
	}
	return count, err
}
