package stock

import (
	"cmp"
	"context"
	"slices"

	"github.com/shop/shop/internal/event"
)

// recordEvents tells the feed of every change, except a count that matched.
func (l *Ledger) recordEvents(_ context.Context, changes []Change) error {
	for _, c := range changes {
		a, first := l.bySKU[c.SKU], l.bySKU[c.SKU].movements[0].Kind
		locations, before := a.movedLocations(), c.Before
		if before.Version = c.After.Version; before == c.After && locations == nil && first != Tracking {
			continue
		}
		changed := l.stockChanged(a, c.After, locations)
		event.Record(l.tx, changed)
		was, is := Terms{Stock: c.Before.Stock, Untracked: a.wasUntracked()}, Terms{Stock: c.After.Stock, Untracked: c.Untracked}
		if alert, ok := alertFor(was.Available(), is.Available(), a.row.LowStock); ok && first != Opening {
			changed.Type = alert
			event.Record(l.tx, changed)
		}
	}
	return nil
}

// RecordEmpty gives its first event to a new product that has no units, and so no movement.
func (l *Ledger) RecordEmpty(sku string) {
	a := l.bySKU[sku]
	event.Record(l.tx, l.stockChanged(a, a.Quantities, []event.Location{{Code: MainLocation}}))
}

func (l *Ledger) stockChanged(a *Account, q Quantities, locations []event.Location) event.Event {
	return event.Event{Type: event.StockChanged, Subject: a.row.SKU, Version: q.Version, Stock: &event.Stock{
		At: l.Now, Stock: q.Stock, Short: q.Short(a.row.Untracked), OnHand: q.OnHand(), Committed: q.Committed, Incoming: q.Incoming,
		Untracked: a.row.Untracked, Locations: locations,
	}}
}

// movedLocations lists all the product's locations, main first, if units entered or left any. saveLocations has read them.
func (a *Account) movedLocations() []event.Location {
	var others []event.Location
	moved := false
	for code, s := range a.shelves {
		if moved = moved || s.delta != 0; code != MainLocation && (s.stored || s.changed) {
			others = append(others, event.Location{Code: code, OnHand: s.read + s.delta})
		}
	}
	if !moved {
		return nil
	}
	slices.SortFunc(others, func(a, b event.Location) int { return cmp.Compare(a.Code, b.Code) })
	return slices.Insert(others, 0, event.Location{Code: MainLocation, OnHand: a.OnHandAt(MainLocation)})
}

func alertFor(before, after, lowStock int64) (event.Type, bool) {
	switch {
	case before > 0 && after == 0:
		return event.OutOfStock, true
	case before == 0 && after > 0:
		return event.BackInStock, true
	default:
		return event.LowStock, before > lowStock && after <= lowStock
	}
}
