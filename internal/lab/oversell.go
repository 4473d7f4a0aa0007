package lab

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab/flawed"
	"github.com/shop/shop/internal/order"
)

var oversell = Scenario{
	Name: "oversell", Title: "Overselling", Question: "More buyers than units. Who sells what is not there?",
	Words: Words{Stock: "stock", Sold: "sold", Remaining: "remaining", Oversold: "oversold", Rate: "orders/s", Caller: "buyer", Targets: "Products", Call: "buy"},
	Meanings: []Meaning{
		{"oversold", "Units in orders beyond a product's stock."},
		{"remaining", "What the stock column says at the end. A lost update leaves it too high."},
		{"miscounted", "Units by which the stock column differs from the stock less what was sold."},
		{"refused in stock", "Buyers who were turned away from a product that never ran short."},
	},
	Extra: []Column{{"refused in stock", func(r Result) string { return english.Number(r.RefusedInStock) }}},

	endpoint: order.PlaceEndpoint, batches: true, pool: order.Pool, slots: order.UnbatchedSlots,
	reads: []string{"ProductLevels", "ProductLevelsForUpdate"}, rateOf: accepted,
	describe: func(settings Settings) string {
		goods := english.Count(settings.Stock, "unit") + " of one product"
		if settings.SKUs > 1 {
			goods = english.Count(settings.SKUs, "product") + " with " + english.Count(settings.Stock, "unit") + " each"
		}
		return english.Count(settings.Buyers, "order") + " of " + english.Count(settings.Quantity, "unit") + " for " + goods
	},
	setUp: func(ctx context.Context, l *Lab, _ Contender, settings Settings) (workload, error) {
		s, err := l.newProductSet(ctx, settings)
		return sale{s}, err
	},
	encounter: encounter{premise: "One lamp is left, and every buyer wants it.", call: workload.call, alike: true},

	Strategies: []*Strategy{
		{
			Name: "cas",
			How:  "Read without a lock, and write only if the version has not moved.",
			Why:  "The loser's write names the version that it read, so it changes nothing; the loser reads again and is refused.",
		}, {
			Name: "for-update",
			How:  "Lock the product's row while reading it.",
			Why:  "B cannot read the row until A has committed, and then it sees that the lamp is gone.",
		}, {
			Name: "unique-index",
			How:  "Insert a row that only one can have, and delete it with the commit.",
			Why:  "The index refuses B's row until A deletes its own and commits, and then B sees that the lamp is gone.",
		}, {
			Name: "atomic",
			How:  "Subtract in the database, only if the stock suffices.",
			Why:  "The loser's write checks the stock as it is now, not as it was read, so it changes nothing; the loser reads again and is refused.",
		}, {
			Name: "none", recipe: flawed.None, blame: blame{query: "ProductOverwrite", what: "@ writes over the other's sale"},
			How: "Read the stock, check it, write it back.",
			Why: "Both buyers read the same number, and nothing stops the second from writing what it worked out from that.",
		}, {
			Name: "mutex", recipe: flawed.Mutex, blame: blame{query: "ProductOverwrite", what: "both were inside: each node has a mutex of its own"},
			How: "Hold a lock inside the process.",
			Why: "A mutex keeps out only the buyers of its own process, and B came through a second node.",
		}, {
			Name: "cas-unchecked", recipe: flawed.CASUnchecked, blame: blame{query: "ProductTakeIfVersion", what: "the version matches, and the stock is 0"},
			How: "Subtract if the version matches, and never check the stock.",
			Why: "A version says that nobody else has written, not that anything is left, so this fails with no race at all.",
		}, {
			Name: "version-bump", recipe: flawed.VersionBump, blame: blame{query: "VersionBump", what: "@ takes the lock while the other has it"},
			How: "Raise a lock row's version, and count that as holding the lock.",
			Why: "Nothing marks the lock as taken, so the next buyer reads the new version and raises it too.",
		}, {
			Name: "missing-row", recipe: flawed.MissingRow, blame: blame{query: "RowInsert", what: "a second row for the same name"},
			How: "Lock a name's row FOR UPDATE, and insert it if there is none; the name has no unique index.",
			Why: "FOR UPDATE locks rows, and there was none, so both find nothing, both insert, and each holds a row of its own.",
		}, {
			Name: "lease-unfenced", recipe: flawed.LeaseUnfenced(flawed.Lease), endlessLease: flawed.LeaseUnfenced(time.Hour),
			blame: blame{query: "ProductOverwrite", what: "@ writes, though its lease is over"},
			How:   "Insert a lock row that expires after " + flawed.Lease.String() + ", with no renewal and no fence.",
			Why:   "A stalls past its lease, B rightly takes the lock, and nothing in A's write checks that A still has it.",
		}, {
			Name: "unlock-any", recipe: flawed.UnlockAny, callers: 3, blame: blame{query: "LockDeleteAny", first: true, what: "@ lost, and deletes A's lock"},
			How: "Insert a lock row, and always delete it by name afterwards.",
			Why: "The unlock names no owner and losers run it too, so B frees A's lock and C walks in.",
		}, {
			Name: "release-early", recipe: flawed.ReleaseEarly, blame: blame{query: "LockDeleteOwn", first: true, what: "@ lets go before its COMMIT"},
			How: "Insert a lock row, and delete it at the end of the work, before the commit.",
			Why: "A's sale is invisible until it commits, so B, who rightly holds the lock, reads the old stock.",
		},
	},
}

// A sale is products that buyers order.
type sale struct{ productSet }

func (s sale) call(index int) call {
	product := draw(s.Seed, index, len(s.skus))
	return call{
		subject: subject{product, "order"}, path: api.Prefix + "/orders", key: strconv.Itoa(index),
		body: fmt.Sprintf(`{"customer":%q,"lines":[{"sku":%q,"quantity":%d}]}`, s.customer, s.skus[product], s.Quantity),
	}
}

func (s sale) count(ctx context.Context, replies tally) (Count, error) {
	levels, count, err := s.levels(ctx)
	for i, l := range levels {
		told := replies[subject{i, "order"}]
		count.Oversold += max(0, l.sold-s.Stock)
		count.Mismatched += told.mismatch(l.orders)
		if s.Stock-l.sold >= s.Quantity { // stock only falls here, so it sufficed all along
			count.RefusedInStock += told.refused
		}
	}
	return count, err
}
