package catalog

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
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
		products[row.Product.SKU] = productFrom(row.Product, row.Description, row.Picture, row.MorePictures)
	}
	return products, err
}

// ProductsAfter reads up to limit products that follow a SKU, hidden ones too.
// It takes the queries, so that a caller can walk the whole shop in one snapshot.
func ProductsAfter(ctx context.Context, q *dbgen.Queries, sku string, limit int32) ([]Product, error) {
	rows, err := q.ProductList(ctx, dbgen.ProductListParams{After: sku, Limit: limit})
	products := make([]Product, len(rows))
	for i, row := range rows {
		products[i] = productFrom(row.Product, row.Description, row.Picture, row.MorePictures)
	}
	return products, err
}

// AnyPrice gives the price of some product, if there is one.
func (c *Catalog) AnyPrice(ctx context.Context) (price int64, found bool, err error) {
	products, err := c.List(ctx, "", 1)
	if err != nil || len(products.Items) == 0 {
		return 0, false, err
	}
	return products.Items[0].Price, true, nil
}

// InOrder is GetMany as a list, in the order of skus.
func (c *Catalog) InOrder(ctx context.Context, skus []string) ([]Product, error) {
	found, err := c.GetMany(ctx, skus)
	products := make([]Product, 0, len(found))
	for _, sku := range skus {
		if p, ok := found[sku]; ok {
			products = append(products, p)
			delete(found, sku)
		}
	}
	return products, err
}

// Siblings gives the first products of p's group, in the storefront's order.
func (c *Catalog) Siblings(ctx context.Context, p Product, most int32) ([]Product, error) {
	if p.Group == "" {
		return nil, nil
	}
	skus, err := c.db.ProductSiblings(ctx, dbgen.ProductSiblingsParams{GroupName: p.Group, Limit: most})
	if err != nil {
		return nil, err
	}
	return c.InOrder(ctx, skus)
}

// Limited gives some of the products that are shown and have a limit per customer.
func (c *Catalog) Limited(ctx context.Context, most int32) ([]Product, error) {
	skus, err := c.db.ProductsLimited(ctx, most)
	if err != nil || len(skus) == 0 {
		return nil, err
	}
	return c.InOrder(ctx, skus)
}
