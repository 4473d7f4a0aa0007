package stock

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// TakeIfEnough is the atomic strategy's write, for sales only: it subtracts
// from whatever the stock is by now, provided that it suffices and that no edit
// has changed the price or the rules. Other sales are no conflict.
func TakeIfEnough(ctx context.Context, tx *store.Tx, changes []Change) error {
	// An untracked product sells without stock, and whether a sale is a pre-order depends on the exact stock.
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Untracked || c.Before.Incoming > 0 }) {
		return CompareAndSet(ctx, tx, changes)
	}
	rows := make([]dbgen.ProductTakeIfEnoughParams, len(changes))
	for i, c := range changes {
		rows[i] = dbgen.ProductTakeIfEnoughParams{SKU: c.SKU, Units: c.Before.Stock - c.After.Stock, Revision: c.Revision}
	}
	if waitsInTurn(changes) {
		if err := tx.Buffered.ProductLock(ctx, skusOf(changes)); err != nil {
			return err
		}
	}
	// The read that follows ends the packet anyway, so the count is checked here and not by the server.
	if affected, err := store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).ProductTakeIfEnough, rows); err != nil {
		return err
	} else if affected != store.Updated*int64(len(rows)) {
		return store.ErrConflict
	}
	return ReadBack(ctx, tx, changes)
}

// ReadBack corrects changes after a write that did not check versions.
func ReadBack(ctx context.Context, tx *store.Tx, changes []Change) error {
	rows, err := tx.ProductLevels(ctx, skusOf(changes))
	if err != nil {
		return err
	}
	for i, row := range rows {
		c := &changes[i]
		if c.RefusedSale && row.Stock > c.After.Stock {
			return store.ErrConflict // stock arrived meanwhile, so the refusal would be false
		}
		if row.Incoming != c.Before.Incoming {
			return store.ErrConflict // the sale may have become a pre-order
		}
		before, after := quantitiesOf(&row), quantitiesOf(&row)
		before.Stock += c.Before.Stock - c.After.Stock
		before.Committed += c.Before.Committed - c.After.Committed
		before.Version--
		c.Before, c.After = before, after
	}
	return nil
}
