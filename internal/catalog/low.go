package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/shop/shop/internal/dbgen"
)

// IsLow reports whether the storefront is about to run out of the product, or has.
func (p Product) IsLow() bool { return !p.Hidden && !p.Untracked && p.Stock <= p.LowStock }

// A LowWatch finds the products that are lowest in stock, without the index on
// stock that every sale would pay for. Each call reads the next window of
// products, starting over at the end, and checks again those that it knows to be low.
type LowWatch struct {
	Catalog *Catalog
	Most    int32

	mu       sync.Mutex
	lowest   []string
	after    string
	complete bool
}

// Lowest gives the low products, lowest first. Those in candidates are checked
// at once, wherever the window is. Until complete, some products have not been read yet.
func (w *LowWatch) Lowest(ctx context.Context, candidates []string) (products []Product, complete bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last, err := w.Catalog.windowEnd(ctx, w.after)
	if err != nil {
		return nil, false, err
	}
	found, err := w.Catalog.db.ProductLowestInWindow(ctx, dbgen.ProductLowestInWindowParams{After: w.after, Last: cmp.Or(last, afterEverySKU), Limit: w.Most})
	if err != nil {
		return nil, false, err
	}
	if products, err = w.Catalog.InOrder(ctx, slices.Concat(w.lowest, found, candidates)); err != nil {
		return nil, false, err
	}
	products = slices.DeleteFunc(products, func(p Product) bool { return !p.IsLow() })
	slices.SortFunc(products, func(a, b Product) int { return cmp.Or(cmp.Compare(a.Stock, b.Stock), cmp.Compare(a.SKU, b.SKU)) })
	products = products[:min(len(products), int(w.Most))]

	w.after, w.complete, w.lowest = last, w.complete || last == "", nil
	for _, p := range products {
		w.lowest = append(w.lowest, p.SKU)
	}
	return products, w.complete, nil
}
