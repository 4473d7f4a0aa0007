package stock

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// TakeIfEnough is the atomic strategy's write, for sales only: it subtracts
// from whatever the stock is by now, provided that it suffices and that no edit
// has changed the price or the rules. Other sales are no conflict.
func TakeIfEnough(ctx context.Context, tx *store.Tx, changes []Change) error {
	rows := make([]dbgen.ProductTakeIfEnoughParams, len(changes))
	for i, c := range changes {
		rows[i] = dbgen.ProductTakeIfEnoughParams{SKU: c.SKU, Units: c.Before.Stock - c.After.Stock, Revision: c.Revision}
	}
	if err := store.CompareAndSetRows(ctx, tx, (*dbgen.Queries).ProductTakeIfEnough, rows, updated); err != nil {
		return err
	}
	return ReadBack(ctx, tx, changes)
}

// ReadBack corrects changes after a write that did not check versions.
func ReadBack(ctx context.Context, tx *store.Tx, changes []Change) error {
	skus := make([]string, len(changes))
	for i, c := range changes {
		skus[i] = c.SKU
	}
	rows, err := tx.ProductLevels(ctx, skus)
	if err != nil {
		return err
	}
	for i, row := range rows {
		c := &changes[i]
		if c.RefusedSale && row.Stock > c.After.Stock {
			return store.ErrConflict // stock arrived meanwhile, so the refusal would be false
		}
		c.Before = Quantities{row.Stock + c.Before.Stock - c.After.Stock, row.Committed + c.Before.Committed - c.After.Committed, row.Version - 1}
		c.After = Quantities{row.Stock, row.Committed, row.Version}
	}
	return nil
}
