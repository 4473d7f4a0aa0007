package admin

import "github.com/shop/shop/internal/order"

// mostWithdrawals is how many the dashboard lists. Later ones move up as those are dealt with.
const mostWithdrawals = 20

func (a *Admin) closeWithdrawal(r *request) error {
	o, err := a.Orders.Apply(r.ctx(), order.Change{ID: r.c.Param("id"), Step: order.CloseWithdrawal, Actor: r.Merchant.Name})
	if err != nil {
		return err
	}
	r.redirect(orderPath(o.ID), "The withdrawal is marked as dealt with.")
	return nil
}
