// Package pricing works out shipping, tax, and each line's share of an order's total.
// Its functions are pure, and all amounts are in minor units.
package pricing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shop/shop/internal/fault"
)

// Limits on a price.
const (
	// MaxTotal is the largest whole number that every JSON reader holds exactly.
	MaxTotal      = 1<<53 - 1
	MaxCharges    = 20
	maxChargeName = 255
)

// A ChargeKind says what a charge is for.
type ChargeKind string

// The kinds of charge. A discount is negative.
const (
	Shipping ChargeKind = "shipping"
	Fee      ChargeKind = "fee"
	Tax      ChargeKind = "tax"
	Discount ChargeKind = "discount"
)

// A Charge is a part of the total besides the lines.
type Charge struct {
	Kind      ChargeKind
	Name      string
	Amount    int64
	FromRates bool // the shop worked it out, and the caller did not give it
}

// CheckCharges refuses charges that a caller may not give.
func CheckCharges(charges []Charge) error {
	if len(charges) > MaxCharges {
		return fault.Invalid("charges", "must have at most %d items", MaxCharges)
	}
	for i, c := range charges {
		low, high := int64(0), int64(MaxTotal)
		var badKind error
		if c.Kind == Discount {
			low, high = -MaxTotal, 0
		} else if !slices.Contains([]ChargeKind{Shipping, Fee, Tax}, c.Kind) {
			badKind = fault.Invalid("kind", "must be shipping, fee, tax or discount")
		}
		if err := cmp.Or(badKind, fault.CheckLine("name", c.Name, maxChargeName), fault.CheckRange("amount", c.Amount, low, high)); err != nil {
			return fault.Within(fmt.Sprintf("charges[%d]", i), err)
		}
	}
	return nil
}

// An Item is one line to be priced.
type Item struct {
	Price, Quantity int64
	TaxClass        string
}

// A Quote is the whole price of some items. Its Total is the items' prices plus its Charges.
type Quote struct {
	Charges []Charge
	Tax     int64 // within Total, whether prices include it or a charge adds it
	Total   int64
	Parts   []Part // one for each item; they add up to Total and Tax
}

// A Part is one item's share of a quote.
type Part struct{ Total, Tax int64 }

// ErrTooLarge refuses lines whose total is past MaxTotal.
var ErrTooLarge = fault.Invalid("lines", "make a total past %d; order a smaller quantity", int64(MaxTotal))

// Price quotes items with charges that CheckCharges has passed. If rates is set,
// it adds their tax, and their shipping unless a charge gives that.
//
// Charges are spread over the items by their prices, so shipping is taxed like the goods that it carries.
func Price(items []Item, charges []Charge, rates *Rates) (Quote, error) {
	q := Quote{Charges: slices.Clone(charges), Parts: make([]Part, len(items))}
	var goods int64
	for i, item := range items {
		if item.Price > (MaxTotal-goods)/item.Quantity {
			return Quote{}, ErrTooLarge
		}
		q.Parts[i].Total = item.Price * item.Quantity
		goods += q.Parts[i].Total
	}
	if rates == nil && len(charges) == 0 {
		q.Total = goods
		return q, nil
	}
	if rates != nil && q.has(Tax) {
		return Quote{}, fault.Invalid("charges", "cannot include tax when the shop works that out")
	}
	if rates != nil && !q.has(Shipping) {
		q.Charges = append(q.Charges, Charge{Shipping, rates.Zone, rates.shippingFor(goods + q.sum(Discount)), true})
	}
	untaxed := q.sum(Shipping) + q.sum(Fee) + q.sum(Discount)
	if goods+untaxed < 0 {
		return Quote{}, fault.Invalid("charges", "take the total below zero")
	}
	for i, share := range spread(untaxed, q.weights(items)) {
		q.Parts[i].Total += share
	}
	q.addTax(items, rates)
	for _, part := range q.Parts {
		q.Total += part.Total
	}
	if q.Total > MaxTotal {
		return Quote{}, ErrTooLarge
	}
	return q, nil
}

func (q *Quote) addTax(items []Item, rates *Rates) {
	taxes := spread(q.sum(Tax), q.weights(items))
	included := rates != nil && rates.TaxIncluded
	for i := range q.Parts {
		part := &q.Parts[i]
		if part.Tax = taxes[i]; rates != nil {
			part.Tax = rates.TaxRate(items[i].TaxClass).of(part.Total, included)
		}
		if q.Tax += part.Tax; !included {
			part.Total += part.Tax
		}
	}
	if rates != nil && !included && q.Tax > 0 {
		q.Charges = append(q.Charges, Charge{Tax, rates.Zone, q.Tax, true})
	}
}

// weights are the parts' totals so far, or the quantities if all is free.
func (q *Quote) weights(items []Item) []int64 {
	free := !slices.ContainsFunc(q.Parts, func(p Part) bool { return p.Total > 0 })
	weights := make([]int64, len(items))
	for i := range items {
		if weights[i] = q.Parts[i].Total; free {
			weights[i] = items[i].Quantity
		}
	}
	return weights
}

func (q *Quote) has(kind ChargeKind) bool {
	return slices.ContainsFunc(q.Charges, func(c Charge) bool { return c.Kind == kind })
}

func (q *Quote) sum(kind ChargeKind) (sum int64) {
	for _, c := range q.Charges {
		if c.Kind == kind {
			sum += c.Amount
		}
	}
	return sum
}
