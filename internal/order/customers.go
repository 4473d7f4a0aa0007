package order

import (
	"cmp"
	"context"

	"shop/internal/dbgen"
	"shop/internal/store"
)

// ListOf pages through the orders of several customers as one list, newest first.
func (b *Book) ListOf(ctx context.Context, customers []string, cursor string, limit int) (store.Page[Order], error) {
	count, badLimit := store.RowsFor(limit)
	before, badCursor := parseCursor(cursor)
	if err := cmp.Or(badLimit, badCursor); err != nil || len(customers) == 0 {
		return store.Page[Order]{}, err
	}
	rows, err := b.db.OrderListByCustomers(ctx, dbgen.OrderListByCustomersParams{Customers: customers, BeforeID: before.ID, Limit: count})
	if err != nil {
		return store.Page[Order]{}, err
	}
	return pageOf(rows, limit)
}
