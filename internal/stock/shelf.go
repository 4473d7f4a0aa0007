package stock

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A shelf is what one location has of an Account's product.
type shelf struct {
	read      int64 // on hand before the ledger's movements; known once its locations are read
	delta     int64
	flow      int64 // the part of delta that entered or left, and so is no count's correction
	countedAt time.Time
	changed   bool
	stored    bool // it has a row
}

func (s *shelf) add(units int64, kind MovementKind) {
	s.delta, s.changed = s.delta+units, true
	if kind != Count && kind != Opening {
		s.flow += units
	}
}

func (a *Account) shelf(location string) *shelf {
	if a.shelves == nil {
		a.shelves = map[string]*shelf{}
	}
	if a.shelves[location] == nil {
		a.shelves[location] = &shelf{}
	}
	return a.shelves[location]
}

// OnHandAt is what a location has. The ledger must have read the product's locations.
func (a *Account) OnHandAt(location string) int64 {
	s := a.shelf(cmp.Or(location, MainLocation))
	return s.read + s.delta
}

// ReadLocations reads what each location has of some of the ledger's products.
// It needs no lock: a location's row changes only with its product's version, which Save checks.
func (l *Ledger) ReadLocations(ctx context.Context, skus []string) error {
	var unread []string
	for _, sku := range skus {
		if a := l.bySKU[sku]; a != nil && !a.locationsRead {
			a.locationsRead, unread = true, append(unread, sku)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	rows, err := l.tx.LocationStockGetMany(ctx, unread)
	for _, row := range rows {
		s := l.bySKU[row.SKU].shelf(row.Location)
		s.read, s.countedAt, s.stored = row.OnHand, row.CountedAt.Time, true
	}
	return err
}

// saveLocations does nothing for a ledger of sales.
func (l *Ledger) saveLocations(ctx context.Context, changes []Change) error {
	var moved []string
	for _, c := range changes {
		if l.bySKU[c.SKU].shelves != nil {
			moved = append(moved, c.SKU)
		}
	}
	if err := l.ReadLocations(ctx, moved); err != nil {
		return err
	}
	var levels []dbgen.LocationStockSaveParams
	var flows []dbgen.LocationFlowInsertParams
	for _, sku := range moved {
		a := l.bySKU[sku]
		for _, location := range slices.Sorted(maps.Keys(a.shelves)) {
			s := a.shelves[location]
			if s.changed && a.movements[0].Kind == Opening { // an opening stock is a count
				s.countedAt = l.Now
			}
			if s.changed {
				levels = append(levels, dbgen.LocationStockSaveParams{SKU: sku, Location: location, OnHand: s.read + s.delta, CountedAt: store.NullTime(s.countedAt)})
			}
			if s.flow != 0 {
				flows = append(flows, dbgen.LocationFlowInsertParams{SKU: sku, Location: location, MovedAt: l.Now, Version: a.Version + 1, Delta: s.flow})
			}
		}
	}
	if err := store.BufferRows(ctx, l.tx, (*dbgen.Queries).LocationStockSave, levels); err != nil {
		return err
	}
	return store.BufferRows(ctx, l.tx, (*dbgen.Queries).LocationFlowInsert, flows)
}

// saveShortages keeps the list of short products.
func (l *Ledger) saveShortages(ctx context.Context, changes []Change) error {
	var short, mended []string
	for _, c := range changes {
		switch {
		case c.After.Short(c.Untracked) > 0:
			short = append(short, c.SKU)
		case c.Before.Short(l.bySKU[c.SKU].wasUntracked()) > 0:
			mended = append(mended, c.SKU)
		}
	}
	if err := store.BufferRows(ctx, l.tx, (*dbgen.Queries).ShortageInsert, short); err != nil || len(mended) == 0 {
		return err
	}
	return l.tx.Buffered.ShortageDelete(ctx, mended)
}

// Sweep forgets the flows that are too old for any count to need.
func (inv *Inventory) Sweep(ctx context.Context) error {
	return store.ChangeInBatches(ctx, inv.db.LocationFlowPrune)
}
