package catalog

import (
	"context"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A Selection narrows a list to the products that meet all its conditions. The zero value lists all.
type Selection struct {
	SKUs  []string
	Group string
	Short bool
}

// List pages through all products, hidden ones too, by SKU.
func (c *Catalog) List(ctx context.Context, cursor string, limit int) (store.Page[Product], error) {
	return c.Select(ctx, Selection{}, cursor, limit)
}

// Select is List for some of the products.
func (c *Catalog) Select(ctx context.Context, s Selection, cursor string, limit int) (store.Page[Product], error) {
	var none store.Page[Product]
	count, err := store.RowsFor(limit)
	if err != nil {
		return none, err
	}
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !utf8.Valid(after) {
		return none, store.ErrBadCursor
	}
	products, err := c.selected(ctx, s, string(after), count)
	return store.PageOf(products, limit, func(p Product) string { return base64.RawURLEncoding.EncodeToString([]byte(p.SKU)) }), err
}

// selected finds candidates by the index of one condition, and checks the others on those.
func (c *Catalog) selected(ctx context.Context, s Selection, after string, count int32) (products []Product, err error) {
	var skus []string
	switch {
	case len(s.SKUs) > store.MaxPageSize:
		return nil, fault.Invalid("sku", "may be given at most %d times", store.MaxPageSize)
	case s.SKUs != nil:
		skus = slices.Clone(s.SKUs)
	case s.Group != "":
		skus, err = c.db.ProductSKUsInGroup(ctx, s.Group)
	case s.Short:
		skus, err = c.db.ShortageList(ctx, dbgen.ShortageListParams{After: after, Limit: count})
		s.Short = false // one that is mended meanwhile stays, or the page would pass for the last
	default:
		return ProductsAfter(ctx, c.db.Queries, after, count)
	}
	slices.Sort(skus)
	skus = slices.DeleteFunc(slices.Compact(skus), func(sku string) bool { return sku <= after })
	for chunk := range slices.Chunk(skus, int(count)) {
		if err != nil || len(products) >= int(count) {
			break
		}
		var found []Product
		found, err = c.InOrder(ctx, chunk)
		products = append(products, slices.DeleteFunc(found, func(p Product) bool {
			return s.Group != "" && p.Group != s.Group || s.Short && p.Short() == 0
		})...)
	}
	return products, err
}
