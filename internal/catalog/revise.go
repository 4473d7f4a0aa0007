package catalog

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

// editChunk is how many products one transaction of a bulk edit locks, while their orders wait.
const editChunk = 250

// Revise replaces the details that a form showed at revision. Sending the form twice is harmless.
func (c *Catalog) Revise(ctx context.Context, sku string, revision int64, details Details) (Product, error) {
	saved, err := c.Save(ctx, []string{sku}, Cause{}, func(_ int, p *Product, exists bool) error {
		if !exists {
			return stock.NotFound(sku)
		}
		if p.Revision != revision && p.Details != details {
			return fault.New(fault.Stale, "someone edited this product after you opened it; save again to replace their changes with yours, or open it anew to see theirs")
		}
		p.Details = details
		return nil
	})
	return saved[sku], err
}

// UpdateMany edits the details of several products in one transaction.
func (c *Catalog) UpdateMany(ctx context.Context, skus []string, edit func(*Details)) error {
	skus = slices.Compact(slices.Sorted(slices.Values(skus)))
	if len(skus) > editChunk {
		return fault.New(fault.InvalidRequest, "choose at most %d products at a time", editChunk)
	}
	_, err := c.Save(ctx, skus, Cause{}, func(i int, p *Product, exists bool) error {
		if !exists {
			return stock.NotFound(skus[i])
		}
		edit(&p.Details)
		return nil
	})
	return err
}

// UpdateFound edits every product that a search finds, in many short transactions,
// and gives how many it has edited, even with an error.
func (c *Catalog) UpdateFound(ctx context.Context, s Search, edit func(*Details)) (int, error) {
	// The search ends before the edits begin, as a group's new rules can take its other products out of the results.
	var skus []string
	for after, more := "", true; more; more = after != "" {
		page, err := c.searchSKUs(ctx, s, after, editChunk)
		if err != nil {
			return 0, err
		}
		skus, after = append(skus, page.Items...), page.Next
	}
	done := 0
	for chunk := range slices.Chunk(skus, editChunk) {
		if err := c.UpdateMany(ctx, chunk, edit); err != nil {
			return done, err
		}
		done += len(chunk)
	}
	return done, nil
}
