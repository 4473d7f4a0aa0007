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

// newsCookie carries one sentence across the redirect that follows a form.
var newsCookie = page.Cookie{Name: "shop_admin_news", Path: "/admin", Life: time.Minute}

// A visit is one request. Templates get it as their dot, with the page's own data in Page.
type visit struct {
	c *gin.Context

	Shop     settings.Settings
	Merchant auth.Merchant // zero outside a session
	Demo     bool
	CanText  bool
	News     string
	Problem  page.Problem
	Page     any
}

func (a *Admin) newVisit(c *gin.Context) *visit {
	value, _ := c.Get(merchantKey{})
	merchant, _ := value.(auth.Merchant)
	return &visit{c: c, Shop: a.Settings.Get(), Merchant: merchant, Demo: a.Demo, CanText: a.Texter.Enabled()}
}

func (v *visit) ctx() context.Context { return v.c.Request.Context() }

func (v *visit) posted() url.Values { return v.c.Request.PostForm }

// explain makes err the problem of the page that is rendered next.
func (v *visit) explain(err error) { v.Problem = page.Explain(v.c, err) }

func (v *visit) render(name string, data any) {
	v.Page = data
	// A script's request shows no news, so it must not use it up.
	if encoded := newsCookie.Get(v.c); encoded != "" && v.c.GetHeader("Shop-Script") == "" {
		news, _ := base64.RawURLEncoding.DecodeString(encoded)
		v.News = string(news)
		newsCookie.Clear(v.c)
	}
	pages().Render(v.c, cmp.Or(v.Problem.Status, http.StatusOK), name, v)
}

// done sends the browser on to a page, which tells the news.
func (v *visit) done(path, format string, args ...any) {
	newsCookie.Set(v.c, base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, format, args...)))
	page.Redirect(v.c, path)
}

// back gives the admin page that a form names as its origin, or else fallback.
func (v *visit) back(fallback string) string {
	if u, err := url.Parse(v.c.Request.FormValue("back")); err == nil && strings.HasPrefix(u.Path+"/", "/admin/") && !strings.Contains(u.Path, "..") {
		return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
	}
	return fallback
}

// Here is the address of this page.
func (v *visit) Here() string { return v.c.Request.URL.RequestURI() }

// Query gives a parameter of this page's address.
func (v *visit) Query(name string) string { return v.c.Query(name) }

// With is the address of this list, from its start, with one parameter changed.
func (v *visit) With(name, value string) string {
	query := v.c.Request.URL.Query()
	query.Del("cursor")
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return (&url.URL{Path: v.c.Request.URL.Path, RawQuery: query.Encode()}).String()
}

// A tab is one of a row of links, of which one leads here.
type tab struct {
	Label, Path string
	Current     bool
}

// Sections are the links of the main navigation.
func (v *visit) Sections() []tab {
	path := v.c.Request.URL.Path
	section := func(label, to string) tab {
		return tab{label, "/admin/" + to, strings.HasPrefix(path, "/admin/"+strings.TrimSuffix(to, "s"))}
	}
	return []tab{
		{"Dashboard", "/admin", path == "/admin"},
		section("Orders", "orders"), section("Products", "products"), section("Import and export", "files"),
		section("Messages", "messages"), section("Settings", "settings"), section("Access", "access"),
	}
}

func (v *visit) tab(label, name, value string) tab {
	return tab{label, v.With(name, value), v.Query(name) == value}
}

// A pager stands under a list.
type pager struct {
	First, Next string
	// Wanted is how many more rows would fill the page. While it is above 0 a search has only paused.
	Wanted int
}

func (v *visit) pager(rows int, next string) (p pager) {
	if v.Query("cursor") != "" {
		p.First = v.With("cursor", "")
	}
	if next != "" {
		p.Next, p.Wanted = v.With("cursor", next), pageSize-rows
	}
	return p
}
