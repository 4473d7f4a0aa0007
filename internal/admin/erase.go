package admin

import (
	"slices"
	"strconv"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
)

type erasePage struct {
	*erasure.Plan
	Order order.Order
	Shown []order.Order // the latest of those that stand in the way, or else of all
	More  int
}

func (a *Admin) planErasure(r *request) (*erasure.Plan, error) {
	return a.Eraser.Plan(r.ctx(), erasure.Buyer{Order: r.c.Param("id")})
}

// showErasure says which orders an erasure covers, and asks.
func (a *Admin) showErasure(r *request) error {
	plan, err := a.planErasure(r)
	if err != nil {
		return err
	}
	p, ids := erasePage{Plan: plan}, plan.Orders
	if p.Order, err = a.Orders.Get(r.ctx(), r.c.Param("id")); err != nil {
		return err
	}
	if plan.Unfinished != nil {
		ids = plan.Unfinished
	}
	if p.More = max(0, len(ids)-order.MaxMany); len(ids) > 0 {
		if p.Shown, err = a.Orders.GetSeveral(r.ctx(), ids[p.More:]); err != nil {
			return err
		}
	}
	slices.Reverse(p.Shown)
	r.render("erase", &p)
	return nil
}

func (a *Admin) eraseBuyer(r *request) error {
	plan, err := a.planErasure(r)
	if err != nil {
		return err
	}
	path := orderPath(r.c.Param("id"))
	if len(plan.Orders) == 0 {
		r.redirect(path, "Nothing changed: this buyer was erased already.")
		return nil
	}
	if r.posted().Get("orders") != strconv.Itoa(len(plan.Orders)) {
		err = fault.New(fault.Stale, "nothing was erased, because this buyer's orders have changed. Look at them again")
	} else {
		err = a.Eraser.Erase(r.ctx(), plan, r.Merchant.Name)
	}
	if err != nil {
		r.explain(err)
		return a.showErasure(r)
	}
	r.redirect(path, "The buyer is erased from %s.", english.Count(len(plan.Orders), "order"))
	return nil
}
