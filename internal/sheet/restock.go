package sheet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

const importReason = "import"

// checkQuantities refuses a row for an existing product before any of it is written.
func (d *decider) checkQuantities(e *entry, p *catalog.Product) error {
	if d.Stock == Add && p.Stock+e.units() > stock.MaxStock {
		return fmt.Errorf("adding %d would take the stock past %d", e.units(), int64(stock.MaxStock))
	}
	if d.Stock == Count && d.AsOf.IsZero() && slices.ContainsFunc(e.quantities, quantity.edited) && d.tooOld(e.exportedAt) {
		return fmt.Errorf("it was exported on %s, more than 7 days ago: export again and count again, or say when you counted", e.exportedAt.Format(time.DateOnly))
	}
	if d.Stock == Count && d.AsOf.IsZero() && e.exportedAt.IsZero() && len(e.quantities) == 1 {
		if q := e.quantities[0]; q.location == "" && q.wasExported && q.edited() && q.exported != p.OnHand() && q.units != p.OnHand() {
			return fmt.Errorf("on hand was %d at the export and is %d now: export again, and count it again", q.exported, p.OnHand())
		}
	}
	return nil
}

func (d *decider) tooOld(t time.Time) bool { return !t.IsZero() && d.now.Sub(t) > stock.MaxCountAge }

// restock gives the chunk's products their quantities, and completes the summary. In a preview, tx is nil.
func (d *decider) restock(ctx context.Context, inventory *stock.Inventory, tx *store.Tx) error {
	var counted []*outcome
	for _, o := range d.outcomes {
		switch {
		case len(o.quantities) == 0, !o.exists:
		case d.Stock == Add:
			for _, q := range o.quantities {
				o.move(stock.Adjustment, d.codes[q.location], max(q.units, 0))
			}
		case d.Stock == Count:
			counted = append(counted, o)
		case slices.ContainsFunc(o.quantities, quantity.edited):
			d.summary.StockKept++
		}
	}
	if tx != nil {
		if err := d.saveMovements(ctx, inventory, tx); err != nil {
			return err
		}
	}
	if err := d.count(ctx, inventory, tx, counted); err != nil {
		return err
	}
	for _, o := range d.outcomes {
		d.sumUp(o)
	}
	return nil
}

// open leaves out what orders held in the shop that exported the row.
func (d *decider) open(o *outcome, p *catalog.Product) {
	held := o.entry.committed
	for _, q := range o.quantities {
		units := max(q.units-held, 0)
		held -= max(q.units, 0) - units
		o.move(stock.Opening, d.codes[q.location], units)
	}
	if len(o.movements) > 0 && o.movements[0].Location == stock.MainLocation {
		p.Stock, o.saved = o.movements[0].Delta, 1
	}
}

func (o *outcome) move(kind stock.MovementKind, location string, units int64) {
	if units > 0 {
		o.movements = append(o.movements, stock.Movement{Kind: kind, Delta: units, Location: location, Reason: importReason})
	}
}

func (d *decider) saveMovements(ctx context.Context, inventory *stock.Inventory, tx *store.Tx) error {
	var skus []string
	for _, o := range d.outcomes {
		if len(o.movements) > o.saved {
			skus = append(skus, o.after.SKU)
		}
	}
	ledger, err := inventory.Open(ctx, tx, skus, false) // saving their details has locked the rows
	if err != nil {
		return err
	}
	for _, o := range d.outcomes {
		for _, m := range o.movements[o.saved:] {
			m.Actor = d.Actor
			ledger.Account(o.after.SKU).Move(m)
		}
	}
	return ledger.Save(ctx, stock.CompareAndSet)
}
