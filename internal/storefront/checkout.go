package storefront

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/sms"
)

const signInToCheckOut = "/sign-in?limited=1&next=/checkout"

type checkoutPage struct {
	cartPage
	Key  string
	Form contactForm
}

type contactForm struct{ Name, Address, Email string }

func (s *Storefront) showCheckout(r *request) error {
	data, err := s.reviewCart(r, r.cart.lines)
	switch {
	case err != nil:
		return err
	case len(data.Items) == 0 || data.HasProblems:
		page.Redirect(r.Context, "/cart")
	case data.NeedsSignIn:
		page.Redirect(r.Context, signInToCheckOut)
	default:
		r.ensureGuest()
		r.render("checkout", checkoutPage{cartPage: data, Key: r.cart.key})
	}
	return nil
}

// placeOrder is the busiest step of a sale. For a guest who is granted the
// order, it runs no query of its own and renders nothing.
//
// The lines come from the form and not the cookie: they are what the shopper saw.
func (s *Storefront) placeOrder(r *request) error {
	ordered, err := postedCart(r)
	if err != nil {
		return err
	}
	if err := s.checkUnits(ordered); err != nil {
		return s.renderCart(r, page.Explain(r.Context, err))
	}
	form := contactForm{
		Name:    strings.TrimSpace(r.form("name")),
		Address: strings.TrimSpace(strings.ReplaceAll(r.form("address"), "\r\n", "\n")),
		Email:   strings.TrimSpace(r.form("email")),
	}
	placed, err := s.place(r, ordered, form)
	if err != nil {
		return s.refuseOrder(r, ordered, form, err)
	}
	if r.cart.key == ordered.key {
		cartCookie.Clear(r.Context)
	}
	page.Redirect(r.Context, "/orders/"+placed.ID)
	return nil
}

func postedCart(r *request) (cart, error) {
	skus, quantities := r.Request.PostForm["sku"], r.Request.PostForm["quantity"]
	c := cart{key: r.form("key")}
	if c.key == "" || len(skus) == 0 || len(skus) > maxCartLines || len(skus) != len(quantities) {
		return c, fault.New(fault.InvalidRequest, "the form is incomplete; go to your cart and check out again")
	}
	for i, sku := range skus {
		quantity, err := parseQuantity(quantities[i], 1)
		if err != nil {
			return c, err
		}
		c.lines = append(c.lines, order.Line{SKU: sku, Quantity: quantity})
	}
	return c, nil
}

func (s *Storefront) place(r *request, ordered cart, form contactForm) (order.Placed, error) {
	if r.guest == "" {
		return order.Placed{}, fault.New(fault.InvalidRequest, "the shop needs cookies to know that an order is yours; allow them and try again")
	}
	phone, err := r.signedIn()
	if err := cmp.Or(err, form.check()); err != nil {
		return order.Placed{}, err
	}
	return s.Orders.Place(r.ctx, order.Request{
		Key: ordered.key, Customer: cmp.Or(phone, r.guest), Lines: ordered.lines,
		Contact:    order.Contact{Phone: phone, Email: form.Email, ShipName: form.Name, ShipAddress: form.Address},
		Storefront: true, Guest: phone == "", HoldCaps: s.holdCaps(r, phone),
	})
}

// check requires what an order through the API may leave out, and names fields as the form does.
func (f contactForm) check() error {
	var noAddress error
	if f.Address == "" {
		noAddress = fault.Invalid("address", "is required")
	}
	return cmp.Or(
		fault.CheckName("name", f.Name, order.MaxText),
		noAddress, fault.CheckText("address", f.Address, order.MaxAddress),
		fault.CheckName("email", f.Email, order.MaxEmail),
	)
}

func (s *Storefront) holdCaps(r *request, phone string) []order.HoldCap {
	caps := make([]order.HoldCap, 0, 3)
	if most := s.Caps.HoldsPerSession; most > 0 {
		caps = append(caps, order.HoldCap{Holder: r.guest, Max: most})
	}
	if most := s.Caps.HoldsPerPhone; most > 0 && phone != "" {
		caps = append(caps, order.HoldCap{Holder: phone, Max: most})
	}
	if most := s.Caps.HoldsPerAddress; most > 0 {
		caps = append(caps, order.HoldCap{Holder: "address:" + sms.Network(s.clientAddress(r)), Max: most})
	}
	return caps
}

func (s *Storefront) clientAddress(r *request) string {
	address := r.ClientIP()
	if r.GetHeader("X-Forwarded-For") != "" && address == r.RemoteIP() {
		s.proxyWarning.Do(func() {
			slog.Warn("a request was forwarded from an address that is not a trusted proxy: if that proxy is yours, name it in --trusted-proxy, or all shoppers share one address and its caps", "address", address)
		})
	}
	return address
}

// refuseOrder shows the form again as it was filled in, with what is wrong.
func (s *Storefront) refuseOrder(r *request, ordered cart, form contactForm, refusal error) error {
	problem, remedy := explainOrder(r, refusal)
	if problem.Code == fault.IdempotencyMismatch {
		// The shopper now knows of the first order, and may place another on purpose.
		ordered.key = rand.Text()
	}
	r.ensureGuest()
	data := checkoutPage{Key: ordered.key, Form: form}
	if problem.Status < http.StatusInternalServerError {
		data.cartPage, _ = s.reviewCart(r, ordered.lines)
	}
	if data.Items == nil { // if the database fails, the form must still come back whole
		data.frame = s.frame(r)
		for _, line := range ordered.lines {
			data.Items = append(data.Items, item{Offer: catalog.Offer{SKU: line.SKU, Name: line.SKU}, Quantity: line.Quantity})
		}
	}
	data.frame = data.with(problem, remedy)
	r.render("checkout", data)
	return nil
}

// explainOrder puts the pipeline's refusals, which are written for programmers, into a shopper's words.
func explainOrder(r *request, refusal error) (page.Problem, link) {
	problem := page.Explain(r.Context, refusal)
	say := func(message string, remedy link) (page.Problem, link) {
		problem.Message = message
		return problem, remedy
	}
	toCart, toOrders := link{"/cart", "Change your cart"}, link{"/orders", "See your orders"}
	switch problem.Code {
	case fault.OutOfStock:
		return say("Sorry, others were quicker, and there is not enough left. Nothing was ordered.", toCart)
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
		return say("With what you have ordered before, this is over the limit per customer. Nothing was ordered.", toCart)
	default:
		return problem, link{}
	}
}
