package storefront

import (
	"crypto/rand"
	"errors"
	"fmt"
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
	data := checkoutPage{Key: ordered.key, Shopper: r.shopper(), Form: form}
	if problem.Status < http.StatusInternalServerError {
		data.cartPage, _ = s.reviewCart(r, ordered.lines)
	}
	if data.Items == nil { // if the database fails, the form must still come back whole
		data.frame, data.RawTotal = s.frame(r), r.form("total")
		data.Shopper = r.form("shopper") // the session may be what could not be read
		for _, line := range ordered.lines {
			data.Items = append(data.Items, item{Offer: catalog.Offer{SKU: line.SKU, Name: line.SKU}, Quantity: line.Quantity})
		}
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
			name, it.Most, it.Problem = it.Name, limit.Most, lineProblem(order.LineCheck{Terms: it.Terms, Obstacles: order.OverLimit})
		}
	}
	return fmt.Sprintf("With what you have ordered before, %s is over the limit per customer. Nothing was ordered.", name)
}

var toCart, toOrders = link{"/cart", "Change your cart"}, link{"/orders", "See your orders"}

// explainOrder puts the pipeline's refusals, which are written for programmers, into a shopper's words.
func explainOrder(r *request, refusal error) (page.Problem, link) {
	problem := page.Explain(r.Context, refusal)
	say := func(message string, remedy link) (page.Problem, link) {
		problem.Message = message
		return problem, remedy
	}
	switch problem.Code {
	case fault.OutOfStock:
		return say("Sorry, others were quicker, and there is not enough left. Nothing was ordered.", toCart)
	case fault.TotalChanged:
		return say("A price has changed since you opened this page. Nothing was ordered. Check the new total, and place the order again if you agree.", link{})
	case fault.UnknownSKU:
		return say("Sorry, something in your cart is no longer for sale. Nothing was ordered.", toCart)
	case fault.NotOnSale:
		return say("Something in your cart is not on sale yet. Nothing was ordered.", toCart)
	case fault.Unauthorized:
		problem.Status = http.StatusForbidden
		return say("A limited product is in your cart, and those are not sold to guests.", link{signInToCheckOut, "Sign in"})
	case fault.IdempotencyMismatch:
		return say("You have ordered this cart already, with other details. Placing it again makes a second order.", toOrders)
	case fault.Busy, fault.Unavailable:
		return say("The shop is very busy, and could not confirm your order. Place it again: you will not get two.", link{})
	case fault.LimitExceeded:
		if problem.Field == "holds" {
			return say("Too many orders from you or your network are waiting to be paid. Pay or cancel one first, or try again later.", toOrders)
		}
		return problem, toCart
	default:
		return problem, link{}
	}
}
