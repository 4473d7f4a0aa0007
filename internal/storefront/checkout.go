package storefront

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

const signInToCheckOut = "/sign-in?limited=1&next=/checkout"

type checkoutPage struct {
	cartPage
	Key      string
	Shopper  string
	Form     contactForm
	Delivery *delivery
}

func (s *Storefront) showCheckout(r *request) error {
	if led, err := s.leadToOrder(r); led || err != nil {
		return err
	}
	return s.renderCheckout(r, r.draft())
}

func (s *Storefront) renderCheckout(r *request, form contactForm) error {
	data, err := s.reviewCart(r, r.cart.lines)
	switch {
	case err != nil:
		return err
	case len(data.Items) == 0 || data.HasProblems && r.Request.Method != http.MethodPost:
		page.Redirect(r.Context, "/cart")
	case data.NeedsSignIn && !data.HasProblems:
		page.Redirect(r.Context, signInToCheckOut)
	default:
		r.ensureGuest()
		r.render("checkout", checkoutPage{cartPage: data, Key: r.cart.key, Shopper: r.shopper()}.quoted(s.Settings.Get(), form))
	}
	return nil
}

// placeOrder is the busiest step of a sale. For a guest who is granted the
// order, it runs no query of its own and renders nothing.
//
// The lines and the total come from the form and not the cookie: they are what the shopper saw.
func (s *Storefront) placeOrder(r *request) error {
	ordered, err := postedCart(r)
	if err != nil {
		return err
	}
	if err := s.checkUnits(ordered); err != nil {
		return s.renderCart(r, r.explain(err))
	}
	form := postedContact(r)
	placed, err := s.place(r, ordered, form)
	if code := fault.CodeOf(err); code == fault.Stale || code == fault.TooSoon {
		// The pipeline was not asked, so it could not tell that this is a repeat.
		if earlier, failed := s.orderOf(r, ordered.key); failed != nil {
			err = failed
		} else if earlier != nil {
			placed.Order, err = *earlier, nil
		}
	}
	if errors.Is(err, errShopperChanged) && r.cart.key != ordered.key {
		return s.renderCart(r, r.explain(errCheckoutClosed))
	}
	if err != nil {
		return s.refuseOrder(r, ordered, form, err)
	}
	if r.cart.key == ordered.key {
		r.saveCart(r.cart.without(placed.Lines))
	}
	if draftCookie.Get(r.Context) != "" {
		r.clearDraft()
	}
	page.Redirect(r.Context, "/orders/"+placed.ID)
	return nil
}

// A key makes one order for each customer, so a form that was shown to one is never placed for another.
var (
	errShopperChanged = lang.Refusal(fault.Stale, "checkout.shopper_changed")
	errCheckoutClosed = lang.Refusal(fault.Stale, "checkout.closed")
)

var errIncomplete = lang.Refusal(fault.InvalidRequest, "checkout.incomplete")

func postedCart(r *request) (cart, error) {
	skus, quantities := r.Request.PostForm["sku"], r.Request.PostForm["quantity"]
	c := cart{key: r.form("key")}
	if c.key == "" || len(skus) == 0 || len(skus) > maxCartLines || len(skus) != len(quantities) {
		return c, errIncomplete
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
		return order.Placed{}, lang.Refusal(fault.InvalidRequest, "checkout.cookies")
	}
	phone, err := r.signedIn()
	if err := cmp.Or(err, form.check()); err != nil {
		return order.Placed{}, err
	}
	if r.shopperChanged() {
		return order.Placed{}, errShopperChanged
	}
	total, err := strconv.ParseInt(r.form("total"), 10, 64)
	if err != nil || !form.inParts() && len(s.Settings.Get().Zones) > 0 {
		return order.Placed{}, lang.Refusal(fault.Stale, "checkout.no_total")
	}
	request := order.Request{
		Key: ordered.key, Customer: cmp.Or(phone, r.guest), Lines: ordered.lines,
		Contact:    order.Contact{Phone: phone, Email: form.Email, ShipName: form.Name, ShipAddress: form.Address, Address: form.Parts},
		Storefront: true, Guest: phone == "", ExpectedTotal: &total, WithRates: form.inParts(), Preorders: r.Request.PostForm["preorder"],
	}
	caps := s.visitorCaps(r, phone)
	giveBack, err := s.rate.take(hourlyCaps(caps, total == 0), time.Now())
	if err != nil {
		return order.Placed{}, err
	}
	if request.HoldCaps = caps; s.Caps.HoldsPerSession > 0 {
		request.HoldCaps = append(request.HoldCaps, order.HoldCap{Holder: r.guest, Max: s.Caps.HoldsPerSession})
	}
	placed, err := s.Orders.Place(r.ctx, request)
	// An order may still be made for a visitor who hung up.
	if r.ctx.Err() == nil && (err != nil || placed.Replayed) {
		giveBack()
	}
	return placed, err
}
