// Package stock keeps products and their quantities.
//
// Stock is what can still be sold. Committed is what pending and paid orders
// hold. On hand is their sum. All three change only through a Ledger, which
// records a movement for each change.
//
// Every write of a product checks and raises its version (atomic checks the
// stock instead, and still raises it). A Strategy only decides how conflicts
// are avoided, which is why strategies, nodes, cancels and imports can all work
// on one SKU at once.
package stock

import (
	"context"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/store"
)

// An Inventory is the products of one shop.
type Inventory struct {
	db       *store.DB
	edits    *store.DB // a pool of their own: while they wait for a held row, reads go on
	announce Announce
	reader   *batch.Loader[string, Product]
}

// Announce is told of alerts inside the transaction that causes them.
type Announce func(context.Context, *store.Tx, []Alert) error

// New makes an inventory. announce may be nil.
func New(db *store.DB, announce Announce) *Inventory {
	inv := &Inventory{db: db, edits: db.Fork("edits", 8), announce: announce}
	inv.reader = batch.NewLoader(inv.GetMany)
	return inv
}
