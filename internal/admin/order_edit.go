package admin

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

// maxLinesForm fits the most lines that an order can have, with the longest SKUs.
const maxLinesForm = order.MaxLines<<10 + page.MaxForm

// An editPage has the form that makes an order by hand, or edits a pending one.
type editPage struct {
	lineRows
	Order *orderView // nil for a new one
}

// HoldUnits are what the time to pay can be counted in.
func (editPage) HoldUnits() (units []choice) {
	for _, unit := range holdUnits {
		units = append(units, choice{unit.Name, unit.Name})
	}
	return units
}

// hold reads a time to pay, and words it. It is 0 if none is given.
func (d *decoder) hold() (time.Duration, string) {
	if d.line("hold") == "" {
		return 0, ""
	}
	unit := d.Get("hold_unit")
	seconds := d.holdSeconds()
	if d.err != nil {
		return 0, ""
	}
	return time.Duration(seconds) * time.Second, english.Count(d.whole("hold"), unit[:len(unit)-1])
}

func (a *Admin) showEdit(r *request, v *orderView) error { return a.renderEdit(r, v, form{}) }

// renderEdit shows the order as it is, unless f is a form about this very version: a stale one would undo the other change.
func (a *Admin) renderEdit(r *request, v *orderView, f form) error {
	if !f.Has(keyInput) {
		f = form{Values: url.Values{"hold_unit": {"days"}}}
		for i, line := range v.Lines {
			f.Set(rowInput(itemTable, i, "sku"), line.SKU)
			f.Set(rowInput(itemTable, i, "quantity"), strconv.FormatInt(line.Quantity, 10))
			f.Set(rowInput(itemTable, i, "price"), v.Currency.Decimal(line.Price))
		}
		for i, c := range v.Charges {
			if !c.FromRates {
				f.Set(rowInput(chargeTable, i, "kind"), string(c.Kind))
				f.Set(rowInput(chargeTable, i, "name"), c.Name)
				f.Set(rowInput(chargeTable, i, "amount"), v.Currency.Decimal(max(c.Amount, -c.Amount)))
			}
		}
	}
	rows, err := a.lineRows(r, f.ready(v.Version), v.Lines)
	if err == nil {
		r.render("edit-order", editPage{rows, v})
	}
	return err
}

func (a *Admin) editOrder(r *request, v *orderView) error {
	d := decoder{Values: r.posted()}
	c := r.keyedChange(&d, v.ID, order.Edit)
	typed, err := a.readLines(r, &d)
	if err != nil {
		return err
	}
	keepPrices(typed.lines, v.Lines)
	charges := r.readCharges(&d)
	hold, holdWords := d.hold()
	c.Edit = &order.Edits{Lines: typed.lines, Charges: &charges, Hold: hold, ByHand: true}
	return r.review(reviewedStep{
		title: "Edit order " + v.Number(),
		show:  func(f form) error { return a.renderEdit(r, v, f) },
		plan: func() ([]string, error) {
			if err := v.CheckVersion(c.Version); err != nil {
				return nil, err
			}
			r.posted().Set(keyInput, rand.Text()) // an edit's key does not vouch for its content, so each review has its own
			quoted, effects, err := r.quote(typed, charges, &v.Order)
			switch quoted.Total {
			case v.Total:
				effects = append(effects, "The total stays "+r.Money(v.Total)+".")
			case 0:
				effects = append(effects, "The total goes from "+r.Money(v.Total)+" to nothing. The order is then free, and so is paid at once.")
			default:
				effects = append(effects, fmt.Sprintf("The total goes from %s to %s. Tell the buyer: the old total will not pay the order.", r.Money(v.Total), r.Money(quoted.Total)))
			}
			if hold > 0 {
				effects = append(effects, "The hold ends "+holdWords+" from now.")
			}
			return append(effects, "The order will have just these lines. Added units leave the stock, even past a limit, and removed ones go back on sale."), err
		},
		act: func() error {
			applied, err := a.Orders.Apply(r.ctx(), c)
			if err == nil {
				r.done(applied, "The order is changed.")
			}
			return err
		},
	}, d.err)
}

// keepPrices unmarks the prices that the form only repeats. One of the merchant's own would bar other callers from the order's lines.
func keepPrices(typed, had []order.Line) {
	prices := make(map[string]int64, len(had))
	for _, line := range had {
		prices[line.SKU] = line.Price
	}
	for i, line := range typed {
		if price, kept := prices[line.SKU]; kept && price == line.Price {
			typed[i].OwnPrice = false
		}
	}
}
