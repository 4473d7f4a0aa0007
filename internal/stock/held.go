package stock

import (
	"context"

	"github.com/shop/shop/internal/store"
)

// Rows probes the locks on products' rows.
type Rows struct{ DB *store.DB }

// Existing lists the products among skus.
func (r Rows) Existing(ctx context.Context, skus []string) ([]string, error) {
	rows, err := r.DB.ProductLevels(ctx, skus)
	existing := make([]string, len(rows))
	for i, row := range rows {
		existing[i] = row.SKU
	}
	return existing, err
}

// Free lists the products among skus that no transaction holds.
func (r Rows) Free(ctx context.Context, skus []string) ([]string, error) {
	return r.DB.ProductsSkipLocked(ctx, skus)
}

// Await queues for a product's row, and lets go of it at once.
func (r Rows) Await(ctx context.Context, sku string) error {
	_, err := r.DB.ProductLevelsForUpdate(ctx, []string{sku})
	return err
}
