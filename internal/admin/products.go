package admin

import (
	"net/url"
	"strings"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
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
		tabFor("Scheduled", catalog.ScheduledProducts), tabFor("Low stock", catalog.LowProducts),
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
	switch action := d.Get("action"); action {
	case "show", "hide":
		changed, err := a.updateChosen(r, func(p *catalog.Details) { p.Hidden = action == "hide" })
		if err == nil {
			r.redirect(r.back(productsPath), "%s now %s the storefront.", counted(changed, "product"), map[string]string{"show": "shown in", "hide": "hidden from"}[action])
		}
		return err
	case "plan":
		d.Set("show", "on")
		return a.renderDrop(r, form{Values: d.Values})
	case "schedule":
		return a.scheduleDrop(r)
	}
	return fault.New(fault.InvalidRequest, "choose what to do with the products")
}

func (a *Admin) updateChosen(r *request, edit func(*catalog.Details)) (int, error) {
	if skus := r.posted()["sku"]; r.posted().Get("all") == "" {
		return len(skus), a.Catalog.UpdateMany(r.ctx(), skus, edit)
	}
	changed, err := a.Catalog.UpdateFound(r.ctx(), searchFrom(r.posted()), edit)
	if err != nil && changed > 0 {
		return changed, &fault.Error{Code: fault.Stale, Cause: err, Detail: "the change stopped after " + counted(changed, "product") + "; make it again to finish it"}
	}
	return changed, err
}

type dropPage struct {
	Form   form
	Chosen []catalog.Product
}

func (a *Admin) renderDrop(r *request, f form) error {
	skus := f.Values["sku"]
	chosen, err := a.Catalog.InOrder(r.ctx(), skus[:min(len(skus), 2*pageSize)])
	if err == nil {
		r.render("drop", dropPage{f, chosen})
	}
	return err
}

func (a *Admin) scheduleDrop(r *request) error {
	d := decoder{Values: r.posted()}
	start, limit := d.moment("sale_starts_at", time.Time{}), d.wholeOrZero("limit_per_customer")
	if !start.IsZero() && !upcoming(start) {
		d.fail(fault.Invalid("sale_starts_at", "is in the past; check the date, or leave it empty to sell at once"))
	}
	changed, err := 0, d.err
	if err == nil {
		changed, err = a.updateChosen(r, func(p *catalog.Details) {
			p.SaleStartsAt, p.Hidden = start, p.Hidden && !d.ticked("show")
			if d.line("limit_per_customer") != "" {
				p.LimitPerCustomer = limit
			}
		})
	}
	switch {
	case err != nil:
		return a.renderDrop(r, r.refused(err))
	case start.IsZero():
		r.redirect(productsPath, "The sale of %s has started.%s", counted(changed, "product"), r.limitWarning(limit))
	default:
		r.redirect(productsPath+"?filter=scheduled", "The sale of %s starts on %s.%s", counted(changed, "product"), r.Moment(start), r.limitWarning(limit))
	}
	return nil
}

// NoSignIn is what a limit means in a shop that cannot send texts.
func (*request) NoSignIn() string {
	return "A limit needs shoppers to sign in by SMS, and this shop has no SMS provider. They could not sign in, so nobody could buy in the storefront."
}

func (r *request) limitWarning(limit int64) string {
	if limit == 0 || r.CanText {
		return ""
	}
	return " " + r.NoSignIn()
}
