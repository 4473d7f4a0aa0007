package admin

import (
	"net/url"
	"slices"
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
)

const productsPath = "/admin/products"

type productsPage struct {
	Tabs  []tab
	Exact *catalog.Product // whose SKU is the search
	Rows  []catalog.Product
	Pager pager
}

func searchFrom(values url.Values) catalog.Search {
	return catalog.Search{Words: strings.TrimSpace(values.Get("q")), Filter: catalog.Filter(values.Get("filter"))}
}

func (a *Admin) showProducts(r *request) error {
	search := searchFrom(r.c.Request.URL.Query())
	found, err := a.Catalog.Search(r.ctx(), search, r.Query("cursor"), pageSize)
	if err != nil {
		return err
	}
	tabFor := func(label string, filter catalog.Filter) tab { return r.tab(label, "filter", string(filter)) }
	p := productsPage{Rows: found.Items, Pager: r.pager(len(found.Items), found.Next), Tabs: []tab{
		tabFor("All", catalog.AllProducts), tabFor("Shown", catalog.ShownProducts), tabFor("Hidden", catalog.HiddenProducts),
		tabFor("Scheduled", catalog.ScheduledProducts), tabFor("Low stock", catalog.LowProducts), tabFor("Short", catalog.ShortProducts),
	}}
	if found.Next != "" && r.Query("cursor") == "" {
		if exact, err := a.Catalog.Get(r.ctx(), search.Words); err == nil {
			p.Exact = &exact
		}
	}
	r.render("products", p)
	return nil
}

// changeProducts serves the list's buttons, for the ticked products or for all that it finds.
func (a *Admin) changeProducts(r *request) error {
	d := decoder{Values: r.posted()}
	if !d.ticked("all") && len(d.Values["sku"]) == 0 {
		return fault.New(fault.InvalidRequest, "tick at least one product first")
	}
	skus, err := a.chosenSKUs(r)
	if err != nil {
		return err
	}
	switch action := d.Get("action"); action {
	case "show", "hide":
		hide := action == "hide"
		err := a.reviseMany(r, skus, hide || r.confirmed(), func(p *catalog.Details) error {
			p.Hidden = hide
			return nil
		})
		if err == nil {
			r.redirect(r.back(productsPath), "%s now %s the storefront.", english.Count(len(skus), "product"), map[string]string{"show": "shown in", "hide": "hidden from"}[action])
		} else if r.ask(err, r.back(productsPath)) {
			return nil
		}
		return err
	case "plan":
		return a.showDrop(r, skus)
	case "schedule":
		return a.scheduleDrop(r, skus)
	}
	return fault.New(fault.InvalidRequest, "choose what to do with the products")
}

// chosenSKUs ends its search before any edit, as a group's new rules can take its other products out of the results.
func (a *Admin) chosenSKUs(r *request) ([]string, error) {
	if r.posted().Get("all") != "" {
		return a.Catalog.FindAll(r.ctx(), searchFrom(r.posted()))
	}
	return slices.Compact(slices.Sorted(slices.Values(r.posted()["sku"]))), nil
}

func (a *Admin) reviseMany(r *request, skus []string, confirmed bool, edit func(*catalog.Details) error) error {
	done, err := a.Catalog.Revise(r.ctx(), skus, r.Merchant.Name, confirmed, edit)
	if err != nil && done > 0 {
		return fault.New(fault.Stale, "the change stopped after %s (%s); make it again to finish it", english.Count(done, "product"), page.Refusal(r.c, err, "page failed").Detail)
	}
	return err
}

// NoSignIn is what a limit means in a shop that cannot send texts.
func (*request) NoSignIn() string {
	return "A limit needs shoppers to sign in by SMS, and this shop has no SMS provider. They could not sign in, so nobody could buy in the storefront."
}

// NeedsSMS reports whether a product's limit keeps every shopper from buying it.
func (r *request) NeedsSMS(p catalog.Product) bool { return p.LimitPerCustomer > 0 && !r.CanText }
