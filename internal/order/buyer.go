package order

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// buyers enforces the rules that span products: limits and hold caps. A batch
// that neither applies to leaves it empty, and runs none of its queries.
//
// What a customer has bought is summed from their orders, not kept in a counter,
// so a limit that is set late or a product that changes group needs no repair.
// The buyer's row is read before those orders, and its version is checked after.
type buyers struct {
	rows   map[string]*buyer
	groups []string
	bought map[purchase]int64
}

type buyer struct {
	version  int64 // 0 while it has no row
	holds    []string
	maxHolds int
	wanted   int // holds that the batch asks for
	changed  bool
}

// A purchase is what one limit applies to: a customer, and a group or else a SKU.
type purchase struct{ customer, group, sku string }

func purchaseOf(customer, group, sku string) purchase {
	if group != "" {
		sku = ""
	}
	return purchase{customer, group, sku}
}

const customerPrefix, holderPrefix = "customer:", "hold:"

func (b *buyers) row(name string) *buyer {
	if b.rows == nil {
		b.rows, b.bought = map[string]*buyer{}, map[purchase]int64{}
	}
	if b.rows[name] == nil {
		b.rows[name] = &buyer{}
	}
	return b.rows[name]
}

// want notes what load must read for an order.
func (b *buyers) want(ledger *stock.Ledger, customer string, lines []Line, caps []HoldCap) {
	for _, line := range lines {
		if terms, _ := ledger.Terms(line.SKU); terms.Limit > 0 {
			b.row(customerPrefix + customer)
			if terms.Group != "" {
				b.groups = append(b.groups, terms.Group)
			}
		}
	}
	for _, c := range caps {
		row := b.row(holderPrefix + c.Holder)
		row.maxHolds = c.Max
		row.wanted++
	}
}

func (b *buyers) load(ctx context.Context, tx *store.Tx, ledger *stock.Ledger) error {
	if b.rows == nil {
		return nil
	}
	rows, err := tx.BuyerGetMany(ctx, slices.Collect(maps.Keys(b.rows)))
	if err != nil {
		return err
	}
	for _, row := range rows {
		b.rows[row.Name].version, b.rows[row.Name].holds = row.Version, strings.Fields(row.Holds)
	}
	if err := b.forgetEndedHolds(ctx, tx); err != nil {
		return err
	}
	return b.loadPurchases(ctx, tx, ledger)
}

// forgetEndedHolds checks a holder's orders only when the batch could reach the cap, so
// that paying and cancelling need not touch this table.
func (b *buyers) forgetEndedHolds(ctx context.Context, tx *store.Tx) error {
	var nearCap []*buyer
	var ids []string
	for _, row := range b.rows {
		if len(row.holds)+row.wanted > row.maxHolds {
			nearCap, ids = append(nearCap, row), append(ids, row.holds...)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	pending, err := tx.OrdersStillPending(ctx, distinct(ids))
	slices.Sort(pending)
	for _, row := range nearCap {
		row.holds = slices.DeleteFunc(row.holds, func(id string) bool {
			_, isPending := slices.BinarySearch(pending, id)
			return !isPending
		})
	}
	return err
}

func (b *buyers) loadPurchases(ctx context.Context, tx *store.Tx, ledger *stock.Ledger) error {
	var customers []dbgen.OrdersTowardsLimitsParams
	for name := range b.rows {
		if customer, ok := strings.CutPrefix(name, customerPrefix); ok {
			first, last := keysOf(customer)
			customers = append(customers, dbgen.OrdersTowardsLimitsParams{FirstKey: first, LastKey: last})
		}
	}
	orders, err := store.ReadAny(ctx, tx.Conn(), (*dbgen.Queries).OrdersTowardsLimits, customers)
	if err != nil || len(orders) == 0 {
		return err
	}
	groupOf, err := ledger.Members(ctx, distinct(b.groups))
	if err != nil {
		return err
	}
	for _, order := range orders {
		lines, err := decodeLines(order.LineItems)
		if err != nil {
			return err
		}
		for _, line := range lines {
			b.bought[purchaseOf(order.Customer, groupOf[line.SKU], line.SKU)] += line.Quantity
		}
	}
	return nil
}

func (b *buyers) checkHolds(caps []HoldCap) error {
	for _, c := range caps {
		if len(b.rows[holderPrefix+c.Holder].holds) >= c.Max {
			return &fault.Error{Code: fault.LimitExceeded, Field: "holds", Detail: "too many orders are waiting to be paid; pay or cancel one first"}
		}
	}
	return nil
}

// add counts an order that has passed the checks.
func (b *buyers) add(ledger *stock.Ledger, o *Order, caps []HoldCap) {
	if b.rows == nil {
		return
	}
	for _, line := range o.Lines {
		if terms, _ := ledger.Terms(line.SKU); terms.Limit > 0 {
			b.bought[purchaseOf(o.Customer, terms.Group, line.SKU)] += line.Quantity
			b.rows[customerPrefix+o.Customer].changed = true
		}
	}
	for _, c := range caps {
		row := b.rows[holderPrefix+c.Holder]
		row.holds, row.changed = append(row.holds, o.ID), true
	}
}

func (b *buyers) save(ctx context.Context, tx *store.Tx) error {
	var rows []dbgen.BuyerCompareAndSetParams
	for _, name := range slices.Sorted(maps.Keys(b.rows)) {
		if row := b.rows[name]; row.changed {
			rows = append(rows, dbgen.BuyerCompareAndSetParams{Name: name, NextVersion: row.version + 1, Holds: strings.Join(row.holds, " ")})
		}
	}
	return store.CompareAndSetRows(ctx, tx, (*dbgen.Queries).BuyerCompareAndSet, rows, func(row dbgen.BuyerCompareAndSetParams) int64 {
		if row.NextVersion == 1 {
			return store.Inserted
		}
		return store.Updated
	})
}

// Sweep forgets the holders that have placed nothing for longer than any hold lasts.
func (s *Service) Sweep(ctx context.Context) error {
	const step = 1000
	for after := ""; ; {
		names, err := s.db.BuyerListIdle(ctx, dbgen.BuyerListIdleParams{After: after, Limit: step})
		if err != nil || len(names) == 0 {
			return err
		}
		if err := s.db.BuyerDeleteIdle(ctx, names); err != nil {
			return err
		}
		after = names[len(names)-1]
	}
}
