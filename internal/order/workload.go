package order

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/shop/shop/internal/dbgen"
)

// MaxCounted is where the counts of a Workload stop.
const MaxCounted = 2000

// A Workload is the orders that wait for someone. Each count stops at MaxCounted.
type Workload struct{ Pending, ToShip, RefundDue int64 }

// Workload counts the orders that wait.
func (s *Service) Workload(ctx context.Context) (w Workload, err error) {
	if w.Pending, err = s.db.OrderCountUpTo(ctx, dbgen.OrderCountUpToParams{Status: string(Pending), Limit: MaxCounted}); err != nil {
		return w, err
	}
	if w.ToShip, err = s.db.OrderCountToShip(ctx, MaxCounted); err != nil {
		return w, err
	}
	w.RefundDue, err = s.db.RefundDueCountUpTo(ctx, MaxCounted)
	return w, err
}

// BestSellers gives the SKUs of which orders have the most units, most first.
func BestSellers(orders []Order, most int) []string {
	units := map[string]int64{}
	for _, o := range orders {
		for _, line := range o.Lines {
			units[line.SKU] += line.Quantity
		}
	}
	skus := slices.SortedFunc(maps.Keys(units), func(a, b string) int { return cmp.Or(cmp.Compare(units[b], units[a]), cmp.Compare(a, b)) })
	return skus[:min(len(skus), most)]
}
