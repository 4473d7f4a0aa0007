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

func (a *Admin) showAccess(v *visit) error { return a.renderAccess(v, accessPage{}) }

func (a *Admin) renderAccess(v *visit, p accessPage) (err error) {
	if p.Sessions, err = a.Merchants.List(v.ctx()); err != nil {
		return err
	}
	if p.Tokens, err = a.Tokens.List(v.ctx()); err != nil {
		return err
	}
	v.render("access", p)
	return nil
}

func (a *Admin) makeLink(v *visit) error {
	secret, err := a.Merchants.NewLink(v.ctx())
	if err != nil {
		return err
	}
	// A shop that has not been told its address takes the browser's word, since a proxy hides it.
	site := cmp.Or(a.PublicURL, v.c.GetHeader("Origin"), (&url.URL{Scheme: "http", Host: v.c.Request.Host}).String())
	return a.renderAccess(v, accessPage{Link: site + LinkPath(secret)})
}

func (a *Admin) dismissOthers(v *visit) error {
	if err := a.Merchants.DismissOthers(v.ctx(), sessionCookie.Get(v.c)); err != nil {
		return err
	}
	v.done(accessPath, "Every other browser is signed out, and unused links no longer work.")
	return nil
}

func (a *Admin) createToken(v *visit) error {
	d := decoder{Values: v.posted()}
	secret, err := a.Tokens.Create(v.ctx(), d.line("name"), auth.Scope(d.Get("scope")))
	if err != nil {
		return a.renderAccess(v, accessPage{Form: v.refused(err)})
	}
	return a.renderAccess(v, accessPage{Secret: secret})
}

func (a *Admin) revokeToken(v *visit) error {
	name := v.posted().Get("name")
	if err := a.Tokens.Revoke(v.ctx(), name); err != nil {
		return err
	}
	v.done(accessPath, "The token “%s” no longer works.", name)
	return nil
}
