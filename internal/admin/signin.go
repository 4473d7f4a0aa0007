package admin

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
)

const signInPath = "/admin/sign-in"

var sessionCookie = page.Cookie{Name: "shop_admin", Path: "/admin", Life: auth.AdminSessionLife}

// wantedCookie keeps the page that a signed-out browser asked for. The sign-in
// page's address cannot, because the link that signs in comes from elsewhere.
var wantedCookie = page.Cookie{Name: "shop_admin_wanted", Path: "/admin", Life: time.Hour}

type merchantKey struct{}

// LinkPath gives the path of a one-use link. The secret is its fragment, which
// a browser sends to nobody: no log, Referer or link preview gets to see it.
func LinkPath(secret string) string { return signInPath + "#" + secret }

// requireSession redirects to the sign-in page unless a merchant is signed in.
func (a *Admin) requireSession(c *gin.Context) {
	page.SetHeaders(c)
	merchant, err := a.Merchants.Verify(c.Request.Context(), sessionCookie.Get(c))
	switch {
	case err == nil:
		c.Set(merchantKey{}, merchant)
		return
	case fault.CodeOf(err) == fault.Unauthorized:
		if c.Request.Method == http.MethodGet && !fromScript(c) {
			wantedCookie.Set(c, url.QueryEscape(c.Request.URL.RequestURI()))
		}
		page.Redirect(c, signInPath)
	default:
		a.refuse(c, err)
	}
	c.Abort()
}

func (*Admin) showSignIn(r *request) error {
	r.render("sign-in", form{Values: url.Values{"key": {rand.Text()}, "time_zone": {"UTC"}}})
	return nil
}

func (a *Admin) signIn(r *request) error {
	d := decoder{Values: r.posted()}
	link := d.line("link")
	token, err := a.Merchants.SignIn(r.ctx(), auth.SignInRequest{
		Secret: link[strings.LastIndex(link, "#")+1:], Key: d.Get("key"), Name: d.line("name"), Zone: d.line("time_zone"),
	})
	if fault.CodeOf(err) == fault.Unauthorized {
		d.Del("link")
	}
	if err != nil {
		r.render("sign-in", r.refused(err))
		return nil
	}
	sessionCookie.Set(r.c, token)
	wanted, _ := url.QueryUnescape(wantedCookie.Get(r.c))
	if wanted != "" {
		wantedCookie.Clear(r.c)
	}
	page.Redirect(r.c, adminAddress(wanted, "/admin"))
	return nil
}

// confirmSession is what an open page asks, to learn that its session has ended.
func confirmSession(r *request) error {
	r.c.Status(http.StatusNoContent)
	return nil
}

func (a *Admin) signOut(r *request) error {
	if err := a.Merchants.SignOut(r.ctx(), sessionCookie.Get(r.c)); err != nil {
		return err
	}
	sessionCookie.Clear(r.c)
	r.redirect(signInPath, "You are signed out.")
	return nil
}
