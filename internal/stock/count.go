package stock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// Limits on a count.
const (
	MaxCounts   = 10_000
	MaxCountAge = 7 * 24 * time.Hour
	// clockSkew is how far a caller's clock may be ahead of the database's.
	clockSkew = time.Minute
	// countChunk is how many products one transaction locks, while their orders wait.
	countChunk = 1000
)

// A CountRequest says how many units lay on a location's shelves, committed ones included.
type CountRequest struct {
	Location string
	AsOf     time.Time // when they were counted; zero is now
	Counts   []ProductCount
	Reason   string
	Actor    string
}

// A ProductCount is one product's part of a count.
type ProductCount struct {
	SKU    string
	OnHand int64
}

// A CountResult is what a count did to a product.
type CountResult string

// The results.
const (
	CountSet        CountResult = "set"
	CountUnchanged  CountResult = "unchanged"
	CountUnknownSKU CountResult = "unknown_sku"
	CountStale      CountResult = "stale" // the product has a later count at that location
)

// Counted is a product after a count.
type Counted struct {
	SKU    string
	Result CountResult
	Quantities
	Untracked bool
	Delta     int64 // to what is on hand
	Moved     int64 // what has entered the location since AsOf, less what has left
}

// Count sets what a location has. A sale leaves that number alone, and whatever has entered
// or left since AsOf is applied on top, so a late count undoes nothing. A count below what
// orders hold makes the product short. The results are in the order of r.Counts.
//
// A large count takes several transactions. After a failure, sending it again is safe.
func (inv *Inventory) Count(ctx context.Context, r CountRequest) ([]Counted, error) {
	r, err := inv.PrepareCount(ctx, r)
	if err != nil {
		return nil, err
	}
	results, part := make([]Counted, 0, len(r.Counts)), r
	for part.Counts = range slices.Chunk(r.Counts, countChunk) {
		var counted []Counted
		err := inv.edits.Transact(ctx, func(tx *store.Tx) (err error) {
			counted, err = inv.CountIn(ctx, tx, part)
			return err
		})
		if err != nil {
			return nil, err
		}
		results = append(results, counted...)
	}
	return results, nil
}

// PrepareCount checks a request, and fills in its location and its time.
func (inv *Inventory) PrepareCount(ctx context.Context, r CountRequest) (CountRequest, error) {
	if err := cmp.Or(checkCounts(r.Counts), fault.CheckLine("reason", r.Reason, MaxReason), inv.CheckLocation(ctx, "location", r.Location)); err != nil {
		return r, err
	}
	now, err := inv.db.ServerNow(ctx)
	switch {
	case err != nil:
	case r.AsOf.After(now.Add(clockSkew)):
		err = fault.Invalid("as_of", "is in the future; give the time at which the units were counted, with its zone")
	case r.AsOf.IsZero() || r.AsOf.After(now):
		r.AsOf = now
	case now.Sub(r.AsOf) > MaxCountAge:
		err = fault.Invalid("as_of", "must be at most 7 days ago; count again")
	}
	r.Location, r.AsOf = cmp.Or(r.Location, MainLocation), r.AsOf.UTC().Truncate(time.Microsecond)
	return r, err
}

func checkCounts(counts []ProductCount) error {
	if len(counts) > MaxCounts {
		return fault.Invalid("counts", "must have at most %d items, not %d", MaxCounts, len(counts))
	}
	seen := make(map[string]bool, len(counts))
	for i, c := range counts {
		if seen[c.SKU] {
			return fault.Invalid(fmt.Sprintf("counts[%d].sku", i), "repeats %.128q; add up its counts", c.SKU)
		}
		seen[c.SKU] = true
		if err := cmp.Or(CheckSKU("sku", c.SKU), fault.CheckRange("on_hand", c.OnHand, 0, MaxStock)); err != nil {
			return fault.Within(fmt.Sprintf("counts[%d]", i), err)
		}
	}
	return nil
}

// CountIn is Count within the caller's transaction, for a request that PrepareCount gave.
func (inv *Inventory) CountIn(ctx context.Context, tx *store.Tx, r CountRequest) ([]Counted, error) {
	ledger, counted, err := inv.decideCount(ctx, tx, r, true)
	if err != nil {
		return nil, err
	}
	return counted, ledger.Save(ctx, CompareAndSet)
}

// PreviewCount gives what CountIn would do now, and locks and writes nothing.
func (inv *Inventory) PreviewCount(ctx context.Context, r CountRequest) (counted []Counted, err error) {
	err = inv.edits.Try(ctx, func(tx *store.Tx) (err error) {
		_, counted, err = inv.decideCount(ctx, tx, r, false)
		return err
	})
	return counted, err
}

func (inv *Inventory) decideCount(ctx context.Context, tx *store.Tx, r CountRequest, forUpdate bool) (*Ledger, []Counted, error) {
	skus := make([]string, len(r.Counts))
	for i, c := range r.Counts {
		skus[i] = c.SKU
	}
	ledger, err := inv.Open(ctx, tx, skus, forUpdate)
	if err == nil {
		err = ledger.ReadLocations(ctx, skus)
	}
	if err != nil {
		return nil, nil, err
	}
	flows, err := tx.LocationFlowSince(ctx, dbgen.LocationFlowSinceParams{Location: r.Location, Since: r.AsOf, SKUs: skus})
	since := make(map[string]int64, len(flows))
	for _, flow := range flows {
		since[flow.SKU] = flow.Delta
	}
	counted := make([]Counted, len(r.Counts))
	for i, c := range r.Counts {
		counted[i] = Counted{SKU: c.SKU, Result: CountUnknownSKU}
		if a := ledger.Account(c.SKU); a != nil {
			// More may have left than was counted, and then the shelf is empty.
			counted[i].Result, counted[i].Delta = a.count(r, max(c.OnHand+since[c.SKU], 0), ledger.Now)
			counted[i].Quantities, counted[i].Untracked = a.Quantities, a.row.Untracked
			counted[i].Moved = since[c.SKU]
		}
	}
	return ledger, counted, err
}

// count records a movement even if the number was right, so that the history shows the count.
func (a *Account) count(r CountRequest, onHand int64, now time.Time) (CountResult, int64) {
	s := a.shelf(r.Location)
	// A count that lies in the future was made before the database's clock was set back.
	if s.countedAt.After(r.AsOf) && s.countedAt.Before(now.Add(clockSkew)) {
		return CountStale, 0
	}
	delta := onHand - a.OnHandAt(r.Location)
	a.Move(Movement{Kind: Count, Delta: delta, Location: r.Location, Reason: r.Reason, Actor: r.Actor})
	if s.countedAt, s.changed = r.AsOf, true; delta == 0 {
		return CountUnchanged, 0
	}
	return CountSet, delta
}
