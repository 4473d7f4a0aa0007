package admin

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

// packingLines is the most lines that a review shows of one order.
const packingLines = 50

// A stepText is how the pages speak of a step.
type stepText struct{ Verb, Done, Warning string }

var stepTexts = map[order.Step]stepText{
	order.Pay:    {"Mark paid", "marked paid", "Check first that the money has arrived. An expired order comes back to life if its stock is still there, and otherwise needs a refund."},
	order.Ship:   {"Mark shipped", "marked shipped", "Print this page, and you have a packing list."},
	order.Cancel: {"Cancel", "cancelled", "The stock goes back on sale at once. This cannot be undone."},
	order.Refund: {"Mark refunded", "marked refunded", "Stock that a paid order holds goes back on sale. This cannot be undone."},
	order.Settle: {"Mark settled", "marked settled", "An extra or wrong payment that the buyer made on the order's page goes back by itself. Return any other through your bank or payment provider: this step moves no money. The order itself stands."},
}

func (r *request) change(values url.Values) (order.Change, stepText, error) {
	d := decoder{Values: values}
	c := order.Change{Step: order.Step(d.Get("step")), Actor: r.Merchant.Name, Reference: d.line("reference"), Restock: d.ticked("restock"), Location: d.Get("location")}
	text, ok := stepTexts[c.Step]
	if !ok {
		return c, text, fault.New(fault.InvalidRequest, "choose what to do with the orders")
	}
	return c, text, nil
}

// takeStep serves the buttons of one order's page.
func (a *Admin) takeStep(r *request) error {
	change, text, err := r.change(r.posted())
	if err != nil {
		return err
	}
	change.ID = r.c.Param("id")
	if change.Version, err = seenVersion(r.posted(), change.ID); err != nil {
		return err
	}
	applied, err := a.Orders.Apply(r.ctx(), change)
	if err != nil {
		r.explain(rewordRefusal(err))
		return a.renderOrder(r, orderPage{Unrecorded: change.Step == order.Pay && fault.CodeOf(err) == fault.Stale, PaymentReference: change.Reference})
	}
	path := orderPath(change.ID)
	switch applied.Recorded {
	case "":
		r.redirect(path, doneAlready+" The order is %s.", applied.Status)
	case order.EventDoublePayment, order.EventPaymentNamed:
		r.redirect(path, "%s.", eventName(applied.Recorded))
	default:
		r.redirect(path, "The order is %s.", text.Done)
	}
	return nil
}

// seenVersion gives the version of an order that the posted page showed, or 0 if it does not say.
func seenVersion(form url.Values, id string) (int64, error) {
	version, err := strconv.ParseInt(cmp.Or(form.Get("version-"+id), "0"), 10, 64)
	if err != nil {
		return 0, fault.New(fault.InvalidRequest, "the form is damaged; open the order again")
	}
	return version, nil
}

// rewordRefusal rewords the one refusal that tells a program what to call next.
func rewordRefusal(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.NeedsRefund {
		return fault.New(refusal.Code, "the payment is recorded, but the order can no longer be filled: return the money, then mark the order refunded")
	}
	return err
}

type reviewPage struct {
	stepText
	Step         order.Step
	Rows         []orderRow
	Left         []order.Order // chosen, but the step does not apply to them
	Replacements []string      // a warning for each
	AnyShipped   bool
	Locations    locations
	Back         string
}

// reviewSteps shows what a step would do to the chosen orders, and asks.
func (a *Admin) reviewSteps(r *request) error {
	change, text, err := r.change(r.c.Request.URL.Query())
	if err != nil {
		return err
	}
	chosen, err := a.Orders.GetSeveral(r.ctx(), r.c.QueryArray("id"))
	if err != nil {
		return err
	}
	p := reviewPage{stepText: text, Step: change.Step, Back: r.back(ordersPath)}
	var ready []order.Order
	for _, o := range chosen {
		if o.Allows(change.Step) {
			ready, p.AnyShipped = append(ready, o), p.AnyShipped || len(o.Shipments) > 0
		} else {
			p.Left = append(p.Left, o)
		}
	}
	switch change.Step {
	case order.Refund:
		advice, err := a.refundAdvice(r, ready...)
		if err != nil {
			return err
		}
		p.Warning = advice + " " + p.Warning
		if p.Replacements, err = a.replacementWarnings(r, ready...); err != nil {
			return err
		}
		for i := range ready {
			keepUnits(&ready[i], func(l order.Line) int64 { return l.Quantity - l.Cancelled - l.Returned })
		}
	case order.Ship: // the page is a packing list, and a part may have left already
		for i := range ready {
			keepUnits(&ready[i], order.Line.Unshipped)
		}
	}
	if p.Rows, err = a.orderRows(r, ready, packingLines); err != nil {
		return err
	}
	if p.Locations, err = a.Inventory.Locations(r.ctx()); err != nil {
		return err
	}
	r.render("review", p)
	return nil
}

// keepUnits leaves an order only the units that a step concerns, for a page to list them.
func keepUnits(o *order.Order, count func(order.Line) int64) {
	var kept []order.Line
	for _, line := range o.Lines {
		if n := count(line); n > 0 {
			kept = append(kept, order.Line{SKU: line.SKU, Quantity: n})
		}
	}
	o.Lines = kept
}

type refusedOrder struct{ ID, Why string }

func (a *Admin) takeSteps(r *request) error {
	change, text, err := r.change(r.posted())
	if err != nil {
		return err
	}
	ids, versions := r.posted()["id"], map[string]int64{}
	for _, id := range ids {
		if versions[id], err = seenVersion(r.posted(), id); err != nil {
			return err
		}
	}
	outcomes, err := a.Orders.ApplyMany(r.ctx(), ids, versions, change)
	if err != nil {
		return err
	}
	var refused []refusedOrder
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			refused = append(refused, refusedOrder{outcome.ID, page.Explain(r.c, rewordRefusal(outcome.Err)).Message})
		} else if outcome.Recorded == "" {
			refused = append(refused, refusedOrder{outcome.ID, doneAlready})
		}
	}
	flash := english.Count(len(outcomes)-len(refused), "order") + " " + text.Done + "."
	if len(refused) == 0 {
		r.redirect(r.back(ordersPath), "%s", flash)
		return nil
	}
	r.explain(fault.New(fault.InvalidTransition, "%s Those below were not", flash))
	r.render("refused", refused)
	return nil
}
