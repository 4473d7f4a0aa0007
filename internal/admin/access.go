package admin

import (
	"cmp"
	"net/url"

	"github.com/shop/shop/internal/auth"
)

const accessPath = "/admin/access"

type accessPage struct {
	Sessions []auth.Merchant
	Tokens   []auth.Token
	Form     form
	// These two are shown once, in the answer to their form, and kept nowhere.
	Link, Secret string
}

func (a *Admin) showAccess(r *request) error { return a.renderAccess(r, accessPage{}) }

func (a *Admin) renderAccess(r *request, p accessPage) (err error) {
	if p.Sessions, err = a.Merchants.List(r.ctx()); err != nil {
		return err
	}
	if p.Tokens, err = a.Tokens.List(r.ctx()); err != nil {
		return err
	}
	r.render("access", p)
	return nil
}

func (a *Admin) makeLink(r *request) error {
	secret, err := a.Merchants.NewLink(r.ctx())
	if err != nil {
		return err
	}
	// A shop that has not been told its address takes the browser's word, since a proxy hides it.
	site := cmp.Or(a.PublicURL, r.c.GetHeader("Origin"), (&url.URL{Scheme: "http", Host: r.c.Request.Host}).String())
	return a.renderAccess(r, accessPage{Link: site + LinkPath(secret)})
}

func (a *Admin) signOutOthers(r *request) error {
	if err := a.Merchants.SignOutOthers(r.ctx(), sessionCookie.Get(r.c)); err != nil {
		return err
	}
	r.redirect(accessPath, "Every other browser is signed out, and unused links no longer work.")
	return nil
}

func (a *Admin) signOutOne(r *request) error {
	if err := a.Merchants.SignOutOne(r.ctx(), r.posted().Get("session")); err != nil {
		return err
	}
	r.redirect(accessPath, "That browser is signed out, and unused links no longer work. Tokens work until you revoke them.")
	return nil
}

func (a *Admin) createToken(r *request) error {
	d := decoder{Values: r.posted()}
	secret, err := a.Tokens.Create(r.ctx(), d.line("name"), auth.Scope(d.Get("scope")), r.Merchant.Name)
	if err != nil {
		return a.renderAccess(r, accessPage{Form: r.refused(err)})
	}
	return a.renderAccess(r, accessPage{Secret: secret})
}

func (a *Admin) revokeToken(r *request) error {
	name := r.posted().Get("name")
	if err := a.Tokens.Revoke(r.ctx(), name); err != nil {
		return err
	}
	r.redirect(accessPath, "The token “%s” no longer works.", name)
	return nil
}
