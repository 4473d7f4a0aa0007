package stock

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// Get reads one product as it is now. Concurrent calls share a query.
func (inv *Inventory) Get(sku string) (Product, error) {
	if CheckSKU("sku", sku) != nil {
		return Product{}, errNotFound(sku)
	}
	product, found, err := inv.reader.Load(sku)
	if err == nil && !found {
		err = errNotFound(sku)
	}
	return product, err
}

// GetMany reads the products that exist among skus.
func (inv *Inventory) GetMany(ctx context.Context, skus []string) (map[string]Product, error) {
	return getMany(ctx, inv.db.Queries, skus)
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
func (inv *Inventory) List(ctx context.Context, cursor string, limit int) (store.Page[Product], error) {
	count, err := store.RowsFor(limit)
	if err != nil {
		return store.Page[Product]{}, err
	}
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !utf8.Valid(after) {
		return store.Page[Product]{}, store.ErrBadCursor
	}
	rows, err := inv.db.ProductList(ctx, dbgen.ProductListParams{After: string(after), Limit: count})
	products := make([]Product, len(rows))
	for i, row := range rows {
		products[i] = productFrom(row.Product, row.Description, row.Picture)
	}
	return store.PageOf(products, limit, func(p Product) string { return base64.RawURLEncoding.EncodeToString([]byte(p.SKU)) }), err
}
