package catalog

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// Get reads one product as it is now. Concurrent calls share a query.
func (c *Catalog) Get(ctx context.Context, sku string) (Product, error) {
	if stock.CheckSKU("sku", sku) != nil {
		return Product{}, stock.NotFound(sku)
	}
	product, found, err := c.products.Load(ctx, sku)
	if err == nil && !found {
		err = stock.NotFound(sku)
	}
	return product, err
}

// GetMany reads the products that exist among skus.
func (c *Catalog) GetMany(ctx context.Context, skus []string) (map[string]Product, error) {
	return getMany(ctx, c.db.Queries, skus)
}

func getMany(ctx context.Context, q *dbgen.Queries, skus []string) (map[string]Product, error) {
	rows, err := q.ProductGetMany(ctx, skus)
	products := make(map[string]Product, len(rows))
	for _, row := range rows {
		products[row.Product.SKU] = productFrom(row.Product, row.Description, row.Picture)
	}
	return products, err
}

// List pages through all products, hidden ones too, by SKU.
func (c *Catalog) List(ctx context.Context, cursor string, limit int) (store.Page[Product], error) {
	count, err := store.RowsFor(limit)
	if err != nil {
		return store.Page[Product]{}, err
	}
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !utf8.Valid(after) {
		return store.Page[Product]{}, store.ErrBadCursor
	}
	products, err := ProductsAfter(ctx, c.db.Queries, string(after), count)
	return store.PageOf(products, limit, func(p Product) string { return base64.RawURLEncoding.EncodeToString([]byte(p.SKU)) }), err
}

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
