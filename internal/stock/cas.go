package stock

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// CompareAndSet writes every product in one statement, provided that each still
// has the version that was read. Alone it is the cas strategy. Behind a lock it
// finds no conflict, unless another strategy is at work or a lease has run out.
func CompareAndSet(ctx context.Context, tx *store.Tx, changes []Change) error {
	rows := make([]dbgen.ProductCompareAndSetParams, len(changes))
	for i, c := range changes {
		rows[i] = dbgen.ProductCompareAndSetParams{
			SKU: c.SKU, Stock: c.After.Stock, Deficit: c.After.Deficit, Committed: c.After.Committed, Incoming: c.After.Incoming, Version: c.Before.Version,
		}
	}
	if !waitsInTurn(changes) {
		return store.CompareAndSetRows(ctx, tx, (*dbgen.Queries).ProductCompareAndSet, rows, updated)
	}
	// The statement that locks also checks the versions, so the write's count is not needed.
	read := dbgen.ProductLockUnchangedParams{SKUs: skusOf(changes), Products: int64(len(changes))}
	for _, c := range changes {
		read.Versions += c.Before.Version
	}
	if err := tx.Buffered.ProductLockUnchanged(ctx, read); err != nil {
		return err
	}
	return store.BufferRows(ctx, tx, (*dbgen.Queries).ProductCompareAndSet, rows)
}
