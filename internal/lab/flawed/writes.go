package flawed

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// Movements and order events are keyed by version, which would stop the second
// of two racing writers. So every write here raises the version without checking
// it, and reads it back for the row that follows.

func eachProduct(write func(context.Context, *labdb.Queries, stock.Change) error) stock.Write {
	return func(ctx context.Context, tx *store.Tx, changes []stock.Change) error {
		for _, c := range changes {
			if err := write(ctx, labdb.New(tx.Conn()), c); err != nil {
				return err
			}
		}
		return stock.ReadBack(ctx, tx, changes)
	}
}

// overwrite stores the number that was worked out in memory, and trusts the guard.
var overwrite = eachProduct(func(ctx context.Context, q *labdb.Queries, c stock.Change) error {
	return q.ProductOverwrite(ctx, labdb.ProductOverwriteParams{SKU: c.SKU, Stock: c.After.Stock, Committed: c.After.Committed})
})

// takeIfVersion loses no update, and never asks whether there is anything to take.
var takeIfVersion = eachProduct(func(ctx context.Context, q *labdb.Queries, c stock.Change) error {
	taken, err := q.ProductTakeIfVersion(ctx, labdb.ProductTakeIfVersionParams{SKU: c.SKU, Units: c.Before.Stock - c.After.Stock, Version: c.Before.Version})
	if err == nil && taken == 0 {
		return store.ErrConflict
	}
	return err
})

var giveBack = eachProduct(func(ctx context.Context, q *labdb.Queries, c stock.Change) error {
	return q.ProductGiveBack(ctx, labdb.ProductGiveBackParams{SKU: c.SKU, Units: c.After.Stock - c.Before.Stock})
})

// overwriteOrders stores the next status, whatever the status is by now. Unbatched, an update has one event.
func overwriteOrders(ctx context.Context, tx *store.Tx, updates []order.Update) error {
	q := labdb.New(tx.Conn())
	for _, u := range updates {
		o, event := u.After, u.Events[0]
		if err := q.OrderOverwrite(ctx, labdb.OrderOverwriteParams{ID: o.ID, Status: string(o.Status), NeedsRefund: o.NeedsRefund}); err != nil {
			return err
		}
		version, err := q.OrderGetVersion(ctx, o.ID)
		if err != nil {
			return err
		}
		err = tx.OrderEventInsert(ctx, dbgen.OrderEventInsertParams{
			OrderID: o.ID, Version: version, Kind: string(event.Kind), Reference: event.Reference, Actor: event.Actor, HappenedAt: event.At,
		})
		if err != nil {
			return err
		}
	}
	return nil
}
