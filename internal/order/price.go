package order

import (
	"cmp"
	"context"
	"slices"

	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

// RatesFor gives the shop's rates for a country, from memory. They are nil in a shop that ships
// anywhere, free and untaxed. It refuses a country that the shop does not ship to.
type RatesFor func(country string) (*pricing.Rates, error)

// soldAt gives a line that is asked for as it would be sold on terms.
func soldAt(asked Line, terms stock.Terms) Line {
	line := Line{SKU: asked.SKU, Quantity: asked.Quantity, Price: terms.Price}
	if asked.OwnPrice {
		line.Price = asked.Price
	}
	if terms.TaxClass != pricing.StandardClass {
		line.TaxClass = terms.TaxClass
	}
	if terms.IsPreorder(line.Quantity) {
		line.Preorder, line.ExpectedOn = true, terms.ExpectedOn
	}
	return line
}

func hasOwnPrice(lines []Line) bool {
	return slices.ContainsFunc(lines, func(l Line) bool { return l.OwnPrice })
}

// pricedByCaller reports whether any of the order's total is not from the shop's prices and rates.
func (o *Order) pricedByCaller() bool {
	return o.OwnPrices || slices.ContainsFunc(o.Charges, func(c pricing.Charge) bool { return !c.FromRates })
}

// Quote gives the order that lines would make on terms, as far as its price goes.
// Placing prices by it, so a page that shows a quote shows what will be charged.
func Quote(lines []Line, terms func(sku string) (stock.Terms, bool), charges []pricing.Charge, rates *pricing.Rates) (Order, error) {
	o := Order{Rates: rates, OwnPrices: hasOwnPrice(lines), Lines: list.Map(lines, func(asked Line) Line {
		t, _ := terms(asked.SKU)
		return soldAt(asked, t)
	})}
	err := o.price(charges)
	return o, err
}

// price sets the order's charges, tax and total, and each line's share of them. The lines must be the order's own.
func (o *Order) price(charges []pricing.Charge) error {
	items := list.Map(o.Lines, func(l Line) pricing.Item {
		return pricing.Item{Price: l.Price, Quantity: l.Quantity, TaxClass: l.TaxClass}
	})
	quote, err := pricing.Price(items, charges, o.Rates)
	o.Charges, o.Tax, o.Total = quote.Charges, quote.Tax, quote.Total
	for i, part := range quote.Parts {
		line := &o.Lines[i]
		line.Charges, line.Tax = part.Total-line.Price*line.Quantity, part.Tax
	}
	return err
}

// Quote prices lines for a destination as placing them with WithRates would, whatever their stock. termsOf reads the products that exist.
func (s *Service) Quote(ctx context.Context, lines []Line, to Contact, termsOf func(context.Context, []string) (map[string]stock.Terms, error)) (Order, error) {
	if err := cmp.Or(checkLines(lines), to.normalize()); err != nil {
		return Order{}, err
	}
	lines, badLines := mergeLines(lines)
	rates, badCountry := s.config.Rates(to.Address.Country)
	if err := cmp.Or(badLines, badCountry); err != nil {
		return Order{}, err
	}
	skus := SKUs(lines)
	terms, err := termsOf(ctx, skus)
	if err != nil {
		return Order{}, err
	}
	if unknown := slices.DeleteFunc(slices.Clone(skus), func(sku string) bool { _, ok := terms[sku]; return ok }); len(unknown) > 0 {
		return Order{}, errUnknown(unknown)
	}
	o, err := Quote(lines, func(sku string) (stock.Terms, bool) { return terms[sku], true }, nil, rates)
	o.Currency = s.config.Currency()
	return o, err
}
