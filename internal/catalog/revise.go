package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// editChunk is how many products one transaction of a bulk edit locks, while their orders wait.
const editChunk = 250

// The edits below are a person's. Unless confirmed is set, one that opens a sale changes nothing and returns Unconfirmed.

// Add is Create, for a person.
func (c *Catalog) Add(ctx context.Context, p Product, actor string, confirmed bool) error {
	return c.edits.Transact(ctx, func(tx *store.Tx) error {
		return c.saveIn(ctx, tx, []string{p.SKU}, Cause{Actor: actor}, creating(p), refuseOpenings(confirmed))
	})
}

// Revise edits the details of distinct products, in many short transactions,
// and gives how many it has edited, even with an error.
func (c *Catalog) Revise(ctx context.Context, skus []string, actor string, confirmed bool, edit func(*Details) error) (done int, err error) {
	if !confirmed && len(skus) > editChunk {
		if err := c.findOpenings(ctx, skus, edit); err != nil {
			return 0, err
		}
	}
	for chunk := range slices.Chunk(skus, editChunk) {
		if err := c.reviseChunk(ctx, chunk, actor, edit, refuseOpenings(confirmed)); err != nil {
			return done, err
		}
		done += len(chunk)
	}
	return done, nil
}

// Expect changes what is incoming of a product, unless r.Incoming is 0, and edits its details in the same transaction.
func (c *Catalog) Expect(ctx context.Context, r stock.AdjustRequest, edit func(*Details) error) error {
	return c.edits.Transact(ctx, func(tx *store.Tx) error {
		skus := []string{r.SKU}
		err := c.SaveIn(ctx, tx, skus, Cause{Actor: r.Actor}, revising(skus, edit))
		if err == nil && r.Incoming != 0 {
			_, err = c.inventory.AdjustIn(ctx, tx, r)
		}
		return err
	})
}

var errTrial = errors.New("the edit was only tried")

// findOpenings tries every chunk and rolls it back, so that the question comes before the first change.
func (c *Catalog) findOpenings(ctx context.Context, skus []string, edit func(*Details) error) error {
	openings := Unconfirmed{}
	for chunk := range slices.Chunk(skus, editChunk) {
		err := c.reviseChunk(ctx, chunk, "", edit, func(drafts []draft) error {
			openings.add(drafts)
			return errTrial
		})
		if !errors.Is(err, errTrial) {
			return err
		}
	}
	if len(openings) > 0 {
		return openings
	}
	return nil
}

func (c *Catalog) reviseChunk(ctx context.Context, skus []string, actor string, edit func(*Details) error, review func([]draft) error) error {
	return c.edits.Transact(ctx, func(tx *store.Tx) error {
		return c.saveIn(ctx, tx, skus, Cause{Actor: actor}, revising(skus, edit), review)
	})
}

func revising(skus []string, edit func(*Details) error) Edit {
	return func(i int, p *Product, exists bool) error {
		if !exists {
			return stock.NotFound(skus[i])
		}
		return edit(&p.Details)
	}
}
