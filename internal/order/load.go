package order

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
)

// An EventReader is a pool, a transaction or a snapshot.
type EventReader interface {
	OrderEventList(ctx context.Context, ids []string) ([]dbgen.OrderEventListRow, error)
}

// FromRows makes whole orders of rows, with one read of the history of those that have any.
// The history is read after the rows, and cut at each row's version, so the two agree without a lock.
func FromRows(ctx context.Context, q EventReader, rows []dbgen.Order) ([]Order, error) {
	events, err := readEvents(ctx, q, rows)
	if err != nil {
		return nil, err
	}
	orders := make([]Order, len(rows))
	for i := range rows {
		row, o := &rows[i], &orders[i]
		if *o, err = asPlaced(row, contentOf(row)); err != nil {
			return nil, err
		}
		o.applyUpTo(row.Version, events[row.ID])
		o.Status, o.Version, o.NeedsRefund, o.DoublePayment, o.WrongPayment = Status(row.Status), row.Version, row.NeedsRefund, row.DoublePayment, row.WrongPayment
	}
	return orders, nil
}

func readEvents(ctx context.Context, q EventReader, rows []dbgen.Order) (map[string][]Event, error) {
	var ids []string
	for i := range rows {
		if rows[i].Version > 1 {
			ids = append(ids, rows[i].ID)
		}
	}
	if ids == nil {
		return nil, nil
	}
	found, err := q.OrderEventList(ctx, ids)
	events := make(map[string][]Event, len(ids))
	for _, row := range found {
		e, err := eventFrom(row)
		if err != nil {
			return nil, err
		}
		events[row.OrderID] = append(events[row.OrderID], e)
	}
	return events, err
}

func (o *Order) applyUpTo(version int64, events []Event) {
	for _, e := range events {
		if e.Version <= version {
			o.apply(e)
		}
	}
}

func orderRows(rows []dbgen.OrderGetManyRow) []dbgen.Order {
	return list.Map(rows, func(row dbgen.OrderGetManyRow) dbgen.Order { return row.Order })
}
