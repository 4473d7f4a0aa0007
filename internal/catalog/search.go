package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// SearchWindow is the most products that one step of a search reads.
const SearchWindow = 5000

var afterEverySKU = strings.Repeat(string(unicode.MaxRune), stock.MaxSKU)

// A Filter is the kind of product that a search is limited to.
type Filter string

// The filters.
const (
	AllProducts       Filter = ""
	ShownProducts     Filter = "shown"
	HiddenProducts    Filter = "hidden"
	LowProducts       Filter = "low" // shown, with stock at or below LowStock
	ScheduledProducts Filter = "scheduled"
	ShortProducts     Filter = "short"
)

// A Search finds the products that pass a filter and have all its words in their name, variant, SKU or group.
type Search struct {
	Words  string
	Filter Filter
}

func (s Search) check() error {
	if !slices.Contains([]Filter{AllProducts, ShownProducts, HiddenProducts, LowProducts, ScheduledProducts, ShortProducts}, s.Filter) {
		return fault.Invalid("filter", "must be shown, hidden, low, scheduled or short")
	}
	return fault.CheckLine("search", s.Words, maxSearch)
}

// Search pages through the matches by SKU, hidden products too. It reads one window
// of products a call, so a page may be short or empty and still have a Next.
func (c *Catalog) Search(ctx context.Context, s Search, cursor string, limit int) (store.Page[Product], error) {
	skus, err := c.searchSKUs(ctx, s, cursor, limit)
	if err != nil {
		return store.Page[Product]{}, err
	}
	products, err := c.InOrder(ctx, skus.Items)
	return store.Page[Product]{Items: products, Next: skus.Next}, err
}

func (c *Catalog) searchSKUs(ctx context.Context, s Search, after string, limit int) (store.Page[string], error) {
	count, err := store.RowsFor(limit)
	if err := cmp.Or(err, s.check(), fault.CheckLine("cursor", after, stock.MaxSKU)); err != nil {
		return store.Page[string]{}, err
	}
	last, err := c.windowEnd(ctx, after)
	if err != nil {
		return store.Page[string]{}, err
	}
	words := parseQuery(s.Words)
	if len(words.terms) > 0 {
		count = SearchWindow
	}
	rows, err := c.db.ProductSearchWindow(ctx, dbgen.ProductSearchWindowParams{After: after, Last: cmp.Or(last, afterEverySKU), Filter: string(s.Filter), Limit: count})
	var skus []string
	texts := folder{}
	for _, row := range rows {
		if len(skus) <= limit && words.matches(texts.fold(row.Name), texts.fold(row.Variant), texts.fold(row.GroupName), fold(row.SKU)) {
			skus = append(skus, row.SKU)
		}
	}
	page := store.PageOf(skus, limit, func(sku string) string { return sku })
	page.Next = cmp.Or(page.Next, last)
	return page, err
}

// windowEnd gives the last SKU of the window that follows after, or "" if the products end within it.
func (c *Catalog) windowEnd(ctx context.Context, after string) (string, error) {
	last, err := c.db.ProductWindowEnd(ctx, dbgen.ProductWindowEndParams{After: after, Offset: SearchWindow - 1})
	return last, store.UnlessNoRows(err)
}

// FindAll gives the SKU of every product that a search finds.
func (c *Catalog) FindAll(ctx context.Context, s Search) (skus []string, err error) {
	for after, more := "", true; more; more = after != "" {
		page, err := c.searchSKUs(ctx, s, after, editChunk)
		if err != nil {
			return nil, err
		}
		skus, after = append(skus, page.Items...), page.Next
	}
	return skus, nil
}
