package stock

import (
	"context"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

// A Strategy is a way to change products without losing an update.
type Strategy struct {
	Name  string
	Guard lock.Guard // avoids conflicts
	Write Write      // detects those that remain
	// Guesses lets a queue of batches keep a Memory. It takes a Write that checks every version.
	Guesses bool
}

// A Write applies all of changes, which are sorted by SKU, or makes tx fail with store.ErrConflict.
// One that can succeed although a product has moved corrects Before and After.
type Write func(ctx context.Context, tx *store.Tx, changes []Change) error

// A Change is what a ledger did to one product.
type Change struct {
	SKU           string
	Before, After Quantities
	Revision      int64 // of the price and rules that were read
	Exhausted     bool  // a buyer was refused only because of this very change
}

// Strategies lists the safe strategies for selling, the default first.
func Strategies(locker *lock.Locker, db *store.DB) []Strategy {
	return []Strategy{
		{Name: string(lock.CAS), Guard: locker.Guard(lock.CAS, db), Write: CompareAndSet, Guesses: true},
		{Name: string(lock.ForUpdate), Guard: locker.Guard(lock.ForUpdate, db), Write: CompareAndSet},
		{Name: string(lock.UniqueIndex), Guard: locker.Guard(lock.UniqueIndex, db), Write: CompareAndSet},
		{Name: "atomic", Guard: locker.Guard(lock.CAS, db), Write: TakeIfEnough},
	}
}

// updated is what each row of a Write must count: products are never inserted that way.
func updated[Row any](Row) int64 { return store.Updated }
