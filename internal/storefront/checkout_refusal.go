package storefront

import (
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

// refuseOrder shows the form again as it was filled in, with what is wrong.
func (s *Storefront) refuseOrder(r *request, ordered cart, form contactForm, refusal error) error {
	problem, remedy := explainOrder(r, refusal)
	if problem.Code == fault.IdempotencyMismatch {
		// The shopper now knows of the first order, and may place another on purpose.
		if _, err := s.settleCart(r); err != nil {
			return err
		}
		if ordered.key == r.cart.key || len(r.cart.lines) == 0 {
			ordered.key = rand.Text()
		} else {
			ordered.key = r.cart.key // so that what it orders leaves the cart
		}
	} else {
		r.saveDraft(form)
	}
	r.ensureGuest()
	data := checkoutPage{Key: ordered.key, Shopper: r.shopper()}
	if problem.Status < http.StatusInternalServerError {
		data.cartPage, _ = s.reviewCart(r, ordered.lines)
	}
	if data.Items == nil { // if the database fails, the form must still come back whole
		data.frame, data.RawTotal = s.frame(r), r.form("total")
		data.Shopper = r.form("shopper") // the session may be what could not be read
		for _, line := range ordered.lines {
			data.Items = append(data.Items, item{Offer: catalog.Offer{SKU: line.SKU, Name: line.SKU}, Quantity: line.Quantity})
		}
		data = data.withForm(s.Settings.Get(), form)
	} else {
		data = data.quoted(s.Settings.Get(), form)
	}
	if limit, ok := errors.AsType[*order.LimitError](refusal); ok {
		problem.Message = data.markOverLimit(limit)
	}
	if problem.Code == fault.Unauthorized && !data.CanSignIn {
		remedy = toCart
	}
	data.frame = data.with(problem, remedy)
	r.render("checkout", data)
	return nil
}

// markOverLimit marks the line that the shopper's earlier orders take over its limit, and gives the page's message.
func (p *cartPage) markOverLimit(limit *order.LimitError) string {
	name := limit.SKU
	for i := range p.Items {
		if it := &p.Items[i]; it.SKU == limit.SKU {
			name, it.Most, it.Problem = it.Name, limit.Most, lineProblem(p.lang, order.LineCheck{Terms: it.Terms, Obstacles: order.OverLimit})
		}
	}
	return p.lang.Text("checkout.over_limit", "name", name)
}

var toCart, toOrders = link{"/cart", "cart.change"}, link{"/orders", "orders.see"}

// explainOrder puts the pipeline's refusals, which are written for programmers, into a shopper's words.
func explainOrder(r *request, refusal error) (page.Problem, link) {
	problem := r.explain(refusal)
	say := func(message string, remedy link) (page.Problem, link) {
		problem.Message = r.lang.Text(message)
		return problem, remedy
	}
	switch problem.Code {
	case fault.OutOfStock:
		return say("checkout.out_of_stock", toCart)
	case fault.NotShippable:
		problem.Field = "country"
		return problem, link{}
	case fault.TotalChanged:
		if r.form("quoted") != r.form("country") {
			return say("checkout.country_changed", link{})
		}
		return say("checkout.total_changed", link{})
	case fault.UnknownSKU:
		return say("checkout.not_sold", toCart)
	case fault.NotOnSale:
		return say("checkout.not_yet", toCart)
	case fault.Unauthorized:
		problem.Status = http.StatusForbidden
		return say("checkout.no_guests", link{signInToCheckOut, "sign_in.title"})
	case fault.IdempotencyMismatch:
		return say("checkout.ordered_already", toOrders)
	case fault.Busy, fault.Unavailable:
		return say("checkout.busy", link{})
	case fault.LimitExceeded:
		if problem.Field == "holds" {
			return say("checkout.too_many_holds", toOrders)
		}
		return problem, toCart
	default:
		return problem, link{}
	}
}
