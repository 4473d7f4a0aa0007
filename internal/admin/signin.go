package admin

import (
	"crypto/rand"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
)

const signInPath = "/admin/sign-in"

var sessionCookie = page.Cookie{Name: "shop_admin", Path: "/admin", Life: auth.AdminSessionLife}

type merchantKey struct{}

// LinkPath gives the path of a one-use link. The secret is its fragment, which
// a browser sends to nobody: no log, Referer or link preview gets to see it.
func LinkPath(secret string) string { return signInPath + "#" + secret }

// admit lets only a merchant go on.
func (a *Admin) admit(c *gin.Context) {
	page.SetHeaders(c)
	merchant, err := a.Merchants.Verify(c.Request.Context(), sessionCookie.Get(c))
	switch {
	case err == nil:
		c.Set(merchantKey{}, merchant)
		return
	case fault.CodeOf(err) == fault.Unauthorized:
		page.Redirect(c, signInPath)
	default:
		a.refuse(c, err)
	}
	c.Abort()
}

func (*Admin) showSignIn(v *visit) error {
	v.render("sign-in", form{Values: url.Values{"key": {rand.Text()}, "time_zone": {"UTC"}}})
	return nil
}

func (a *Admin) signIn(v *visit) error {
	d := decoder{Values: v.posted()}
	link := d.line("link")
	token, err := a.Merchants.Enter(v.ctx(), auth.Entrance{
		Secret: link[strings.LastIndex(link, "#")+1:], Key: d.Get("key"), Name: d.line("name"), Zone: d.line("time_zone"),
	})
	if fault.CodeOf(err) == fault.Unauthorized {
		d.Del("link")
	}
	if err != nil {
		v.render("sign-in", v.refused(err))
		return nil
	}
	sessionCookie.Set(v.c, token)
	page.Redirect(v.c, "/admin")
	return nil
}

func (a *Admin) signOut(v *visit) error {
	if err := a.Merchants.Leave(v.ctx(), sessionCookie.Get(v.c)); err != nil {
		return err
	}
	sessionCookie.Clear(v.c)
	v.done(signInPath, "You are signed out.")
	return nil
}
