package stock

import (
	"cmp"

	"github.com/shop/shop/internal/dbgen"
)

// An Account is one product in a Ledger. Its Quantities follow the movements made so far, except for the Version.
type Account struct {
	Quantities

	row           *dbgen.ProductLevelsRow // as it was read
	movements     []run
	refusedSale   bool              // see Change.RefusedSale
	shelves       map[string]*shelf // by location
	locationsRead bool
}

func quantitiesOf(row *dbgen.ProductLevelsRow) Quantities {
	return Quantities{Stock: row.Stock, Deficit: row.Deficit, Committed: row.Committed, Incoming: row.Incoming, Version: row.Version}
}

// Untracked reports whether nobody counts the product.
func (a *Account) Untracked() bool { return a.row.Untracked }

// wasUntracked is Untracked before the transaction. A switch is saved before the ledger is opened, and is its first movement.
func (a *Account) wasUntracked() bool { return a.row.Untracked != (a.movements[0].Kind == Tracking) }

// Has reports whether units can be taken from stock.
func (a *Account) Has(units int64) bool { return units <= a.Stock || a.row.Untracked }

// RecordRefusal notes that a buyer was refused units for lack of stock.
func (a *Account) RecordRefusal(units int64) { a.refusedSale = a.refusedSale || units <= a.row.Stock }

// Move applies a movement whose Delta is the change to stock less deficit: what comes in
// first mends a deficit, and what goes out beyond the stock makes one. So a caller that
// sells must have asked Has.
func (a *Account) Move(m Movement) {
	net := a.Stock - a.Deficit + m.Delta
	m.Delta, m.Deficit = max(net, 0)-a.Stock, max(-net, 0)-a.Deficit
	a.Stock, a.Deficit = max(net, 0), max(-net, 0)
	a.Committed += m.Committed
	a.Incoming += m.Incoming
	if onHand := m.OnHand(); onHand != 0 || m.Transferred != 0 {
		m.Location = cmp.Or(m.Location, MainLocation)
		a.shelf(m.Location).add(onHand-m.Transferred, m.Kind)
	}
	if m.Transferred != 0 {
		a.shelf(m.To).add(m.Transferred, m.Kind)
	}
	a.movements = appendMovement(a.movements, m)
}

// MoveForOrder applies a Sale, Release, Shipment or Return of so many units. m gives the
// kind, and says who and where. Units of an untracked product are committed like any
// others, so that tracking can begin with orders open, but never leave or reach a shelf.
func (a *Account) MoveForOrder(m Movement, units int64) {
	switch {
	case m.Kind == Sale:
		m.Delta, m.Committed, m.Location = -units, units, ""
	case m.Kind == Release, m.Kind == Shipment && a.row.Untracked:
		m.Delta, m.Committed, m.Location = units, -units, ""
	case m.Kind == Shipment:
		m.Committed = -units
	case a.row.Untracked:
		m.Location, m.Uncounted = "", units
	default:
		m.Delta = units
	}
	a.Move(m)
}
