package admin

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
)

func orderPath(id string) string { return ordersPath + "/" + id }

// An orderView is an order with what it takes to put it in words. Each page about one order has it.
type orderView struct {
	*orderRow
	Locations locations
	labels    map[string]string
}

func (a *Admin) viewOrder(r *request) (*orderView, error) {
	o, err := a.Orders.Get(r.ctx(), r.c.Param("id"))
	if err != nil {
		return nil, err
	}
	rows, err := a.orderRows(r, []order.Order{o}, order.MaxLines)
	if err != nil {
		return nil, err
	}
	v := &orderView{orderRow: &rows[0], labels: map[string]string{}}
	for _, it := range v.Items {
		v.labels[it.SKU] = it.Label
	}
	v.Locations, err = a.Inventory.Locations(r.ctx())
	return v, err
}

// onOrder makes a handler of one that needs the order that the path names.
func (a *Admin) onOrder(h func(*request, *orderView) error) handler {
	return func(r *request) error {
		v, err := a.viewOrder(r)
		if err != nil {
			return err
		}
		return h(r, v)
	}
}

// Label names the product of one of the order's lines.
func (v *orderView) Label(sku string) string { return cmp.Or(v.labels[sku], sku) }

// Words writes some of the order's units, such as "2 × Wool socks".
func (v *orderView) Words(u order.Units) string { return unitWords(u.Quantity, v.Label(u.SKU)) }

func unitWords(quantity int64, label string) string { return english.Number(quantity) + " × " + label }

// AnyReturnable reports whether the buyer has units that could come back.
func (v *orderView) AnyReturnable() bool {
	return slices.ContainsFunc(v.Lines, func(l order.Line) bool { return l.Returnable() > 0 })
}

// CanRefundPart reports whether any units or money are left to take back.
func (v *orderView) CanRefundPart() bool {
	return v.Allows(order.AddRefund) && (v.Refundable() > 0 || v.Waiting() != nil || v.AnyReturnable())
}

// Replaces gives the id of the order for whose units this one was exchanged, if any.
func (v *orderView) Replaces() string {
	if id := v.Metadata[order.ExchangeOf]; v.PlacedBy != "" && order.IsID(id) {
		return id
	}
	return ""
}

var chargeKinds = []choice{
	{string(pricing.Shipping), "Shipping"}, {string(pricing.Fee), "Fee"}, {string(pricing.Discount), "Discount"}, {string(pricing.Tax), "Tax"},
}

func chargeName(c pricing.Charge) string {
	name := string(c.Kind)
	if i := slices.IndexFunc(chargeKinds, func(kind choice) bool { return kind.Value == name }); i >= 0 {
		name = chargeKinds[i].Label
	}
	if c.Name == "" || c.Name == name {
		return name
	}
	return name + ": " + c.Name
}

type orderPage struct {
	*orderView
	Provider paymentsPanel
	Ship     form
	// A payment was not recorded, because the order had changed. The form keeps its reference.
	Unrecorded       bool
	PaymentReference string
}

// TakesPayment reports whether a payment would change the order, if only by making a refund due.
func (p orderPage) TakesPayment() bool {
	return p.Allows(order.Pay) || p.Status == order.Cancelled && !p.NeedsRefund
}

func (a *Admin) showOrder(r *request) error { return a.renderOrder(r, orderPage{}) }

// renderOrder completes p, which has only what a refused form is to keep.
func (a *Admin) renderOrder(r *request, p orderPage) (err error) {
	if p.orderView, err = a.viewOrder(r); err != nil {
		return err
	}
	if p.Provider, err = a.paymentsPanel(r, &p.Order); err != nil {
		return err
	}
	p.Ship = p.Ship.ready(p.Version)
	for i, line := range p.Lines {
		if name := lineInput(i, "ship"); !p.Ship.Has(name) {
			p.Ship.Set(name, strconv.FormatInt(line.Unshipped(), 10))
		}
	}
	r.render("order", p)
	return nil
}

// ship records a shipment of all that waits, or of a part.
func (a *Admin) ship(r *request, v *orderView) error {
	d := decoder{Values: r.posted()}
	c := r.keyedChange(&d, v.ID, order.AddShipment)
	c.Location, c.Carrier, c.Tracking = d.Get("location"), d.line("carrier"), d.line("tracking")
	if c.Units = d.units(v.Lines, "ship"); c.Units == nil {
		d.fail(fault.New(fault.InvalidRequest, "give the number of units to ship"))
	}
	var applied order.Applied
	err := d.err
	if err == nil {
		applied, err = a.Orders.Apply(r.ctx(), c)
	}
	switch {
	case err != nil:
		f := r.refusedStep(err)
		if !f.Has(keyInput) { // other units wait by now
			for i := range v.Lines {
				f.Del(lineInput(i, "ship"))
			}
		}
		return a.renderOrder(r, orderPage{Ship: f})
	case applied.Recorded == order.EventPartlyShipped:
		r.done(applied, "The shipment is recorded. The other units still wait.")
	default:
		r.done(applied, "The order is marked shipped.")
	}
	return nil
}
