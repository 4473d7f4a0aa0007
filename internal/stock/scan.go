package stock

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
)

// ProductsAfter reads up to limit products that follow a SKU, hidden ones too.
// It takes the queries, so that a caller can walk the whole shop in one snapshot.
func ProductsAfter(ctx context.Context, q *dbgen.Queries, sku string, limit int32) ([]Product, error) {
	rows, err := q.ProductList(ctx, dbgen.ProductListParams{After: sku, Limit: limit})
	products := make([]Product, len(rows))
	for i, row := range rows {
		products[i] = productFrom(row.Product, row.Description, row.Picture)
	}
	return products, err
}
