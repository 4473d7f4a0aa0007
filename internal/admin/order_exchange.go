package admin

import (
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
)

func (a *Admin) showExchange(r *request, v *orderView) error { return a.renderExchange(r, v, form{}) }

func (a *Admin) renderExchange(r *request, v *orderView, f form) (err error) {
	p := v.takeBackPage(f)
	if p.Rows, err = a.lineRows(r, p.Form, v.Lines); err == nil {
		p.Rows.Free = true
		r.render("exchange", p)
	}
	return err
}

func (a *Admin) exchange(r *request, v *orderView) error {
	d := decoder{Values: r.posted()}
	back := r.takenBack(&d, v)
	if back.Amount = new(int64); len(back.Units)+len(back.Returns) == 0 {
		d.fail(fault.New(fault.InvalidRequest, "give the number of units that the buyer gives up"))
	}
	typed, err := a.readLines(r, &d)
	if err != nil {
		return err
	}
	x := order.Exchange{ID: v.ID, Version: back.Version, Key: back.Key, Actor: back.Actor, Cancel: back.Units, Returns: back.Returns}
	for _, line := range typed.lines {
		x.For = append(x.For, order.Units{SKU: line.SKU, Quantity: line.Quantity})
	}
	return r.review(reviewedStep{
		title: "Exchange: order " + v.Number(),
		show:  func(f form) error { return a.renderExchange(r, v, f) },
		plan: func() ([]string, error) {
			_, effects, err := v.planTakingBack(back)
			return append(effects, "A free order is made for "+joinWords(typed.lines, typed.words)+", to the same address, for you to ship.", "No money moves."), err
		},
		act: func() error {
			replacement, err := a.Orders.Exchange(r.ctx(), x)
			if err == nil {
				r.redirect(orderPath(replacement.ID), "The exchange is recorded. This order is the replacement.")
			}
			return err
		},
	}, d.err)
}
