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

func (a *Admin) showProducts(v *visit) error {
	search := searchFrom(v.c.Request.URL.Query())
	found, err := a.Catalog.Search(v.ctx(), search, v.Query("cursor"), pageSize)
	if err != nil {
		return err
	}
	tabFor := func(label string, filter catalog.Filter) tab { return v.tab(label, "filter", string(filter)) }
	p := productsPage{Rows: found.Items, Pager: v.pager(len(found.Items), found.Next), Tabs: []tab{
		tabFor("All", catalog.AllProducts), tabFor("Shown", catalog.ShownProducts), tabFor("Hidden", catalog.HiddenProducts),
		tabFor("Scheduled", catalog.ScheduledProducts), tabFor("Low stock", catalog.LowProducts),
	}}
	if found.Next != "" && v.Query("cursor") == "" {
		if exact, err := a.Catalog.Get(v.ctx(), search.Words); err == nil {
			p.Exact = &exact
		}
	}
	v.render("products", p)
	return nil
}

// changeProducts serves the list's buttons, for the ticked products or for all that it finds.
func (a *Admin) changeProducts(v *visit) error {
	d := decoder{Values: v.posted()}
	if !d.ticked("all") && len(d.Values["sku"]) == 0 {
		return fault.New(fault.InvalidRequest, "tick at least one product first")
	}
	switch action := d.Get("action"); action {
	case "show", "hide":
		changed, err := a.updateChosen(v, func(p *catalog.Details) { p.Hidden = action == "hide" })
		if err == nil {
			v.done(v.back(productsPath), "%s now %s the storefront.", counted(changed, "product"), map[string]string{"show": "shown in", "hide": "hidden from"}[action])
		}
		return err
	case "plan":
		d.Set("show", "on")
		return a.renderDrop(v, form{Values: d.Values})
	case "schedule":
		return a.scheduleDrop(v)
	}
	return fault.New(fault.InvalidRequest, "choose what to do with the products")
}

func (a *Admin) updateChosen(v *visit, edit func(*catalog.Details)) (int, error) {
	if skus := v.posted()["sku"]; v.posted().Get("all") == "" {
		return len(skus), a.Catalog.UpdateMany(v.ctx(), skus, edit)
	}
	changed, err := a.Catalog.UpdateFound(v.ctx(), searchFrom(v.posted()), edit)
	if err != nil && changed > 0 {
		return changed, &fault.Error{Code: fault.Stale, Cause: err, Detail: "the change stopped after " + counted(changed, "product") + "; make it again to finish it"}
	}
	return changed, err
}

type dropPage struct {
	Form   form
	Chosen []catalog.Product
}

func (a *Admin) renderDrop(v *visit, f form) error {
	skus := f.Values["sku"]
	chosen, err := a.Catalog.InOrder(v.ctx(), skus[:min(len(skus), 2*pageSize)])
	if err == nil {
		v.render("drop", dropPage{f, chosen})
	}
	return err
}

func (a *Admin) scheduleDrop(v *visit) error {
	d := decoder{Values: v.posted()}
	start, limit := d.moment("sale_starts_at", time.Time{}), d.wholeOrZero("limit_per_customer")
	if !start.IsZero() && !upcoming(start) {
		d.fail(fault.Invalid("sale_starts_at", "is in the past; check the date, or leave it empty to sell at once"))
	}
	changed, err := 0, d.err
	if err == nil {
		changed, err = a.updateChosen(v, func(p *catalog.Details) {
			p.SaleStartsAt, p.Hidden = start, p.Hidden && !d.ticked("show")
			if d.line("limit_per_customer") != "" {
				p.LimitPerCustomer = limit
			}
		})
	}
	switch {
	case err != nil:
		return a.renderDrop(v, v.refused(err))
	case start.IsZero():
		v.done(productsPath, "The sale of %s has started.%s", counted(changed, "product"), v.limitWarning(limit))
	default:
		v.done(productsPath+"?filter=scheduled", "The sale of %s starts on %s.%s", counted(changed, "product"), v.Moment(start), v.limitWarning(limit))
	}
	return nil
}

// NoSignIn is what a limit means in a shop that cannot send texts.
func (*visit) NoSignIn() string {
	return "A limit needs shoppers to sign in by SMS, and this shop has no SMS provider. They could not sign in, so nobody could buy in the storefront."
}

func (v *visit) limitWarning(limit int64) string {
	if limit == 0 || v.CanText {
		return ""
	}
	return " " + v.NoSignIn()
}
