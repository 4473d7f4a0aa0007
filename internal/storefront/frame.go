package storefront

import (
	"cmp"
	"net/http"
	"net/url"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/settings"
)

// A frame is what every page shows around its own part.
type frame struct {
	lang      *lang.Language
	Shop      string
	Currency  money.Currency
	Hold      time.Duration
	Demo      bool
	CanSignIn bool
	Phone     string // of who is signed in
	CartUnits int64
	Search    string
	Contact   settings.Contact
	Pages     []link
	PriceNote string // a message

	Problem page.Problem
	Remedy  link
}

// A link's Label is a message.
type link struct{ Path, Label string }

// A view is a page's data, which embeds a frame.
type view interface{ status() int }

func (f frame) status() int { return cmp.Or(f.Problem.Status, http.StatusOK) }

func (f frame) money(minor int64) string { return f.lang.Money(f.Currency, minor) }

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
		lang: r.lang, Shop: values.Name, Currency: values.Currency, Hold: s.Hold(),
		Demo: s.Demo, CanSignIn: s.SMS.Enabled(), Phone: phone, CartUnits: r.cart.units(),
		Contact: values.Contact, Pages: pageLinks(values), PriceNote: priceNote(values),
	}
}

func (r *request) render(name string, data view) {
	pages(r.lang).Render(r.Context, data.status(), name, data)
}

// explain puts an error into the shopper's words.
func (r *request) explain(err error) page.Problem { return page.ExplainIn(r.lang, r.Context, err) }

// polled reports whether the page's script is asking for its live parts alone.
func (r *request) polled() bool { return r.Query("live") != "" }

func (r *request) renderLive(name string, data view) {
	if r.polled() {
		pages(r.lang).RenderPart(r.Context, data.status(), name, "live", data)
	} else {
		r.render(name, data)
	}
}

// productPath has the SKU in the query, since a browser would rewrite a path that ends in "..".
func productPath(sku string) string { return "/product?sku=" + url.QueryEscape(sku) }

// scarce reports whether so little is left that the page should say so loudly.
func scarce(stock int64) bool { return stock <= catalog.Scarce }
