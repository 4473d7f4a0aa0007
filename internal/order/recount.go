package order

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

const (
	// countRows is the most orders that one read of a count gives: the LIMIT of OrdersInKeyRanges.
	countRows = 2048
	// fewOrders are so quick to count that a refusal does not store the result.
	fewOrders      = 32
	maxRecounts    = 1024
	recountTimeout = time.Minute
)

type keyRange = dbgen.OrdersInKeyRangesParams

// eachPageOfKeys reads all the orders in a range, countRows at a time.
func eachPageOfKeys(ctx context.Context, db *store.DB, keys keyRange, visit func([]dbgen.OrdersInKeyRangesRow) error) error {
	for {
		found, err := db.OrdersInKeyRanges(ctx, keys)
		if err != nil {
			return err
		}
		if err := visit(found); err != nil || len(found) < countRows {
			return err
		}
		keys.FirstKey = slices.Concat(found[countRows-1].RequestKey, []byte{0}) // sorts just after it
	}
}

// A count makes some of one customer's tallies from their orders.
type count struct {
	customer string
	from     *tallies // for its scopes, which no longer change
	tallies  map[*limit]*tally
	orders   int
}

// keyRanges gives the keys of the customer's orders, under each spelling.
func (c *count) keyRanges() (ranges []keyRange) {
	for _, customer := range phone.Spellings(c.customer) {
		first, last := keysOf(customer)
		ranges = append(ranges, keyRange{FirstKey: first, LastKey: last})
	}
	return ranges
}

func (c *count) add(o *Order) {
	if oneSpelling(o.Customer) != c.customer { // two customers could share a digest
		return
	}
	c.orders++
	for _, line := range o.Lines {
		if t := c.tallies[c.from.limits[c.from.scopeOf[line.SKU]]]; t != nil {
			t.units += countedUnits(o.Status, line)
		}
	}
}

// afresh gives the same count with no orders and with tallies of its own, for a recount that outlives the batch.
func (c *count) afresh() *count {
	own := &count{customer: c.customer, from: c.from, tallies: map[*limit]*tally{}}
	for l, t := range c.tallies {
		own.tallies[l] = &tally{buyerRow: buyerRow{name: t.name, version: t.version, changed: true}, limit: l, inForce: true}
	}
	return own
}

// ordersToCount gives orders with no more than their customer, status and lines.
func ordersToCount(ctx context.Context, q EventReader, found []dbgen.OrdersInKeyRangesRow) ([]Order, error) {
	return FromRows(ctx, q, list.Map(found, func(row dbgen.OrdersInKeyRangesRow) dbgen.Order {
		if row.Version == 2 { // one event cannot have cancelled or returned units, so the history need not be read
			row.Version = 1
		}
		return dbgen.Order{ID: row.ID, Version: row.Version, Customer: row.Customer, Status: row.Status, LineItems: row.LineItems}
	}))
}

// count makes tallies with one bounded read. Those whose orders it does not reach are left to a recount.
func (ts *tallies) count(ctx context.Context, tx *store.Tx, recounts *recounter, uncounted []*tally) error {
	ranges := make([]keyRange, 0, len(uncounted))
	counts := make(map[string]*count, len(uncounted))
	for _, t := range uncounted {
		if counts[t.customer] == nil {
			counts[t.customer] = &count{customer: t.customer, from: ts, tallies: map[*limit]*tally{}}
			ranges = append(ranges, counts[t.customer].keyRanges()...)
		}
		counts[t.customer].tallies[t.limit] = t
	}
	orders, err := store.ReadAny(ctx, tx.Conn(), (*dbgen.Queries).OrdersInKeyRanges, ranges)
	if err != nil {
		return err
	}
	whole, err := ordersToCount(ctx, tx, orders)
	if err != nil {
		return err
	}
	for i := range whole {
		if c := counts[oneSpelling(whole[i].Customer)]; c != nil {
			c.add(&whole[i])
		}
	}
	cutShort := func(r keyRange) bool { return bytes.Compare(r.LastKey, orders[countRows-1].RequestKey) >= 0 }
	for _, c := range counts {
		var wait <-chan struct{}
		if len(orders) == countRows && slices.ContainsFunc(c.keyRanges(), cutShort) {
			wait = recounts.start(c.afresh())
		}
		for _, t := range c.tallies {
			t.wait, t.inForce, t.changed = wait, wait == nil, wait == nil && c.orders > fewOrders
		}
	}
	return nil
}

// A recounter counts long histories outside any batch, so that only their own customers wait.
// Its few connections are taken for one read at a time, so a long count does not delay a short one.
type recounter struct {
	db *store.DB

	mu   sync.Mutex
	done map[string]chan struct{} // by customer
}

func newRecounter(db *store.DB) *recounter {
	return &recounter{db: db, done: map[string]chan struct{}{}}
}

// running gives a channel that closes when a customer's recount ends, or nil if it has none.
func (r *recounter) running(customer string) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.done[customer]
}

// start gives a channel that closes when it is worth reading the customer's tallies again.
func (r *recounter) start(c *count) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if done, ok := r.done[c.customer]; ok {
		return done
	}
	if len(r.done) >= maxRecounts {
		for _, done := range r.done {
			return done // any that ends makes room
		}
	}
	done := make(chan struct{})
	r.done[c.customer] = done
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), recountTimeout)
		defer cancel()
		if err := r.run(ctx, c); err != nil {
			if !store.IsLostRace(err) && !store.IsLockTimeout(err) {
				slog.Warn("cannot count a customer's orders towards a limit", "error", err)
			}
			time.Sleep(10 * probeEvery) // the waiting orders start it again
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.done, c.customer)
		close(done)
	}()
	return done
}

// run stores the tallies unless one has changed since its batch read it.
func (r *recounter) run(ctx context.Context, c *count) error {
	for _, keys := range c.keyRanges() {
		err := eachPageOfKeys(ctx, r.db, keys, func(found []dbgen.OrdersInKeyRangesRow) error {
			orders, err := ordersToCount(ctx, r.db, found)
			for i := range orders {
				c.add(&orders[i])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	only := tallies{rows: map[string]*tally{}}
	for _, t := range c.tallies {
		only.rows[t.name] = t
	}
	return r.db.Try(ctx, func(tx *store.Tx) error { return only.save(ctx, tx, true) })
}
