// Package catalog keeps what products are called, cost and look like, and finds them.
// Their quantities are package stock's.
package catalog

import (
	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A Catalog is the products of one shop. Nothing is cached: callers who wait for one product share one read.
type Catalog struct {
	db, edits, search *store.DB
	inventory         *stock.Inventory

	products *batch.Loader[string, Product]
	offers   *batch.Loader[string, Offer]
	groups   *batch.Loader[string, Listing]
}

// New makes a catalog. An edit that changes stock does so through inventory.
func New(db *store.DB, inventory *stock.Inventory) *Catalog {
	// A search may walk the whole index of names, so few run at once.
	c := &Catalog{db: db, edits: stock.EditPool(db), search: db.Fork("search", 2), inventory: inventory}
	c.products, c.offers, c.groups = batch.NewLoader(c.GetMany), batch.NewLoader(c.readOffers), batch.NewLoader(c.readGroups)
	return c
}
