package order

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

func (b *statusBatch) refund(o *Order, c *Change) error {
	r, err := o.PlanRefund(*c)
	if err != nil {
		return err
	}
	if o.Status == Paid { // an order that came to need a refund holds no stock
		b.move(o, r.Cancelled, stock.Movement{Kind: stock.Release, Reason: string(Refunded), Actor: c.Actor})
	}
	for _, returned := range r.Returned {
		if returned.Restock {
			b.move(o, []Units{returned.Units}, stock.Movement{Kind: stock.Return, Location: returned.Location, Reason: string(Refunded), Actor: c.Actor})
		}
	}
	e := c.event(EventPartlyRefunded)
	e.Refund = r
	e.Kind = o.kindAfter(e)
	return b.record(o, e)
}

// PlanRefund gives what a Refund or an AddRefund would do to the order as it is, or why it would be refused.
func (o *Order) PlanRefund(c Change) (*RefundRecord, error) {
	if !o.Allows(c.Step) {
		return nil, o.errInvalid(c.Step)
	}
	if c.Step == Refund {
		r := o.wholeRefund(c.Restock, c.Location)
		r.Reason = c.Reason
		return r, nil
	}
	r := &RefundRecord{Cancelled: addedUp(c.Units), Reason: c.Reason, Returned: list.Map(c.Returns, func(r Return) Return {
		return newReturn(r.Units, r.Restock, r.Location)
	})}
	err := cmp.Or(
		o.checkLeft("cancel", r.Cancelled, Line.Unshipped, "can be cancelled"),
		o.checkLeft("return", addedUp(returnedUnits(r.Returned)), Line.Returnable, "can be returned"),
	)
	if err != nil {
		return nil, err
	}
	left, taxLeft := o.unrefunded()
	share, taxShare := o.shareOf(addedUp(slices.Concat(r.Cancelled, returnedUnits(r.Returned))))
	// Money that went back without units leaves less than their share.
	if r.Amount = min(share, left); c.Amount != nil {
		r.Amount = *c.Amount
	}
	switch {
	case r.Amount > left:
		return nil, &fault.Error{Code: fault.InvalidTransition, Field: "amount", Detail: fmt.Sprintf("%d of the order's total can be refunded, not %d", left, r.Amount)}
	case r.Amount == share:
		r.Tax = taxShare
	case r.Amount > 0:
		r.Tax = pricing.Share(taxLeft, left, 0, r.Amount)
	}
	// The tax that stays must fit in the money that stays, so the last refund takes exactly the rest.
	r.Tax = max(min(r.Tax, taxLeft), taxLeft-(left-r.Amount))
	if o.NeedsRefund && r.Amount == left {
		r.Cancelled = o.units(Line.Unshipped)
	}
	return r, nil
}

// wholeRefund cancels what waits, takes back what was shipped, and returns the money that is left.
func (o *Order) wholeRefund(restock bool, location string) *RefundRecord {
	r := &RefundRecord{Cancelled: o.units(Line.Unshipped), Returned: list.Map(o.units(Line.Returnable), func(u Units) Return {
		return newReturn(u, restock, location)
	})}
	r.Amount, r.Tax = o.unrefunded()
	return r
}

func newReturn(units Units, restock bool, location string) Return {
	if !restock {
		return Return{Units: units}
	}
	return Return{units, true, cmp.Or(location, stock.MainLocation)}
}

// shareOf gives the part of the total, and of the tax, that falls on the next units to be cancelled or returned.
func (o *Order) shareOf(units []Units) (amount, tax int64) {
	lines := linesBySKU(o.Lines)
	for _, u := range units {
		line := lines[u.SKU]
		gone := line.Cancelled + line.Returned
		lineTax := pricing.Share(line.Tax, line.Quantity, gone, u.Quantity)
		amount, tax = amount+pricing.Share(line.Total(), line.Quantity, gone, u.Quantity), tax+lineTax
	}
	return amount, min(tax, amount)
}
