// Package audit checks that stock, movements and orders agree. It reads one snapshot, takes no locks, repairs
// nothing, and shares no code with the packages that write them.
package audit

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

const (
	pageRows = 2000
	// maxFindings bounds the report of a database that is wrong throughout.
	maxFindings = 100
)

// A Report is what an audit read and found.
type Report struct {
	Products, Orders, Movements int
	Faults                      int
	Findings                    []string // the first hundred faults
}

// OK reports whether every invariant holds.
func (r Report) OK() bool { return r.Faults == 0 }

type auditor struct {
	*dbgen.Queries
	Report
	moved     map[string]int64 // by SKU: the sum of movements
	committed map[string]int64 // by SKU: the units in pending and paid orders
	limits    limits
	taken     map[string]unitSum // by order: what it has taken from stock and not returned
}

// unitSum sums up units of several products in a fixed size, since the audit keeps one for every order.
type unitSum struct {
	units int64
	mix   int64 // a checksum, which differs for the same number of other products
}

var mixSeed = maphash.MakeSeed()

func (g unitSum) plus(sku string, units int64) unitSum {
	return unitSum{g.units + units, g.mix + units*int64(maphash.String(mixSeed, sku))}
}

// Run checks that no stock is below zero and each is the sum of its movements,
// that committed is the units in pending and paid orders, that one key made one
// order, that each order took its stock once and returned it at most once, and
// that each tally towards a limit is what the customer's orders add up to.
func Run(ctx context.Context, db *store.DB) (Report, error) {
	a := auditor{moved: map[string]int64{}, committed: map[string]int64{}, taken: map[string]unitSum{}}
	err := db.Snapshot(ctx, func(q *dbgen.Queries) error {
		a.Queries = q
		for _, check := range []func(context.Context) error{a.sumMovements, a.readTallies, a.checkOrders, a.checkTallies, a.checkProducts, a.checkKeys} {
			if err := check(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return a.Report, err
}

func (a *auditor) find(format string, args ...any) {
	if a.Faults++; a.Faults <= maxFindings {
		a.Findings = append(a.Findings, fmt.Sprintf(format, args...))
	}
}

// scan visits every row of a table. page reads those after a given row, which is zero at first.
func scan[Row any](page func(after Row) ([]Row, error), visit func(Row)) error {
	var last Row
	for {
		rows, err := page(last)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, last = range rows {
			visit(last)
		}
	}
}

func (a *auditor) sumMovements(ctx context.Context) error {
	return scan(func(after dbgen.AuditMovementsRow) ([]dbgen.AuditMovementsRow, error) {
		return a.AuditMovements(ctx, dbgen.AuditMovementsParams{AfterSKU: after.SKU, AfterVersion: after.Version, Limit: pageRows})
	}, func(row dbgen.AuditMovementsRow) {
		var entries []struct {
			Ref   string   `json:"ref"`
			Also  []string `json:"also"` // more orders that moved just the same
			Delta int64    `json:"delta"`
		}
		if err := json.Unmarshal([]byte(row.Items), &entries); err != nil {
			a.find("product %q: the movements of version %d cannot be read", row.SKU, row.Version)
		}
		var sum int64
		for _, entry := range entries {
			for _, ref := range append(entry.Also, entry.Ref) {
				a.Movements++
				if sum += entry.Delta; ref != "" {
					a.taken[ref] = a.taken[ref].plus(row.SKU, -entry.Delta)
				}
			}
		}
		if sum != row.Delta {
			a.find("product %q: the movements of version %d add up to %d, but say %d", row.SKU, row.Version, sum, row.Delta)
		}
		a.moved[row.SKU] += sum
	})
}

func (a *auditor) checkOrders(ctx context.Context) error {
	err := scan(func(after dbgen.AuditOrdersRow) ([]dbgen.AuditOrdersRow, error) {
		return a.AuditOrders(ctx, dbgen.AuditOrdersParams{After: after.ID, Limit: pageRows})
	}, a.checkOrder)
	for _, id := range slices.Sorted(maps.Keys(a.taken)) {
		a.find("order %s has movements, but does not exist", id)
	}
	return err
}

func (a *auditor) checkOrder(row dbgen.AuditOrdersRow) {
	a.Orders++
	var lines []struct {
		SKU      string `json:"sku"`
		Quantity int64  `json:"quantity"`
	}
	if err := json.Unmarshal([]byte(row.LineItems), &lines); err != nil {
		a.find("order %s: its lines cannot be read", row.ID)
	}
	var ordered, none unitSum
	for _, line := range lines {
		a.limits.count(row, line.SKU, line.Quantity)
		if ordered = ordered.plus(line.SKU, line.Quantity); row.Status == "pending" || row.Status == "paid" {
			a.committed[line.SKU] += line.Quantity
		}
	}
	taken, moved := a.taken[row.ID]
	delete(a.taken, row.ID)
	due := ordered
	// Shipped goods need not come back with a refund.
	if row.Status == "cancelled" || row.Status == "expired" || row.Status == "refunded" && taken.units == 0 {
		due = none
	}
	switch {
	case taken.units != due.units || !moved:
		a.find("order %s is %s with %d units, but its movements keep %d out of stock", row.ID, row.Status, ordered.units, taken.units)
	case taken != due:
		a.find("order %s is %s, and its movements took too much of one product and too little of another", row.ID, row.Status)
	}
}

func (a *auditor) checkProducts(ctx context.Context) error {
	err := scan(func(after dbgen.AuditProductsRow) ([]dbgen.AuditProductsRow, error) {
		return a.AuditProducts(ctx, dbgen.AuditProductsParams{After: after.SKU, Limit: pageRows})
	}, func(p dbgen.AuditProductsRow) {
		a.Products++
		if p.Stock < 0 {
			a.find("product %q is oversold: its stock is %d", p.SKU, p.Stock)
		}
		if p.Stock != a.moved[p.SKU] {
			a.find("product %q has stock %d, but its movements add up to %d", p.SKU, p.Stock, a.moved[p.SKU])
		}
		if p.Committed != a.committed[p.SKU] {
			a.find("product %q has %d committed, but pending and paid orders hold %d", p.SKU, p.Committed, a.committed[p.SKU])
		}
		delete(a.moved, p.SKU)
		delete(a.committed, p.SKU)
	})
	maps.Copy(a.moved, a.committed)
	for _, sku := range slices.Sorted(maps.Keys(a.moved)) {
		a.find("product %q has movements or orders, but does not exist", sku)
	}
	return err
}

func (a *auditor) checkKeys(ctx context.Context) error {
	repeated, err := a.AuditRepeatedKeys(ctx)
	for _, key := range repeated {
		var ids []string
		if a.Faults < maxFindings {
			if ids, err = a.AuditOrdersWithKey(ctx, key.RequestKey); err != nil {
				break
			}
		}
		a.find("one key made %d orders: %s", key.Orders, strings.Join(ids, ", "))
	}
	return err
}
