package storefront

import (
	"net/http"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

const ordersPerPage = 20

// A receipt is what every page says about an order.
type receipt struct {
	ID, Number  string
	Status      order.Status
	NeedsRefund bool
	PlacedAt    time.Time
	Total       string
}

func (f frame) receipt(o order.Order) receipt {
	return receipt{ID: o.ID, Number: o.Number(), Status: o.Status, NeedsRefund: o.NeedsRefund, PlacedAt: o.CreatedAt, Total: f.money(o.Total)}
}

type orderPage struct {
	frame
	Withdrawal withdrawal

	receipt
	progress
	Items                        []item
	ShipName, ShipAddress, Email string
	HoldLeft                     time.Duration
	Paying                       paying
	Instructions, PaymentLink    string
}

// ownOrder answers for another's order just as for one that does not exist.
func (s *Storefront) ownOrder(r *request) (order.Order, error) {
	o, err := s.Orders.Get(r.ctx, r.Param("id"))
	own := false
	if err == nil {
		own, err = r.is(o.Customer)
	}
	if err == nil && !own {
		own, err = s.Email.Opens(r.ctx, &o, r.linkKeys())
	}
	if !own && (err == nil || fault.CodeOf(err) == fault.NotFound) {
		err = lang.Refusal(fault.NotFound, "order.unknown")
	}
	return o, err
}

func (s *Storefront) showOrder(r *request) error { return s.renderOrder(r, page.Problem{}) }

func (s *Storefront) renderOrder(r *request, problem page.Problem) error {
	o, err := s.ownOrder(r)
	if err != nil {
		return err
	}
	f, values := s.frame(r).with(problem, link{}), s.Settings.Get()
	data := orderPage{
		frame: f, receipt: f.receipt(o), ShipName: o.ShipName, ShipAddress: o.AddressText(r.lang.Country), Email: o.Email,
		HoldLeft: o.HoldLeft, Instructions: values.Instructions(o.ID, o.Number(), o.Total), PaymentLink: values.PaymentURL(o.ID, o.Number(), o.Total),
	}
	if data.Paying, err = s.payingOf(r, f, &o); err != nil {
		return err
	}
	if !r.polled() || revisions(&o) > 0 { // most polls are for orders that are as they were placed
		offers, err := s.Catalog.Offers(r.ctx, order.SKUs(o.Lines))
		if err != nil {
			return err
		}
		data.progress = f.progressOf(r, &o, offers)
		for _, line := range o.Lines {
			it := f.itemOf(line, offers[line.SKU])
			it.Preorder, it.ExpectedOn = o.AwaitsPreorder(line), line.ExpectedOn
			data.Items = append(data.Items, it)
		}
	}
	data.Withdrawal = withdrawalOf(o)
	r.renderLive("order", data)
	return nil
}

// step lets a shopper take a step on an order of their own.
func (s *Storefront) step(step order.Step) handler {
	return func(r *request) error {
		o, err := s.ownOrder(r)
		if err != nil {
			return err
		}
		if _, err := s.Orders.Apply(r.ctx, order.Change{ID: o.ID, Step: step, Actor: "shopper"}); err != nil {
			problem := r.explain(err)
			if problem.Status == http.StatusConflict {
				problem.Message = r.lang.Text("order.moved_on")
			}
			return s.renderOrder(r, problem)
		}
		page.Redirect(r.Context, "/orders/"+o.ID)
		return nil
	}
}

// orderAgain puts an order's lines in the cart, which marks those that cannot be had now. Sent twice, it adds them once.
func (s *Storefront) orderAgain(r *request) error {
	o, err := s.ownOrder(r)
	if err != nil {
		return err
	}
	if _, err := s.settleCart(r); err != nil {
		return err
	}
	next := r.cart
	for _, line := range o.Lines {
		next = next.with(line.SKU, max(line.Quantity, next.quantity(line.SKU)))
	}
	if err := s.checkRoom(next); err != nil {
		return s.renderOrder(r, r.explain(err))
	}
	r.ensureGuest()
	r.saveCart(next)
	page.Redirect(r.Context, "/cart")
	return nil
}

type ordersPage struct {
	frame
	Orders []pastOrder
	Next   string
	Before string
}

type pastOrder struct {
	receipt
	First  catalog.Offer
	Others int // how many more lines it has
}

func (s *Storefront) showOrders(r *request) error {
	customers, err := r.customers()
	if err != nil {
		return err
	}
	orders, err := s.Orders.ListOf(r.ctx, customers, r.Query("before"), ordersPerPage)
	if err != nil {
		return err
	}
	var skus []string
	for _, o := range orders.Items {
		skus = append(skus, o.Lines[0].SKU)
	}
	offers, err := s.Catalog.Offers(r.ctx, skus)
	if err != nil {
		return err
	}
	data := ordersPage{frame: s.frame(r), Next: orders.Next, Before: r.Query("before")}
	data.Phone, _ = r.signedIn() // also for a poll; customers has had the error
	for _, o := range orders.Items {
		data.Orders = append(data.Orders, pastOrder{data.receipt(o), offers[o.Lines[0].SKU], len(o.Lines) - 1})
	}
	r.render("orders", data)
	return nil
}
