package stock

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// SearchWindow is the most products that one step of a search reads.
const SearchWindow = 5000

var afterEverySKU = strings.Repeat(string(unicode.MaxRune), MaxSKU)

// A Shelf is a kind of product that a search can be kept to.
type Shelf string

// The shelves.
const (
	AnyShelf       Shelf = ""
	ShownShelf     Shelf = "shown"
	HiddenShelf    Shelf = "hidden"
	LowShelf       Shelf = "low" // shown, with stock at or below LowStock
	ScheduledShelf Shelf = "scheduled"
)

// A Search finds the products on a shelf that have all its words in their name, variant, SKU or group.
type Search struct {
	Words string
	Shelf Shelf
}

func (s Search) check() error {
	if !slices.Contains([]Shelf{AnyShelf, ShownShelf, HiddenShelf, LowShelf, ScheduledShelf}, s.Shelf) {
		return fault.Invalid("shelf", "must be shown, hidden, low or scheduled")
	}
	return fault.CheckLine("search", s.Words, maxSearch)
}

// Search pages through the matches by SKU, hidden products too. It reads one window
// of products a call, so a page may be short or empty and still have a Next.
func (inv *Inventory) Search(ctx context.Context, s Search, cursor string, limit int) (store.Page[Product], error) {
	skus, err := inv.searchSKUs(ctx, s, cursor, limit)
	if err != nil {
		return store.Page[Product]{}, err
	}
	products, err := inv.InOrder(ctx, skus.Items)
	return store.Page[Product]{Items: products, Next: skus.Next}, err
}

func (inv *Inventory) searchSKUs(ctx context.Context, s Search, after string, limit int) (store.Page[string], error) {
	count, err := store.RowsFor(limit)
	if err := cmp.Or(err, s.check(), fault.CheckLine("cursor", after, MaxSKU)); err != nil {
		return store.Page[string]{}, err
	}
	last, err := inv.windowEnd(ctx, after)
	if err != nil {
		return store.Page[string]{}, err
	}
	words := searchPatterns(s.Words)
	skus, err := inv.db.ProductSearchWindow(ctx, dbgen.ProductSearchWindowParams{
		After: after, Last: cmp.Or(last, afterEverySKU), Shelf: string(s.Shelf),
		Word1: words[0], Word2: words[1], Word3: words[2], Word4: words[3], Limit: count,
	})
	page := store.PageOf(skus, limit, func(sku string) string { return sku })
	page.Next = cmp.Or(page.Next, last)
	return page, err
}

// windowEnd gives the last SKU of the window that follows after, or "" if the products end within it.
func (inv *Inventory) windowEnd(ctx context.Context, after string) (string, error) {
	last, err := inv.db.ProductWindowEnd(ctx, dbgen.ProductWindowEndParams{After: after, Offset: SearchWindow - 1})
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return last, err
}

// InOrder is GetMany as a list, in the order of skus.
func (inv *Inventory) InOrder(ctx context.Context, skus []string) ([]Product, error) {
	found, err := inv.GetMany(ctx, skus)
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
func (inv *Inventory) Siblings(ctx context.Context, p Product, most int32) ([]Product, error) {
	if p.Group == "" {
		return nil, nil
	}
	skus, err := inv.db.ProductSiblings(ctx, dbgen.ProductSiblingsParams{GroupName: p.Group, Limit: most})
	if err != nil {
		return nil, err
	}
	return inv.InOrder(ctx, skus)
}

// Containing gives the LIKE pattern of all that holds text.
func Containing(text string) string { return "%" + likeEscaper.Replace(text) + "%" }
