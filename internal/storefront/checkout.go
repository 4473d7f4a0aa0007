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

func (s *Storefront) showCheckout(v *visit) error {
	data, err := s.reviewCart(v, v.cart.lines)
	switch {
	case err != nil:
		return err
	case len(data.Items) == 0 || data.Troubled:
		page.Redirect(v.Context, "/cart")
	case data.NeedsSignIn:
		page.Redirect(v.Context, signInToCheckOut)
	default:
		v.welcome()
		v.render("checkout", checkoutPage{cartPage: data, Key: v.cart.key})
	}
	return nil
}

// placeOrder is the busiest step of a sale. For a guest who is granted the
// order, it runs no query of its own and renders nothing.
//
// The lines come from the form and not the cookie: they are what the shopper saw.
func (s *Storefront) placeOrder(v *visit) error {
	ordered, err := postedCart(v)
	if err != nil {
		return err
	}
	if err := s.checkUnits(ordered); err != nil {
		return s.renderCart(v, page.Explain(v.Context, err))
	}
	form := contactForm{
		Name:    strings.TrimSpace(v.form("name")),
		Address: strings.TrimSpace(strings.ReplaceAll(v.form("address"), "\r\n", "\n")),
		Email:   strings.TrimSpace(v.form("email")),
	}
	placed, err := s.place(v, ordered, form)
	if err != nil {
		return s.refuseOrder(v, ordered, form, err)
	}
	if v.cart.key == ordered.key {
		cartCookie.Clear(v.Context)
	}
	page.Redirect(v.Context, "/orders/"+placed.ID)
	return nil
}

func postedCart(v *visit) (cart, error) {
	skus, quantities := v.Request.PostForm["sku"], v.Request.PostForm["quantity"]
	c := cart{key: v.form("key")}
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

func (s *Storefront) place(v *visit, ordered cart, form contactForm) (order.Placed, error) {
	if v.guest == "" {
		return order.Placed{}, fault.New(fault.InvalidRequest, "the shop needs cookies to know that an order is yours; allow them and try again")
	}
	phone, err := v.signedIn()
	if err := cmp.Or(err, form.check()); err != nil {
		return order.Placed{}, err
	}
	return s.Orders.Place(v.ctx, order.Request{
		Key: ordered.key, Customer: cmp.Or(phone, v.guest), Lines: ordered.lines,
		Contact:    order.Contact{Phone: phone, Email: form.Email, ShipName: form.Name, ShipAddress: form.Address},
		Storefront: true, Guest: phone == "", HoldCaps: s.holdCaps(v, phone),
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

func (s *Storefront) holdCaps(v *visit, phone string) []order.HoldCap {
	caps := make([]order.HoldCap, 0, 3)
	if most := s.Caps.HoldsPerSession; most > 0 {
		caps = append(caps, order.HoldCap{Holder: v.guest, Max: most})
	}
	if most := s.Caps.HoldsPerPhone; most > 0 && phone != "" {
		caps = append(caps, order.HoldCap{Holder: phone, Max: most})
	}
	if most := s.Caps.HoldsPerAddress; most > 0 {
		caps = append(caps, order.HoldCap{Holder: "address:" + sms.Network(s.clientAddress(v)), Max: most})
	}
	return caps
}

func (s *Storefront) clientAddress(v *visit) string {
	address := v.ClientIP()
	if v.GetHeader("X-Forwarded-For") != "" && address == v.RemoteIP() {
		s.proxyWarning.Do(func() {
			slog.Warn("a request was forwarded from an address that is not a trusted proxy: if that proxy is yours, name it in --trusted-proxy, or all shoppers share one address and its caps", "address", address)
		})
	}
	return address
}

// refuseOrder shows the form again as it was filled in, with what is wrong.
func (s *Storefront) refuseOrder(v *visit, ordered cart, form contactForm, refusal error) error {
	problem, remedy := explainOrder(v, refusal)
	if problem.Code == fault.IdempotencyMismatch {
		// The shopper now knows of the first order, and may place another on purpose.
		ordered.key = rand.Text()
	}
	v.welcome()
	data := checkoutPage{Key: ordered.key, Form: form}
	if problem.Status < http.StatusInternalServerError {
		data.cartPage, _ = s.reviewCart(v, ordered.lines)
	}
	if data.Items == nil { // with the database in trouble, the form must still come back whole
		data.frame = s.frame(v)
		for _, line := range ordered.lines {
			data.Items = append(data.Items, item{Offer: catalog.Offer{SKU: line.SKU, Name: line.SKU}, Quantity: line.Quantity})
		}
	}
	data.frame = data.with(problem, remedy)
	v.render("checkout", data)
	return nil
}

// explainOrder puts the pipeline's refusals, which are written for programmers, into a shopper's words.
func explainOrder(v *visit, refusal error) (page.Problem, link) {
	problem := page.Explain(v.Context, refusal)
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
