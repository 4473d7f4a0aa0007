package catalog

import (
	"context"
	"maps"
	"slices"
	"time"
)

// A Schedule is the distinct starts and limits of some products, each in order.
type Schedule struct {
	Starts []time.Time
	Limits []int64
}

// ScheduleOf reads the schedule of the products that exist among skus.
func (c *Catalog) ScheduleOf(ctx context.Context, skus []string) (Schedule, error) {
	starts, limits := map[time.Time]bool{}, map[int64]bool{}
	for chunk := range slices.Chunk(skus, editChunk) {
		rows, err := c.db.ProductLevels(ctx, chunk)
		if err != nil {
			return Schedule{}, err
		}
		for _, row := range rows {
			starts[row.SaleStartsAt.Time.UTC()], limits[row.LimitPerCustomer] = true, true
		}
	}
	return Schedule{slices.SortedFunc(maps.Keys(starts), time.Time.Compare), slices.Sorted(maps.Keys(limits))}, nil
}
