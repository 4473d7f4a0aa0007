package order

import (
	"cmp"
	"fmt"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

func (b *statusBatch) ship(o *Order, c *Change) error {
	units := o.Waiting()
	if len(c.Units) > 0 {
		units = addedUp(c.Units)
	}
	if err := o.checkLeft(c.unitsField(), units, Line.Unshipped, "wait to be shipped"); err != nil {
		return err
	}
	var short []fault.Shortage
	for _, u := range units {
		if a := b.ledger.Account(u.SKU); !a.Untracked() && a.OnHandAt(c.Location) < u.Quantity {
			short = append(short, fault.Shortage{SKU: u.SKU, Requested: u.Quantity, Available: a.OnHandAt(c.Location)})
		}
	}
	if short != nil {
		return stock.OutOfStockAt(c.Location, short)
	}
	e := c.event(EventPartlyShipped)
	e.Shipment = &Shipment{Lines: units, Location: cmp.Or(c.Location, stock.MainLocation), Carrier: c.Carrier, Tracking: c.Tracking}
	e.Kind = o.kindAfter(e)
	b.move(o, units, stock.Movement{Kind: stock.Shipment, Location: c.Location, Reason: string(Shipped), Actor: c.Actor})
	return b.record(o, e)
}

// checkLeft refuses units, which name each SKU once, past what left gives for their lines.
func (o *Order) checkLeft(field string, units []Units, left func(Line) int64, which string) error {
	lines := linesBySKU(o.Lines)
	for _, u := range units {
		if line := lines[u.SKU]; line == nil {
			return &fault.Error{Code: fault.InvalidTransition, Field: field, Detail: fmt.Sprintf("the order has no line of %q", u.SKU)}
		} else if u.Quantity > left(*line) {
			return &fault.Error{Code: fault.InvalidTransition, Field: field, Detail: fmt.Sprintf("%d of %q %s, not %d", left(*line), u.SKU, which, u.Quantity)}
		}
	}
	return nil
}

// addedUp names each SKU once, at the place of its first.
func addedUp(units []Units) (sums []Units) {
	places := make(map[string]int, len(units))
	for _, u := range units {
		if i, seen := places[u.SKU]; seen {
			sums[i].Quantity += u.Quantity
		} else {
			places[u.SKU], sums = len(sums), append(sums, u)
		}
	}
	return sums
}
