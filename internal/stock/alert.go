package stock

import (
	"context"
	"time"
)

// An AlertKind is a threshold that a product's stock has crossed.
type AlertKind string

// The kinds of alert.
const (
	WentLow     AlertKind = "low_stock"
	SoldOut     AlertKind = "out_of_stock"
	BackInStock AlertKind = "back_in_stock"
)

// An Alert is news about a product's stock. SKU and Version identify it.
type Alert struct {
	Kind AlertKind
	SKU  string
	Quantities
	At time.Time
}

func alertFor(before, after, lowStock int64) (AlertKind, bool) {
	switch {
	case before > 0 && after == 0:
		return SoldOut, true
	case before == 0 && after > 0:
		return BackInStock, true
	default:
		return WentLow, before > lowStock && after <= lowStock
	}
}

func (l *Ledger) raiseAlerts(ctx context.Context, changes []Change) error {
	if l.announce == nil {
		return nil
	}
	var alerts []Alert
	for _, c := range changes {
		a := l.bySKU[c.SKU]
		if kind, ok := alertFor(c.Before.Stock, c.After.Stock, a.row.LowStock); ok && !c.Untracked && a.movements[0].Kind != Opening {
			alerts = append(alerts, Alert{kind, c.SKU, c.After, l.Now})
		}
	}
	if len(alerts) == 0 {
		return nil
	}
	return l.announce(ctx, l.tx, alerts)
}
