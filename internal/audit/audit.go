// Package audit checks that stock, movements and orders agree. It reads one snapshot, takes no locks, repairs
// nothing, and shares no code with the packages that write them.
package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

const (
	pageRows = 2000
	// movementRows is fewer, since one row can hold the movements of a whole batch.
	movementRows = 200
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

// An auditor's memory grows with the number of products, and not with that of orders or customers.
type auditor struct {
	*dbgen.Queries
	Report
	products map[string]*productSums
	limits   limits
	// taken sets what each order should have taken from stock against its movements, and tallied each customer's tallies against their orders.
	taken, tallied *comparison
}

// Run checks every invariant that the data can show. docs/design.md lists them.
func Run(ctx context.Context, db *store.DB) (report Report, err error) {
	err = db.Snapshot(ctx, func(q *dbgen.Queries) error {
		taken, tallied := newComparison(), newComparison()
		for {
			a := auditor{Queries: q, products: map[string]*productSums{}, taken: taken, tallied: tallied}
			err := a.run(ctx)
			report = a.Report
			// The first pass tells only that something differs. A second names it.
			if ordersDiffer, talliesDiffer := taken.narrow(), tallied.narrow(); err != nil || !ordersDiffer && !talliesDiffer {
				return err
			}
		}
	})
	return report, err
}

func (a *auditor) run(ctx context.Context) error {
	for _, check := range []func(context.Context) error{
		a.sumMovements, a.readLimits, a.checkOrders, a.checkTallies, a.checkLocations, a.checkProducts, a.checkKeys, a.checkPayments,
	} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) find(format string, args ...any) {
	if a.Faults++; a.Faults <= maxFindings {
		a.Findings = append(a.Findings, fmt.Sprintf(format, args...))
	}
}

// scan visits every page of a table. page reads the rows after a given one, which is zero at first.
func scan[Row any](page func(after Row) ([]Row, error), visit func([]Row) error) error {
	var last Row
	for {
		rows, err := page(last)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
		last = rows[len(rows)-1]
	}
}

// eachRow makes a visitor of pages from one of rows.
func eachRow[Row any](visit func(Row)) func([]Row) error {
	return func(rows []Row) error {
		for _, row := range rows {
			visit(row)
		}
		return nil
	}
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
