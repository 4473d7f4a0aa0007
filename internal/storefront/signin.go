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

func (s *Storefront) renderSignIn(v *visit, name, number string, err error) error {
	if !s.Texter.Enabled() {
		return fault.New(fault.NotConfigured, "this shop cannot send texts at the moment, so nobody can sign in or buy a limited product")
	}
	data := signInPage{frame: s.frame(v), Number: number, Next: v.next(), ForLimit: v.Query("limited") != "", CodeLife: sms.CodeLife}
	if err != nil {
		data.Problem = page.Explain(v.Context, err)
	}
	v.render(name, data)
	return nil
}

// next is where to go after signing in. It is never another site.
func (v *visit) next() string {
	next := v.Request.FormValue("next")
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) || fault.CheckLine("next", next, 1000) != nil {
		return "/orders"
	}
	return next
}

func (s *Storefront) showSignIn(v *visit) error { return s.renderSignIn(v, "sign-in", "", nil) }

func (s *Storefront) sendCode(v *visit) error {
	number, err := phone.Normalize(v.form("phone"))
	if err != nil {
		return s.renderSignIn(v, "sign-in", v.form("phone"), err)
	}
	_, err = s.Texter.SendCode(v.ctx, s.SMSStrategy, number, s.clientAddress(v))
	switch {
	case mayHaveCode(v, number, err):
		return s.renderSignIn(v, "code", number, err)
	case err != nil:
		return s.renderSignIn(v, "sign-in", v.form("phone"), err)
	}
	phoneCookie.Set(v.Context, number)
	page.Redirect(v.Context, "/sign-in/code?next="+url.QueryEscape(v.next()))
	return nil
}

// mayHaveCode reports whether a phone that is refused a code has an earlier one. A daily cap may refuse it its first.
func mayHaveCode(v *visit, phone string, err error) bool {
	return errors.Is(err, sms.ErrCoolingDown) || fault.CodeOf(err) == fault.TooSoon && phoneCookie.Get(v.Context) == phone
}

func (s *Storefront) showCode(v *visit) error {
	number, err := phone.Normalize(phoneCookie.Get(v.Context))
	if err != nil {
		return s.showSignIn(v)
	}
	return s.renderSignIn(v, "code", number, nil)
}

// signIn replaces both of the visitor's tokens, so one that was planted or copied beforehand gains nothing.
func (s *Storefront) signIn(v *visit) error {
	number, err := phone.Normalize(v.form("phone"))
	if err != nil {
		return s.renderSignIn(v, "sign-in", v.form("phone"), err)
	}
	if err := s.Texter.Verify(v.ctx, number, v.form("code")); err != nil {
		return s.renderSignIn(v, "code", number, err)
	}
	guest, err := s.guestWithOrders(v)
	if err != nil {
		return err
	}
	if err := s.endSession(v); err != nil {
		return err
	}
	token, err := s.Sessions.Start(v.ctx, number, guest)
	if err != nil {
		return err
	}
	sessionCookie.Set(v.Context, token)
	phoneCookie.Clear(v.Context)
	v.becomeNewGuest()
	page.Redirect(v.Context, v.next())
	return nil
}

// guestWithOrders gives the visitor's customer as a guest, or "" if it has ordered nothing.
func (s *Storefront) guestWithOrders(v *visit) (string, error) {
	orders, err := s.Orders.ListOf(v.ctx, []string{v.guest}, "", 1)
	if len(orders.Items) == 0 {
		return "", err
	}
	return v.guest, nil
}

func (s *Storefront) signOut(v *visit) error {
	if err := s.endSession(v); err != nil {
		return err
	}
	sessionCookie.Clear(v.Context)
	page.Redirect(v.Context, "/")
	return nil
}

func (s *Storefront) endSession(v *visit) error {
	if v.session == "" {
		return nil
	}
	return s.Sessions.End(v.ctx, v.session)
}

type inboxPage struct {
	frame
	Number string
	Texts  []sms.Text
}

func (s *Storefront) showInbox(v *visit) error {
	number := v.Query("phone")
	texts, err := s.Texter.Inbox(v.ctx, number)
	if err != nil {
		return err
	}
	v.renderLive("inbox", inboxPage{s.frame(v), number, texts})
	return nil
}
