package storefront

import (
	"cmp"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
)

// progress is what an order's page says besides its lines: charges, shipments and refunds.
type progress struct {
	Revisions   int
	Charges     []charge
	IncludedTax string
	Shipments   []shipment
	Refunds     []refund
	NoneWaits   bool
}

type charge struct{ Name, Amount string }

type shipment struct {
	At                time.Time
	Units             []string
	Carrier, Tracking string
}

// A refund leaves out its reason, which is the merchant's own note.
type refund struct {
	At                  time.Time
	Cancelled, Returned []string
	Amount              string // empty if no money went back
}

// revisions counts the events that change what the page says beyond the order's status.
func revisions(o *order.Order) (count int) {
	for _, e := range o.Events {
		if e.Edited != nil || e.Shipment != nil || e.Refund != nil {
			count++
		}
	}
	return count
}

func (f frame) progressOf(r *request, o *order.Order, offers map[string]catalog.Offer) progress {
	words := func(u order.Units) string {
		return r.lang.Text("order.units", "quantity", u.Quantity, "name", cmp.Or(offers[u.SKU].Label(), u.SKU))
	}
	unlessZero := func(amount int64) string {
		if amount == 0 {
			return ""
		}
		return f.money(amount)
	}
	return progress{
		Revisions: revisions(o), IncludedTax: unlessZero(o.IncludedTax()), NoneWaits: o.Waiting() == nil,
		Charges: list.Map(o.Charges, func(c pricing.Charge) charge {
			if c.FromRates || c.Name == "" { // the name of a zone is the merchant's own
				c.Name = r.lang.Text("order.charge." + string(c.Kind))
			}
			return charge{c.Name, f.money(c.Amount)}
		}),
		Shipments: list.Map(o.Shipments, func(s order.Shipment) shipment {
			return shipment{s.At, list.Map(s.Lines, words), s.Carrier, s.Tracking}
		}),
		Refunds: list.Map(o.Refunds, func(one order.RefundRecord) refund {
			returned := list.Map(one.Returned, func(back order.Return) string { return words(back.Units) })
			return refund{one.At, list.Map(one.Cancelled, words), returned, unlessZero(one.Amount)}
		}),
	}
}
