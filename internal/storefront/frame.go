package storefront

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/page"
)

// A frame is what every page shows around its own part.
type frame struct {
	Shop      string
	Currency  money.Currency
	Hold      time.Duration
	Demo      bool
	CanSignIn bool
	Phone     string // of who is signed in
	CartUnits int64
	Search    string

	Problem page.Problem
	Remedy  link
}

type link struct{ Path, Label string }

// A view is a page's data, which embeds a frame.
type view interface{ status() int }

func (f frame) status() int { return cmp.Or(f.Problem.Status, http.StatusOK) }

func (f frame) with(problem page.Problem, remedy link) frame {
	f.Problem, f.Remedy = problem, remedy
	return f
}

func (s *Storefront) frame(r *request) frame {
	values := s.Settings.Get()
	var phone string
	if !r.polled() {
		phone, _ = r.signedIn() // a handler that needs the phone calls signedIn itself, and gets the error
	}
	return frame{
		Shop: values.Name, Currency: values.Currency, Hold: s.Hold(),
		Demo: s.Demo, CanSignIn: s.SMS.Enabled(), Phone: phone, CartUnits: r.cart.units(),
	}
}

func (r *request) render(name string, data view) {
	pages().Render(r.Context, data.status(), name, data)
}

// polled reports whether the page's script is asking for its live parts alone.
func (r *request) polled() bool { return r.Query("live") != "" }

func (r *request) renderLive(name string, data view) {
	if r.polled() {
		pages().RenderPart(r.Context, data.status(), name, "live", data)
	} else {
		r.render(name, data)
	}
}

// productPath has the SKU in the query, since a browser would rewrite a path that ends in "..".
func productPath(sku string) string { return "/product?sku=" + url.QueryEscape(sku) }

// scarce reports whether so little is left that the page should say so loudly.
func scarce(stock int64) bool { return stock <= catalog.Scarce }

// roughDuration writes a duration in one unit, rounded down.
func roughDuration(d time.Duration) string {
	const day = 24 * time.Hour
	count, unit := max(d, 0)/time.Second, "second"
	switch {
	case d >= 2*day:
		count, unit = d/day, "day"
	case d >= 2*time.Hour || d == time.Hour:
		count, unit = d/time.Hour, "hour"
	case d >= 2*time.Minute || d == time.Minute:
		count, unit = d/time.Minute, "minute"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", count, unit)
}
