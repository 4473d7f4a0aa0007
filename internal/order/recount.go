package order

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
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

// keyRanges gives the keys of a customer's orders, under each spelling.
func (r *buyer) keyRanges() (ranges []keyRange) {
	for _, customer := range phone.Spellings(strings.TrimPrefix(r.name, customerPrefix)) {
		first, last := keysOf(customer)
		ranges = append(ranges, keyRange{FirstKey: first, LastKey: last})
	}
	return ranges
}

// A count makes one customer's missing tallies from their orders.
type count struct {
	row     *buyer
	scopeOf map[string]scope
	tallies map[scope]tally
	orders  int
}

func (b *buyers) newCount(row *buyer) *count {
	c := &count{row: row, scopeOf: b.scopeOf, tallies: map[scope]tally{}}
	for _, s := range row.missing() {
		c.tallies[s] = tally{stamp: b.stamps[s]}
	}
	return c
}

func (c *count) add(o *Order) {
	if customerRow(o.Customer) != c.row.name { // two customers could share a digest
		return
	}
	c.orders++
	for _, line := range o.Lines {
		s := c.scopeOf[line.SKU]
		if t, ok := c.tallies[s]; ok {
			c.tallies[s] = tally{t.stamp, t.units + countedUnits(o.Status, line)}
		}
	}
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

// count makes the rows' missing tallies with one bounded read. Those whose orders it does not reach are left to a recount.
func (b *buyers) count(ctx context.Context, tx *store.Tx, recounts *recounter, rows []*buyer) error {
	var ranges []keyRange
	counts := make(map[string]*count, len(rows))
	for _, row := range rows {
		ranges, counts[row.name] = append(ranges, row.keyRanges()...), b.newCount(row)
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
		if c := counts[customerRow(whole[i].Customer)]; c != nil {
			c.add(&whole[i])
		}
	}
	cutShort := func(r keyRange) bool { return bytes.Compare(r.LastKey, orders[countRows-1].RequestKey) >= 0 }
	for _, c := range counts {
		if len(orders) == countRows && slices.ContainsFunc(c.row.keyRanges(), cutShort) {
			own := *c.row // the recount outlives the batch
			own.tallies = maps.Clone(own.tallies)
			c.row.wait = recounts.start(b.newCount(&own))
			continue
		}
		maps.Copy(c.row.tallies, c.tallies)
		c.row.changed = c.orders > fewOrders
	}
	return nil
}

// A recounter counts long histories outside any batch, so that only their own customers wait.
// Its few connections are taken for one read at a time, so a long count does not delay a short one.
type recounter struct {
	db *store.DB

	mu   sync.Mutex
	done map[string]chan struct{} // by buyer row
}

func newRecounter(db *store.DB) *recounter {
	return &recounter{db: db, done: map[string]chan struct{}{}}
}

// running gives a channel that closes when a row's recount ends, or nil if it has none.
func (r *recounter) running(name string) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.done[name]
}

// start gives a channel that closes when it is worth reading the customer's row again.
func (r *recounter) start(c *count) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := c.row.name
	if done, ok := r.done[name]; ok {
		return done
	}
	if len(r.done) >= maxRecounts {
		for _, done := range r.done {
			return done // any that ends makes room
		}
	}
	done := make(chan struct{})
	r.done[name] = done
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
		delete(r.done, name)
		close(done)
	}()
	return done
}

// run stores the tallies unless the row has changed since its batch read it.
func (r *recounter) run(ctx context.Context, c *count) error {
	for _, keys := range c.row.keyRanges() {
		for more := true; more; {
			orders, err := r.db.OrdersInKeyRanges(ctx, keys)
			if err != nil {
				return err
			}
			whole, err := ordersToCount(ctx, r.db, orders)
			if err != nil {
				return err
			}
			for i := range whole {
				c.add(&whole[i])
			}
			if more = len(orders) == countRows; more {
				keys.FirstKey = slices.Concat(orders[countRows-1].RequestKey, []byte{0}) // sorts just after it
			}
		}
	}
	maps.Copy(c.row.tallies, c.tallies)
	c.row.changed = true
	only := buyers{rows: map[string]*buyer{c.row.name: c.row}}
	return r.db.Try(ctx, func(tx *store.Tx) error { return only.save(ctx, tx) })
}
