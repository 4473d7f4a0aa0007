package storefront

import (
	"cmp"
	"slices"
	"strconv"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
)

// A delivery is the part of checkout that only a shop with zones has.
type delivery struct {
	Countries []countryChoice
	Quoted    string // the country that the total is for; empty if the shop does not ship to the one that was chosen

	Goods, Shipping, Tax string // Tax is empty if there is none
	TaxIncluded          bool
}

type countryChoice struct{ Code, Name string }

func countryChoices(l *lang.Language, codes []string) []countryChoice {
	choices := list.Map(codes, func(code string) countryChoice { return countryChoice{code, l.Country(code)} })
	collator := collate.New(language.Make(l.Tag()))
	slices.SortFunc(choices, func(a, b countryChoice) int { return collator.CompareString(a.Name, b.Name) })
	return choices
}

// withForm puts the form on the page, with the countries that it offers.
func (p checkoutPage) withForm(shop settings.Settings, form contactForm) checkoutPage {
	codes := shop.Countries()
	if p.Form = form.reshaped(len(codes) > 0); len(codes) > 0 {
		p.Delivery = &delivery{Countries: countryChoices(p.lang, codes)}
		if chosen := cmp.Or(form.Parts.Country, codes[0]); slices.Contains(codes, chosen) {
			p.Delivery.Quoted = chosen
		}
	}
	return p
}

// quoted is withForm, with the shipping and tax of the form's country in the total. It runs no query.
func (p checkoutPage) quoted(shop settings.Settings, form contactForm) checkoutPage {
	if p = p.withForm(shop, form); p.Delivery == nil {
		return p
	}
	d := p.Delivery
	d.Goods, p.Total, p.RawTotal = p.Total, "", "" // without a total, nothing can be ordered
	rates, err := shop.Rates(d.Quoted)
	if err != nil {
		return p
	}
	var lines []order.Line
	terms := map[string]stock.Terms{}
	for _, it := range p.Items {
		if it.Amount != "" {
			lines, terms[it.SKU] = append(lines, order.Line{SKU: it.SKU, Quantity: it.Quantity}), it.Terms
		}
	}
	if len(lines) == 0 {
		return p
	}
	o, err := order.Quote(lines, func(sku string) (stock.Terms, bool) { return terms[sku], true }, nil, rates)
	if err != nil {
		return p
	}
	for _, charge := range o.Charges {
		if charge.Kind == pricing.Shipping {
			d.Shipping = p.money(charge.Amount)
		}
	}
	if o.Tax > 0 {
		d.Tax, d.TaxIncluded = p.money(o.Tax), rates.TaxIncluded
	}
	p.Total, p.RawTotal = p.money(o.Total), strconv.FormatInt(o.Total, 10)
	return p
}

// requote shows the posted form again, with the total for its country.
func (s *Storefront) requote(r *request) error {
	shown, err := postedCart(r)
	if err != nil {
		return err
	}
	data, err := s.reviewCart(r, shown.lines)
	if err != nil {
		return err
	}
	form := postedContact(r)
	r.saveDraft(form)
	// It stays the form of the shopper who opened it, so that placing it notices a sign-in or a sign-out.
	r.render("checkout", checkoutPage{cartPage: data, Key: shown.key, Shopper: r.form("shopper")}.quoted(s.Settings.Get(), form))
	return nil
}

// priceNote is the message that says what checkout adds to prices, or "" if it adds nothing.
func priceNote(shop settings.Settings) string {
	switch taxed := slices.ContainsFunc(shop.Zones, func(z settings.Zone) bool { return len(z.TaxRates) > 0 }); {
	case len(shop.Zones) == 0:
		return ""
	case !taxed:
		return "price.before_shipping"
	case shop.PricesIncludeTax:
		return "price.with_tax"
	default:
		return "price.before_tax"
	}
}
