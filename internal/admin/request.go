package admin

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/settings"
)

// flashCookie carries one sentence across the redirect that follows a form.
var flashCookie = page.Cookie{Name: "shop_admin_news", Path: "/admin", Life: time.Minute}

// A request is a call for an admin page. Templates get it as their dot, with the page's own data in Page.
type request struct {
	c *gin.Context

	Shop     settings.Settings
	Merchant auth.Merchant // zero outside a session
	Demo     bool
	CanText  bool
	Flash    string
	Problem  page.Problem
	Page     any
}

func (a *Admin) newRequest(c *gin.Context) *request {
	value, _ := c.Get(merchantKey{})
	merchant, _ := value.(auth.Merchant)
	return &request{c: c, Shop: a.Settings.Get(), Merchant: merchant, Demo: a.Demo, CanText: a.SMS.Enabled()}
}

func (r *request) ctx() context.Context { return r.c.Request.Context() }

func (r *request) posted() url.Values { return r.c.Request.PostForm }

// explain makes err the problem of the page that is rendered next.
func (r *request) explain(err error) { r.Problem = page.Explain(r.c, err) }

func (r *request) render(name string, data any) {
	r.Page = data
	// A script's background request does not show the flash message, so it must not clear it.
	if encoded := flashCookie.Get(r.c); encoded != "" && !fromScript(r.c) {
		flash, _ := base64.RawURLEncoding.DecodeString(encoded)
		r.Flash = string(flash)
		flashCookie.Clear(r.c)
	}
	pages().Render(r.c, cmp.Or(r.Problem.Status, http.StatusOK), name, r)
}

// redirect sends the browser on to a page, which shows the message once.
func (r *request) redirect(path, format string, args ...any) {
	flashCookie.Set(r.c, base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, format, args...)))
	page.Redirect(r.c, path)
}

// back gives the admin page that a form names as its origin, or else fallback.
func (r *request) back(fallback string) string {
	return adminAddress(r.c.Request.FormValue("back"), fallback)
}

// adminAddress gives address if it is that of an admin page, and otherwise fallback.
func adminAddress(address, fallback string) string {
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Path+"/", "/admin/") && !strings.Contains(u.Path, "..") {
		return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
	}
	return fallback
}

func fromScript(c *gin.Context) bool { return c.GetHeader("Shop-Script") != "" }

// CanRefresh reports whether this page can be read again at its address, unlike the answer to a form.
func (r *request) CanRefresh() bool { return r.c.Request.Method == http.MethodGet }

// Here is the address of this page.
func (r *request) Here() string { return r.c.Request.URL.RequestURI() }

// Query gives a parameter of this page's address.
func (r *request) Query(name string) string { return r.c.Query(name) }

// With is the address of this list, from its start, with one parameter changed.
func (r *request) With(name, value string) string {
	query := r.c.Request.URL.Query()
	query.Del("cursor")
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return (&url.URL{Path: r.c.Request.URL.Path, RawQuery: query.Encode()}).String()
}

// A tab is one of a row of links, of which one leads here.
type tab struct {
	Label, Path string
	Current     bool
}

// Sections are the links of the main navigation.
func (r *request) Sections() []tab {
	path := r.c.Request.URL.Path
	section := func(label, to string) tab {
		return tab{label, "/admin/" + to, strings.HasPrefix(path, "/admin/"+strings.TrimSuffix(to, "s"))}
	}
	return []tab{
		{"Dashboard", "/admin", path == "/admin"},
		section("Orders", "orders"), section("Products", "products"), section("Import and export", "files"),
		section("Messages", "messages"), section("Settings", "settings"), section("Access", "access"),
	}
}

func (r *request) tab(label, name, value string) tab {
	return tab{label, r.With(name, value), r.Query(name) == value}
}

// A pager is the links to a list's other pages.
type pager struct {
	First, Next string
	// Wanted is how many more rows would fill the page. Above 0, the search stopped at its limit of rows to read, and can go on.
	Wanted int
}

func (r *request) pager(rows int, next string) (p pager) {
	if r.Query("cursor") != "" {
		p.First = r.With("cursor", "")
	}
	if next != "" {
		p.Next, p.Wanted = r.With("cursor", next), pageSize-rows
	}
	return p
}
