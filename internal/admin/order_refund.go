package admin

import (
	"fmt"
	"net/url"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
)

// refundAdvice says how the money of these orders gets back to their buyers. Each page that leads to a refund shows it.
func (a *Admin) refundAdvice(r *request, orders ...order.Order) (string, error) {
	online := 0
	for i := range orders {
		record, err := a.Payments.RecordOf(r.ctx(), &orders[i])
		if err != nil {
			return "", err
		}
		if record.MovesMoney {
			online++
		}
	}
	switch online {
	case 0:
		return "The shop moves no money: return it through your bank or payment provider.", nil
	case len(orders):
		return "This was paid online, so the money goes back to the buyer by itself. Do not return it another way.", nil
	}
	return "What was paid online goes back to the buyer by itself. Return any other payment yourself.", nil
}

// replacementWarnings names the replacements that a refund of these orders would leave the buyer for nothing.
func (a *Admin) replacementWarnings(r *request, orders ...order.Order) (warnings []string, err error) {
	for _, o := range orders {
		standing, err := a.Orders.Replacements(r.ctx(), &o)
		if err != nil {
			return nil, err
		}
		for _, replacement := range standing {
			warnings = append(warnings, fmt.Sprintf(
				"Order %s was made in exchange for units of order %s, and stays as it is. Unless the buyer is to have its units for nothing, refund it too.",
				replacement.Number(), o.Number()))
		}
	}
	return warnings, nil
}

// A takeBackPage has the form of a refund or of an exchange.
type takeBackPage struct {
	*orderView
	Form form
	Rows lineRows // of an exchange
}

func (v *orderView) takeBackPage(f form) takeBackPage {
	if f.Values == nil {
		f.Values = url.Values{"money": {"share"}, "location": {stock.MainLocation}}
	}
	return takeBackPage{orderView: v, Form: f.ready(v.Version)}
}

func (a *Admin) showRefund(r *request, v *orderView) error {
	r.render("refund", v.takeBackPage(form{}))
	return nil
}

// takenBack reads the units to cancel and those that came back.
func (r *request) takenBack(d *decoder, v *orderView) order.Change {
	c := r.keyedChange(d, v.ID, order.AddRefund)
	c.Units = d.units(v.Lines, "cancel")
	for i, line := range v.Lines {
		if n := d.quantity(lineInput(i, "return")); n > 0 {
			c.Returns = append(c.Returns, order.Return{
				Units: order.Units{SKU: line.SKU, Quantity: n}, Restock: d.ticked(lineInput(i, "restock")), Location: d.Get("location"),
			})
		}
	}
	return c
}

func (a *Admin) refund(r *request, v *orderView) error {
	d := decoder{Values: r.posted()}
	c := r.takenBack(&d, v)
	c.Reason = d.line("reason")
	switch choice := d.Get("money"); {
	case choice == "amount":
		c.Amount = new(d.number("amount", v.Currency.Parse))
	case d.line("amount") != "":
		d.fail(fault.Invalid("amount", "counts only with the choice “Another amount”; choose that, or clear it"))
	case choice == "none":
		c.Amount = new(int64)
	}
	if len(c.Units)+len(c.Returns) == 0 && (c.Amount == nil || *c.Amount == 0) {
		d.fail(fault.New(fault.InvalidRequest, "give some units, or an amount to refund"))
	}
	return r.review(reviewedStep{
		title: "Return or refund: order " + v.Number(),
		show:  func(f form) error { r.render("refund", v.takeBackPage(f)); return nil },
		plan:  func() ([]string, error) { return a.planRefund(r, v, c) },
		act: func() error {
			applied, err := a.Orders.Apply(r.ctx(), c)
			if err == nil {
				r.done(applied, "It is recorded.")
			}
			return err
		},
	}, d.err)
}

func (a *Admin) planRefund(r *request, v *orderView, c order.Change) ([]string, error) {
	plan, effects, err := v.planTakingBack(c)
	if err != nil {
		return nil, err
	}
	if plan.Amount == 0 {
		return append(effects, "No money is refunded."), nil
	}
	refunded := r.Money(plan.Amount) + " is refunded"
	if plan.Tax > 0 {
		refunded += ", of which " + r.Money(plan.Tax) + " is tax"
	}
	advice, err := a.refundAdvice(r, v.Order)
	if err != nil {
		return nil, err
	}
	effects = append(effects, fmt.Sprintf("%s. That leaves %s of the total.", refunded, r.Money(v.Refundable()-plan.Amount)), advice)
	warnings, err := a.replacementWarnings(r, v.Order)
	return append(effects, warnings...), err
}

// planTakingBack says what becomes of the units of a refund.
func (v *orderView) planTakingBack(c order.Change) (plan *order.RefundRecord, effects []string, err error) {
	if err := v.CheckVersion(c.Version); err != nil {
		return nil, nil, err
	}
	if left := v.Refundable(); c.Amount != nil && *c.Amount > left { // the order's own refusal counts in minor units
		return nil, nil, fault.Invalid("amount", "must be at most %s, which is what is left to refund", v.Currency.Format(left))
	}
	if plan, err = v.PlanRefund(c); err != nil {
		return nil, nil, err
	}
	for _, u := range plan.Cancelled {
		if v.Status == order.Paid {
			effects = append(effects, v.Words(u)+": cancelled, and back on sale.")
		} else {
			effects = append(effects, v.Words(u)+": cancelled.")
		}
	}
	for _, returned := range plan.Returned {
		effects = append(effects, v.Words(returned.Units)+": "+v.Fate(returned)+".")
	}
	return plan, effects, nil
}

// Fate says whether and where returned units are sold again.
func (v *orderView) Fate(returned order.Return) string {
	switch {
	case !returned.Restock:
		return "returned, and not for sale again"
	case v.Locations.Several():
		return "returned, and back on sale at " + v.Locations.Name(returned.Location)
	}
	return "returned, and back on sale"
}
