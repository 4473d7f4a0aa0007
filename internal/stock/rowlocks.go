package stock

import (
	"context"

	"github.com/shop/shop/internal/store"
)

// RowLocks probes the locks on products' rows.
type RowLocks struct{ DB *store.DB }

// Existing lists the products among skus.
func (r RowLocks) Existing(ctx context.Context, skus []string) ([]string, error) {
	rows, err := r.DB.ProductLevels(ctx, skus)
	existing := make([]string, len(rows))
	for i, row := range rows {
		existing[i] = row.SKU
	}
	return existing, err
}

// Free lists the products among skus that no transaction has locked.
func (r RowLocks) Free(ctx context.Context, skus []string) ([]string, error) {
	return r.DB.ProductsSkipLocked(ctx, skus)
}

// Await waits for the lock on a product's row, and releases it at once.
func (r RowLocks) Await(ctx context.Context, sku string) error {
	_, err := r.DB.ProductLevelsForUpdate(ctx, []string{sku})
	return err
}
