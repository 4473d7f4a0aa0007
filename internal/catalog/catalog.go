// Package catalog keeps what products are called, cost and look like, and finds them.
// Their quantities are package stock's.
package catalog

import (
	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A Catalog is the products of one shop. No answer is stale: callers who wait for one product
// share one read, and the index is checked against the database for each page.
type Catalog struct {
	db, edits, browse *store.DB
	inventory         *stock.Inventory

	products *batch.Loader[string, Product]
	offers   *batch.Loader[string, Offer]
	groups   *batch.Loader[string, Listing]

	indexes  *batch.Loader[struct{}, *index]
	index    *index // the last that indexes gave; only its reads use this
	searches *batch.Turns
}

// New makes a catalog. An edit that changes stock does so through inventory.
func New(db *store.DB, inventory *stock.Inventory) *Catalog {
	c := &Catalog{db: db, edits: stock.EditPool(db), browse: db.Fork("browse", 4), inventory: inventory}
	c.indexes, c.searches = batch.NewLoader(c.readIndex), batch.NewTurns()
	c.products, c.offers, c.groups = batch.NewLoader(c.GetMany), batch.NewLoader(c.readOffers), batch.NewLoader(c.readGroups)
	return c
}
