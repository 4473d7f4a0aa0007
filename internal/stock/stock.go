// Package stock keeps the quantities of products.
//
// On hand is what is on the shelves of all locations, incoming is what may be sold
// before it arrives, and committed is what pending and paid orders hold. The first
// two less the third is the stock, which is one pool: a sale names no location.
// All change only through a Ledger, which records a movement for each change.
//
// Every write of a product checks and raises its version (atomic checks the
// stock instead, and still raises it). A Strategy only decides how conflicts
// are avoided, which is why strategies, nodes, cancels and imports can all work
// on one SKU at once.
package stock

import (
	"cmp"
	"context"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// An Inventory is the quantities of one shop's products.
type Inventory struct {
	db       *store.DB
	edits    *store.DB
	balances *batch.Loader[string, Balance]
}

// New makes an inventory.
func New(db *store.DB) *Inventory {
	inv := &Inventory{db: db, edits: EditPool(db)}
	inv.balances = batch.NewLoader(inv.Balances)
	return inv
}

// EditPool gives the connections for changes by the merchant, so that reads go on while those wait for a locked row.
func EditPool(db *store.DB) *store.DB { return db.Fork("edits", 8) }

// levelsOf reads one product outside any transaction, or refuses with NotFound.
func (inv *Inventory) levelsOf(ctx context.Context, sku string) (*dbgen.ProductLevelsRow, error) {
	if CheckSKU("sku", sku) != nil {
		return nil, NotFound(sku)
	}
	rows, err := inv.db.ProductLevels(ctx, []string{sku})
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or(err, NotFound(sku))
	}
	return &rows[0], nil
}
