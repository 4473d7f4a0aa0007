package admin

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/pricing"
)

// The inputs of a new order that ask for the shop's shipping and tax, and that carry its total from the review.
const ratesInput, totalInput = "with_rates", "total"

func (a *Admin) showNewOrder(r *request) error {
	f := form{Values: url.Values{"hold_unit": {"days"}, "ship_to.line1": {""}}}
	if len(r.Shop.Zones) > 0 {
		f.Set(ratesInput, "on")
		f.Set("ship_to.country", r.Shop.Countries()[0])
	}
	return a.renderNewOrder(r, f)
}

func (a *Admin) renderNewOrder(r *request, f form) error {
	rows, err := a.lineRows(r, f.ready(0), nil)
	if err == nil {
		r.render("edit-order", editPage{lineRows: rows})
	}
	return err
}

func (a *Admin) createOrder(r *request) error {
	d := decoder{Values: r.posted()}
	typed, err := a.readLines(r, &d)
	if err != nil {
		return err
	}
	buyer := d.contact(contact{})
	asked := order.Request{
		Key: d.Get(keyInput), PlacedBy: r.Merchant.Name, Lines: typed.lines, Charges: r.readCharges(&d), Reference: d.line("reference"),
		Customer: cmp.Or(d.line("customer"), buyer.Phone, buyer.Email, buyer.Name),
		Contact:  order.Contact{Email: buyer.Email, Phone: buyer.Phone, ShipName: buyer.Name, Address: buyer.Address.Parts},
	}
	if asked.WithRates = d.ticked(ratesInput); r.confirmed() {
		asked.ExpectedTotal = new(d.number(totalInput, r.Shop.Currency.Parse))
	}
	if number, err := phone.Normalize(asked.Customer); err == nil {
		asked.Customer = number // as a shopper who signs in is called
	} else if asked.Customer == "" {
		d.fail(fault.Invalid("ship_to.name", "is required, unless you give a phone, an email or a customer"))
	}
	var holdWords string
	asked.Hold, holdWords = d.hold()
	return r.review(reviewedStep{
		title: "New order",
		show:  func(f form) error { return a.renderNewOrder(r, f) },
		plan: func() ([]string, error) {
			rates, err := r.ratesFor(asked)
			if err != nil {
				return nil, err
			}
			quoted, effects, err := r.quote(typed, asked.Charges, &order.Order{Rates: rates})
			r.posted().Set(totalInput, r.Shop.Currency.Decimal(quoted.Total))
			payment := "It waits for payment for " + cmp.Or(holdWords, "the shop's usual time") + ", and then expires."
			if quoted.Total == 0 {
				payment = "It is free, and so is paid at once."
			}
			return append(effects,
				fmt.Sprintf("The total is %s, for the customer %s. %s", r.Money(quoted.Total), asked.Customer, payment),
				"The units leave the stock, even past a limit or before a sale starts. The history says that you made the order.",
			), err
		},
		act: func() error {
			placed, err := a.Orders.Place(r.ctx(), asked)
			switch {
			case fault.CodeOf(err) == fault.TotalChanged:
				return fault.New(fault.TotalChanged, "nothing was done, because shipping or tax has changed since the review; review the order again")
			case err != nil:
				return err
			case placed.Replayed:
				r.redirect(orderPath(placed.ID), "Nothing changed: that form had made this order already.")
			default:
				r.redirect(orderPath(placed.ID), "The order is made.")
			}
			return nil
		},
	}, d.err)
}

// ratesFor gives the rates by which an order by hand would be priced.
func (r *request) ratesFor(asked order.Request) (*pricing.Rates, error) {
	if !asked.WithRates {
		return nil, nil
	}
	return r.Shop.Rates(asked.Address.Country)
}
