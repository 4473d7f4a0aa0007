package storefront

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/sms"
)

// phoneCookie carries the number from one form to the next, and keeps it out of URLs and their logs.
var phoneCookie = page.Cookie{Name: "shop_phone", Path: "/sign-in", Life: time.Hour}

type signInPage struct {
	frame
	Number   string
	Next     string
	ForLimit bool
	CodeLife time.Duration
}

func (s *Storefront) renderSignIn(r *request, name, number string, err error) error {
	if !s.SMS.Enabled() {
		return fault.New(fault.NotConfigured, "this shop cannot send texts at the moment, so nobody can sign in or buy a limited product")
	}
	data := signInPage{frame: s.frame(r), Number: number, Next: r.next(), ForLimit: r.Query("limited") != "", CodeLife: sms.CodeLife}
	if err != nil {
		data.Problem = page.Explain(r.Context, err)
	}
	r.render(name, data)
	return nil
}

// next is where to go after signing in. It is never another site.
func (r *request) next() string {
	next := r.Request.FormValue("next")
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) || fault.CheckLine("next", next, 1000) != nil {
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
	_, err = s.SMS.SendCode(r.ctx, s.SMSStrategy, number, s.clientAddress(r))
	switch {
	case mayHaveCode(r, number, err):
		return s.renderSignIn(r, "code", number, err)
	case err != nil:
		return s.renderSignIn(r, "sign-in", r.form("phone"), err)
	}
	phoneCookie.Set(r.Context, number)
	page.Redirect(r.Context, "/sign-in/code?next="+url.QueryEscape(r.next()))
	return nil
}

// mayHaveCode reports whether a phone that is refused a code has an earlier one. A daily cap may refuse it its first.
func mayHaveCode(r *request, phone string, err error) bool {
	return errors.Is(err, sms.ErrCoolingDown) || fault.CodeOf(err) == fault.TooSoon && phoneCookie.Get(r.Context) == phone
}

func (s *Storefront) showCode(r *request) error {
	number, err := phone.Normalize(phoneCookie.Get(r.Context))
	if err != nil {
		return s.showSignIn(r)
	}
	return s.renderSignIn(r, "code", number, nil)
}

// signIn replaces both of the visitor's tokens, so one that was planted or copied beforehand gains nothing.
func (s *Storefront) signIn(r *request) error {
	number, err := phone.Normalize(r.form("phone"))
	if err != nil {
		return s.renderSignIn(r, "sign-in", r.form("phone"), err)
	}
	if err := s.SMS.Verify(r.ctx, number, r.form("code")); err != nil {
		return s.renderSignIn(r, "code", number, err)
	}
	guest, err := s.guestWithOrders(r)
	if err != nil {
		return err
	}
	if err := s.endSession(r); err != nil {
		return err
	}
	token, err := s.Sessions.Start(r.ctx, number, guest)
	if err != nil {
		return err
	}
	sessionCookie.Set(r.Context, token)
	phoneCookie.Clear(r.Context)
	r.becomeNewGuest()
	page.Redirect(r.Context, r.next())
	return nil
}

// guestWithOrders gives the visitor's customer as a guest, or "" if it has ordered nothing.
func (s *Storefront) guestWithOrders(r *request) (string, error) {
	orders, err := s.Orders.ListOf(r.ctx, []string{r.guest}, "", 1)
	if len(orders.Items) == 0 {
		return "", err
	}
	return r.guest, nil
}

func (s *Storefront) signOut(r *request) error {
	if err := s.endSession(r); err != nil {
		return err
	}
	sessionCookie.Clear(r.Context)
	page.Redirect(r.Context, "/")
	return nil
}

func (s *Storefront) endSession(r *request) error {
	if r.session == "" {
		return nil
	}
	return s.Sessions.End(r.ctx, r.session)
}

type inboxPage struct {
	frame
	Number string
	Texts  []sms.Text
}

func (s *Storefront) showInbox(r *request) error {
	number := r.Query("phone")
	texts, err := s.SMS.Inbox(r.ctx, number)
	if err != nil {
		return err
	}
	r.renderLive("inbox", inboxPage{s.frame(r), number, texts})
	return nil
}
