package admin

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

const mostSiblings = 30

type productPage struct {
	catalog.Product // zero while it is new
	stockCard
	Form, Size form
	Siblings   []catalog.Product
	Movements  []stock.Record
	Pager      pager
}

// EmptyStart says what an empty start means.
func (productPage) EmptyStart() string { return "Empty means on sale now." }

// MaxUploads is how many bytes of further pictures fit in the form, beside the first and 2 MiB of text.
func (productPage) MaxUploads() int { return maxPictureForm - catalog.MaxPictureBytes - 2<<20 }

// MaxPicture is the size limit, in bytes and in MiB.
func (productPage) MaxPicture() [2]int {
	return [2]int{catalog.MaxPictureBytes, catalog.MaxPictureBytes >> 20}
}

func (*Admin) showNewProduct(r *request) error {
	r.render("new-product", productPage{Form: form{Values: url.Values{"tax_class": {pricing.StandardClass}, "low_stock": {strconv.Itoa(catalog.DefaultLowStock)}}}})
	return nil
}

func (a *Admin) createProduct(r *request) error {
	d := decoder{Values: r.posted()}
	p := catalog.Product{SKU: d.line("sku"), Details: a.decodeDetails(r, &d, catalog.Details{})}
	p.Stock = d.wholeOrZero("stock")
	if d.err == nil && d.line("position") == "" {
		p.Position, d.err = a.Catalog.NextPosition(r.ctx(), p.Group)
	}
	if d.err == nil {
		d.err = a.Catalog.Add(r.ctx(), p, r.Merchant.Name, r.confirmed())
	}
	if d.err == nil {
		r.redirect(productPath(p.SKU), "The product is added.")
	} else if !r.ask(d.err, productsPath) {
		r.render("new-product", productPage{Form: r.refused(d.err)})
	}
	return nil
}

func (a *Admin) addSize(r *request) error {
	d := decoder{Values: r.posted()}
	size := catalog.Size{SKU: d.line("sku"), Variant: d.line("variant"), Stock: d.wholeOrZero("stock"), FirstVariant: d.line("first_variant")}
	if d.err == nil {
		d.err = a.Catalog.AddSize(r.ctx(), r.Query("sku"), size, r.Merchant.Name)
	}
	if d.err != nil {
		return a.renderProduct(r, productPage{Size: r.refused(d.err)})
	}
	r.redirect(productPath(size.SKU), "The size is added.")
	return nil
}

func (a *Admin) showProduct(r *request) error { return a.renderProduct(r, productPage{}) }

// renderProduct fills in the page around the one form, if any, that was refused.
func (a *Admin) renderProduct(r *request, p productPage) (err error) {
	if p.Product, err = a.Catalog.Get(r.ctx(), r.Query("sku")); err != nil {
		return err
	}
	if p.Form.Values == nil {
		p.Form.Values = detailValues(r, p.Details)
		p.Form.Set(shownInput, snapshot(p.Details))
	}
	p.Size.id = "size-"
	if err := a.fillStockCard(r, &p.stockCard, &p.Product); err != nil {
		return err
	}
	if p.Siblings, err = a.Catalog.Siblings(r.ctx(), p.Product, mostSiblings); err != nil {
		return err
	}
	movements, err := a.Inventory.Movements(r.ctx(), p.SKU, r.Query("cursor"), pageSize)
	if err != nil {
		return err
	}
	p.Movements, p.Pager = movements.Items, r.movementsPager(p.SKU, movements.Next)
	r.render("product", p)
	return nil
}

// movementsPager names the product's page itself, since a refused form shows it at another address.
func (r *request) movementsPager(sku, next string) (p pager) {
	if r.Query("cursor") != "" {
		p.First = productPath(sku) + "#movements"
	}
	if next != "" {
		p.Next = productPath(sku) + "&cursor=" + url.QueryEscape(next) + "#movements"
	}
	return p
}

var productEditor = editor[catalog.Details]{catalog.Fields, func(r *request, p catalog.Details) url.Values {
	values := detailValues(r, p)
	values.Set("price", r.Money(p.Price))
	values.Set("hidden", map[bool]string{true: "Hidden", false: "Shown"}[p.Hidden])
	values.Set("sale_starts_at", r.startWords(p.SaleStartsAt))
	values.Set("tracked", map[bool]string{true: "Not tracked", false: "Tracked"}[p.Untracked])
	values.Set("expected_on", dayWords(p.ExpectedOn))
	values.Set("limit_per_customer", limitWords(p.LimitPerCustomer))
	return values
}}

// saveProduct's form has no quantity, so it cannot undo a sale.
func (a *Admin) saveProduct(r *request) error {
	shown, err := productEditor.shown(r)
	if err != nil {
		return err
	}
	sku, d := r.Query("sku"), decoder{Values: r.posted()}
	sent := a.decodeDetails(r, &d, shown)
	if d.err == nil {
		d.err = a.reviseProduct(r, sku, shown, sent)
	}
	if d.err == nil {
		advice := map[bool]string{true: " Its stock is tracked from now on, so count the shelf."}[shown.Untracked && !sent.Untracked]
		r.redirect(productPath(sku), "The product is saved.%s", advice)
	} else if !r.ask(d.err, productPath(sku)) {
		return a.renderProduct(r, productPage{Form: r.refused(d.err)})
	}
	return nil
}

func (a *Admin) reviseProduct(r *request, sku string, shown, sent catalog.Details) error {
	last, err := a.Catalog.NextPosition(r.ctx(), sent.Group)
	if err != nil {
		return err
	}
	_, err = a.Catalog.Revise(r.ctx(), []string{sku}, r.Merchant.Name, r.confirmed(), func(stored *catalog.Details) error {
		was := *stored
		_, err := productEditor.apply(r, shown, sent, stored)
		if stored.Group != was.Group && stored.Position == was.Position { // it joins its new group at the end
			stored.Position = last
		}
		return err
	})
	return err
}

func detailValues(r *request, p catalog.Details) url.Values {
	whole := func(n int64) []string { return []string{strconv.FormatInt(n, 10)} }
	values := url.Values{
		"name": {p.Name}, "variant": {p.Variant}, "group": {p.Group}, "position": whole(p.Position),
		"price": {r.Shop.Currency.Decimal(p.Price)}, "description": {p.Description}, "picture": {p.Picture}, "more_pictures": {p.MorePictures},
		"tax_class": {p.TaxClassName()}, "low_stock": whole(p.LowStock), "sale_starts_at": {formatWallClock(p.SaleStartsAt, r.Merchant.Zone)},
	}
	if p.LimitPerCustomer > 0 {
		values["limit_per_customer"] = whole(p.LimitPerCustomer)
	}
	if p.Hidden {
		values.Set("hidden", "on")
	}
	if p.Untracked {
		values.Set("untracked", "on")
	}
	return values
}

func (a *Admin) decodeDetails(r *request, d *decoder, was catalog.Details) catalog.Details {
	a.storePictures(r, d)
	if typedIn := d.Get("currency"); typedIn != "" && typedIn != string(r.Shop.Currency) {
		d.fail(fault.Invalid("price", "was in %s, but the shop has changed to %s; check it, and save again", typedIn, r.Shop.Currency))
	}
	if group := d.edited("group", was.Group); group != was.Group {
		d.fail(a.Catalog.CheckGroupSpelling(r.ctx(), group))
	}
	sent := catalog.Details{
		Name: d.edited("name", was.Name), Variant: d.edited("variant", was.Variant), Group: d.edited("group", was.Group),
		Description: d.edited("description", was.Description), Picture: d.edited("picture", was.Picture), MorePictures: d.edited("more_pictures", was.MorePictures),
		Price: d.amount(r, "price"), Position: d.wholeOrZero("position"),
		Hidden: d.ticked("hidden"), LowStock: d.wholeOrZero("low_stock"), Untracked: d.ticked("untracked"), ExpectedOn: was.ExpectedOn,
		TaxClass: catalog.TaxClassNamed(cmp.Or(d.line("tax_class"), was.TaxClass)),
		Rules:    catalog.Rules{LimitPerCustomer: d.wholeOrZero("limit_per_customer"), SaleStartsAt: d.moment("sale_starts_at", was.SaleStartsAt)},
	}
	sent.SetPictures(sent.Pictures()) // as it will be stored, so that sending the form twice is no conflict
	return sent
}
