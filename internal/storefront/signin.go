package storefront

import (
	"net/url"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/weburl"
)

// phoneCookie carries the number from one form to the next, and keeps it out of URLs and their logs.
var phoneCookie = page.Cookie{Name: "shop_phone", Path: "/sign-in", Life: time.Hour}

type signInPage struct {
	frame
	Number      string
	Next        string
	ForLimit    bool
	CodeLife    time.Duration
	Code        sms.CodeState
	GuestOrders bool // so the page must ask whose they are
}

func (s *Storefront) renderSignIn(r *request, name, number string, err error) error {
	if !s.SMS.Enabled() {
		return lang.Refusal(fault.NotConfigured, "sign_in.off")
	}
	data := signInPage{frame: s.frame(r), Number: number, Next: r.next(), ForLimit: r.Request.FormValue("limited") != "", CodeLife: sms.CodeLife}
	if err != nil {
		data.Problem = r.explain(err)
	}
	r.ensureGuest() // before the form is posted, or a double click would ask as two browsers
	if name == "code" {
		if data.Code, err = s.SMS.CodeState(r.ctx, number, s.asker(r)); err != nil {
			return err
		}
		if data.GuestOrders, err = s.guestHasOrders(r); err != nil {
			return err
		}
	}
	r.render(name, data)
	return nil
}

// asker is never the API's callers, whose Browser is empty.
func (s *Storefront) asker(r *request) sms.Asker {
	r.ensureGuest()
	return sms.Asker{Browser: r.guest, Address: s.clientAddress(r)}
}

// maxNext has room for any product's path, and fits in a reply's headers beside a full cart.
const maxNext = 400

// next is where to go after signing in. It is never another site.
func (r *request) next() string {
	next := r.Request.FormValue("next")
	if !weburl.IsPath(next) || fault.CheckLine("next", next, maxNext) != nil {
		return "/orders"
	}
	return next
}

func (s *Storefront) showSignIn(r *request) error { return s.renderSignIn(r, "sign-in", "", nil) }

func (s *Storefront) sendCode(r *request) error {
	number, err := phone.Normalize(r.form("phone"))
	if err != nil {
		return s.renderSignIn(r, "sign-in", r.form("phone"), err)
	}
	_, err = s.SMS.SendCode(r.ctx, s.SMSStrategy, number, s.asker(r))
	switch {
	case fault.CodeOf(err) == fault.TooSoon && s.hasCode(r, number):
		phoneCookie.Set(r.Context, number)
		return s.renderSignIn(r, "code", number, err)
	case err != nil:
		return s.renderSignIn(r, "sign-in", r.form("phone"), err)
	}
	phoneCookie.Set(r.Context, number)
	page.Redirect(r.Context, "/sign-in/code?next="+url.QueryEscape(r.next()))
	return nil
}

// hasCode reports whether a browser that is refused a code has an earlier one to type.
func (s *Storefront) hasCode(r *request, phone string) bool {
	state, err := s.SMS.CodeState(r.ctx, phone, s.asker(r))
	return err == nil && state == sms.Usable
}

func (s *Storefront) showCode(r *request) error {
	number, err := phone.Normalize(phoneCookie.Get(r.Context))
	if err != nil {
		return s.showSignIn(r)
	}
	return s.renderSignIn(r, "code", number, nil)
}

// signIn gives a new session token, so one that was planted or copied beforehand gains nothing.
// The guest's orders become the phone's only if the shopper says that they are theirs.
func (s *Storefront) signIn(r *request) error {
	number, err := phone.Normalize(r.form("phone"))
	if err != nil {
		return s.renderSignIn(r, "sign-in", r.form("phone"), err)
	}
	if err := s.SMS.Verify(r.ctx, number, r.form("code"), s.asker(r)); err != nil {
		return s.renderSignIn(r, "code", number, err)
	}
	hasOrders, err := s.guestHasOrders(r)
	if err != nil {
		return err
	}
	var formerGuest string
	if hasOrders && r.form("guest_orders") == "mine" {
		formerGuest = r.guest
	}
	staysGuest := hasOrders && formerGuest == ""
	if r.session != "" || staysGuest {
		r.clearDraft() // it may be another person's
	}
	if err := s.leave(r); err != nil {
		return err
	}
	token, err := s.Sessions.Start(r.ctx, number, formerGuest)
	if err != nil {
		return err
	}
	sessionCookie.Set(r.Context, token)
	phoneCookie.Clear(r.Context)
	if !staysGuest {
		r.becomeNewGuest()
	}
	page.Redirect(r.Context, r.next())
	return nil
}

func (s *Storefront) guestHasOrders(r *request) (bool, error) {
	orders, err := s.Orders.ListOf(r.ctx, []string{r.guest}, "", 1)
	return len(orders.Items) > 0, err
}

func (s *Storefront) signOut(r *request) error {
	if err := s.leave(r); err != nil {
		return err
	}
	sessionCookie.Clear(r.Context)
	linkCookie.Clear(r.Context)
	r.clearDraft()
	page.Redirect(r.Context, "/")
	return nil
}

// forget leaves nothing of the visitor in the browser.
func (s *Storefront) forget(r *request) error {
	r.saveCart(cart{})
	guestCookie.Clear(r.Context)
	phoneCookie.Clear(r.Context)
	return s.signOut(r)
}

// leave ends the visitor's session, if any. It settles the cart first: its order cannot be found for the next customer.
func (s *Storefront) leave(r *request) error {
	if _, err := s.settleCart(r); err != nil || r.session == "" {
		return err
	}
	return s.Sessions.End(r.ctx, r.session)
}
