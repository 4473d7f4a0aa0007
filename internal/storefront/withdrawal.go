package storefront

import (
	"time"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

// A withdrawal is the offer to withdraw from an order, or the receipt for having done so.
type withdrawal struct {
	OrderID, Number string
	Possible        bool
	At              time.Time
	Name, Email     string
}

func withdrawalOf(o order.Order) withdrawal {
	return withdrawal{OrderID: o.ID, Number: o.Number(), Possible: o.Allows(order.Withdraw), At: o.WithdrawnAt, Name: o.ShipName, Email: o.Email}
}

type withdrawalPage struct {
	frame
	withdrawal
	Items []item
}

// showWithdrawal asks the shopper to confirm.
func (s *Storefront) showWithdrawal(r *request) error {
	o, err := s.ownOrder(r)
	if err != nil {
		return err
	}
	data := withdrawalPage{frame: s.frame(r), withdrawal: withdrawalOf(o)}
	if !data.Possible {
		page.Redirect(r.Context, "/orders/"+o.ID)
		return nil
	}
	offers, err := s.Catalog.Offers(r.ctx, order.SKUs(o.Lines))
	if err != nil {
		return err
	}
	for _, line := range o.Lines {
		data.Items = append(data.Items, item{Offer: offers[line.SKU], Quantity: line.Quantity})
	}
	r.render("withdraw", data)
	return nil
}
