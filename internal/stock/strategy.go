package stock

import (
	"context"

	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

// A Strategy is a way to change products without losing an update.
type Strategy struct {
	Name  string
	Guard *lock.Guard // avoids conflicts
	Write Write       // detects those that remain
	// CacheReads lets a queue of batches use a RowCache. That is safe only if Write checks every version.
	CacheReads bool
}

// A Write applies all of changes, which are sorted by SKU, or makes tx fail with store.ErrConflict.
// One that can succeed although a product has moved corrects Before and After.
type Write func(ctx context.Context, tx *store.Tx, changes []Change) error

// A Change is what a ledger did to one product.
type Change struct {
	SKU           string
	Before, After Quantities
	Revision      int64 // of the price and rules that were read
	Untracked     bool
	RefusedSale   bool // a buyer was refused units that Before had, so the refusal rests on After
	MayBeLocked   bool // by another transaction
}

// waitsInTurn reports whether a write of changes could wait for one row after another, while it keeps
// those that it has. MySQL cannot limit a write's time, so a read that has a limit must lock them first.
func waitsInTurn(changes []Change) bool { return len(changes) > 1 && changes[0].MayBeLocked }

func skusOf(changes []Change) []string {
	return list.Map(changes, func(c Change) string { return c.SKU })
}

// Strategies lists the safe strategies for selling, the default first.
func Strategies(locker *lock.Locker, db *store.DB) []Strategy {
	return []Strategy{
		{Name: string(lock.CAS), Guard: locker.Guard(lock.CAS, db), Write: CompareAndSet, CacheReads: true},
		{Name: string(lock.ForUpdate), Guard: locker.Guard(lock.ForUpdate, db), Write: CompareAndSet},
		{Name: string(lock.UniqueIndex), Guard: locker.Guard(lock.UniqueIndex, db), Write: CompareAndSet},
		{Name: "atomic", Guard: locker.Guard(lock.CAS, db), Write: TakeIfEnough},
	}
}

// updated is what each row of a Write must count: products are never inserted that way.
func updated[Row any](Row) int64 { return store.Updated }
