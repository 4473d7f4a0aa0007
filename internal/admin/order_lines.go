package admin

import (
	"slices"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

// The tables of a form in which a merchant types an order's lines and charges.
const (
	itemTable   = "item"
	chargeTable = "charge"
	// An input for a SKU suggests the first products of the shop, and of the groups of an order's first lines.
	suggestedProducts, suggestedGroups = 100, 10
)

// lineRows are those tables, for a template.
type lineRows struct {
	Form           form
	Items, Charges []int // the rows' numbers
	Suggestions    []choice
	Free           bool // it has no prices
}

// Kinds are what a charge can be for.
func (lineRows) Kinds() []choice { return chargeKinds }

// rows numbers a table's rows, up to the last that has text in the column and then some spare ones.
func (f form) rows(table, column string, spare, most int) []int {
	used := 0
	for i := range most {
		if f.Get(rowInput(table, i, column)) != "" {
			used = i + 1
		}
	}
	rows := make([]int, min(used+spare, most))
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func (a *Admin) lineRows(r *request, f form, near []order.Line) (lineRows, error) {
	rows := lineRows{Form: f, Items: f.rows(itemTable, "sku", 2, order.MaxLines), Charges: f.rows(chargeTable, "amount", 1, pricing.MaxCharges)}
	ordered, err := a.Catalog.InOrder(r.ctx(), order.SKUs(near[:min(len(near), suggestedGroups)]))
	if err != nil {
		return rows, err
	}
	var products []catalog.Product
	for _, p := range ordered {
		siblings, err := a.Catalog.Siblings(r.ctx(), p, suggestedProducts)
		if err != nil {
			return rows, err
		}
		products = append(products, siblings...)
	}
	first, err := a.Catalog.List(r.ctx(), "", suggestedProducts)
	for _, p := range append(products, first.Items...) {
		if suggestion := (choice{p.SKU, p.Label()}); !slices.Contains(rows.Suggestions, suggestion) {
			rows.Suggestions = append(rows.Suggestions, suggestion)
		}
	}
	return rows, err
}

// typedLines are the lines of a form, with their products.
type typedLines struct {
	lines    []order.Line
	rows     []int // of the lines
	products map[string]catalog.Offer
}

// readLines leaves out rows without a SKU, and those with 0 units. It returns only a failure to read the products.
func (a *Admin) readLines(r *request, d *decoder) (t typedLines, err error) {
	seen := map[string]bool{}
	for i := range order.MaxLines {
		sku, quantity, price := rowInput(itemTable, i, "sku"), rowInput(itemTable, i, "quantity"), rowInput(itemTable, i, "price")
		line := order.Line{SKU: d.line(sku), Quantity: 1, OwnPrice: d.line(price) != ""}
		if line.SKU == "" {
			continue
		}
		if d.line(quantity) != "" {
			line.Quantity = d.quantity(quantity)
		}
		if line.OwnPrice {
			line.Price = d.number(price, r.Shop.Currency.Parse)
		}
		switch {
		case line.Quantity == 0:
		case stock.CheckSKU(sku, line.SKU) != nil:
			d.fail(stock.CheckSKU(sku, line.SKU))
		case seen[line.SKU]:
			d.fail(fault.Invalid(sku, "is in an earlier row too; give all its units there"))
		default:
			seen[line.SKU], t.lines, t.rows = true, append(t.lines, line), append(t.rows, i)
		}
	}
	if t.lines == nil {
		d.fail(fault.Invalid(rowInput(itemTable, 0, "sku"), "is required, with at least one unit"))
		return t, nil
	}
	t.products, err = a.Catalog.Offers(r.ctx(), order.SKUs(t.lines))
	for i, line := range t.lines {
		if _, exists := t.products[line.SKU]; !exists {
			d.fail(fault.Invalid(rowInput(itemTable, t.rows[i], "sku"), "belongs to no product; letter case counts"))
		}
	}
	return t, err
}

func (t typedLines) words(line order.Line) string {
	return unitWords(line.Quantity, t.products[line.SKU].Label())
}

// readCharges leaves out rows without an amount. A discount is typed without its sign.
func (r *request) readCharges(d *decoder) (charges []pricing.Charge) {
	for i := range pricing.MaxCharges {
		kind, amount := rowInput(chargeTable, i, "kind"), rowInput(chargeTable, i, "amount")
		if d.line(amount) == "" {
			continue
		}
		c := pricing.Charge{Kind: pricing.ChargeKind(d.Get(kind)), Name: d.line(rowInput(chargeTable, i, "name")), Amount: d.number(amount, r.Shop.Currency.Parse)}
		switch c.Kind {
		case "":
			d.fail(fault.Invalid(kind, "is required"))
		case pricing.Discount:
			c.Amount = -c.Amount
		}
		charges = append(charges, c)
	}
	d.fail(pricing.CheckCharges(charges))
	return charges
}

// quote prices the lines as they would be in o, and says so in sentences. It writes each price
// into the posted form, so what is confirmed is what was read, whatever the product costs by then.
func (r *request) quote(t typedLines, charges []pricing.Charge, o *order.Order) (quoted order.Order, effects []string, err error) {
	had := make(map[string]order.Line, len(o.Lines))
	for _, line := range o.Lines {
		had[line.SKU] = line
	}
	quoted, err = order.Quote(t.lines, func(sku string) (stock.Terms, bool) {
		if line, kept := had[sku]; kept {
			return stock.Terms{Price: line.Price, TaxClass: line.TaxClass}, true
		}
		return t.products[sku].Terms, true
	}, charges, o.Rates)
	if err != nil {
		return quoted, nil, err
	}
	for i, line := range quoted.Lines {
		r.posted().Set(rowInput(itemTable, t.rows[i], "price"), r.Shop.Currency.Decimal(line.Price))
		effects = append(effects, t.words(line)+" at "+r.Money(line.Price)+".")
	}
	for _, c := range quoted.Charges {
		effects = append(effects, chargeName(c)+", "+r.Money(c.Amount)+".")
	}
	if tax := quoted.IncludedTax(); tax > 0 {
		effects = append(effects, "These include "+r.Money(tax)+" of tax.")
	}
	return quoted, effects, nil
}
