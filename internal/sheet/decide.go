package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/stock"
)

// A decider edits products as their entries say, and records what it did.
// A preview and an import both use it, so they agree.
type decider struct {
	Options
	plan    *Plan
	keptSKU map[*entry]bool // see keepFormerSKUs
	summary Summary
}

// decide is a catalog.Edit. It returns catalog.ErrSkip for a row that it refuses.
func (d *decider) decide(e *entry, p *catalog.Product, exists bool) error {
	d.summary.Done++
	edit := d.create
	if exists {
		edit = d.update
	}
	if err := edit(e, p); err != nil {
		d.summary.Refused = append(d.summary.Refused, Note{e.row, p.SKU, err.Error()})
		return catalog.ErrSkip
	}
	switch {
	case d.keptSKU[e]:
		d.note(e, p, "its SKU in the file has changed to %q, but a product keeps the one that it has", e.sku)
	case e.sku == "":
		d.note(e, p, "it has no SKU in the file, so this one was made")
	case e.sku != p.SKU:
		d.note(e, p, "its SKU in the file, %q, is another product's, so this one was made", e.sku)
	}
	for _, text := range e.notes {
		d.note(e, p, "%s", text)
	}
	return nil
}

func (d *decider) note(e *entry, p *catalog.Product, format string, args ...any) {
	(*notes)(&d.summary.Notes).add(e.row, p.SKU, format, args...)
}

func (d *decider) create(e *entry, p *catalog.Product) error {
	switch {
	case !e.has(fieldName):
		return errors.New("no product has this SKU, and the row gives no name for a new one")
	case !e.has(fieldPrice):
		return errors.New("no product has this SKU, and the row gives no price for a new one")
	}
	copyFields(&p.Details, &e.Details, e.given)
	p.Hidden = p.Hidden || d.HideNew
	p.Stock = max(max(e.quantity, 0)-e.committed, 0)
	switch {
	case !e.hasQuantity && d.plan.hasQuantities:
		d.note(e, p, "it has no quantity, so it starts at 0")
	case e.quantity < 0:
		d.note(e, p, "its quantity is %d, so it starts at 0", e.quantity)
	case e.committed > 0:
		d.note(e, p, "orders held %d of the %d on hand, so it starts at %d", e.committed, e.quantity, p.Stock)
	}

	d.summary.Created++
	d.summary.Opening += p.Stock
	text := fmt.Sprintf("new: %s, %s, %d in stock", strings.TrimSuffix(p.Name+", "+p.Variant, ", "), d.plan.currency.Format(p.Price), p.Stock)
	if p.Hidden {
		d.summary.Hidden++
		text += ", hidden"
	}
	d.summary.Changes = append(d.summary.Changes, Note{e.row, p.SKU, text})
	return nil
}

func (d *decider) update(e *entry, p *catalog.Product) (err error) {
	before := *p
	if e.hasQuantity {
		if err := d.restock(e, p); err != nil {
			return err
		}
	}
	var changed merge.Fields[catalog.Details]
	if d.Stock == Add {
		d.noteUnusedDetails(e, p)
	} else if changed, err = d.mergeDetails(e, p); err != nil {
		return err
	}
	if len(changed) == 0 && p.Stock == before.Stock {
		d.summary.Unchanged++
		return nil
	}
	d.summary.Updated++
	d.summary.Added += max(p.Stock-before.Stock, 0)
	d.summary.Removed += max(before.Stock-p.Stock, 0)
	d.summary.Changes = append(d.summary.Changes, Note{e.row, p.SKU, d.describe(&before, p, changed)})
	return nil
}

func (d *decider) restock(e *entry, p *catalog.Product) error {
	units := max(e.quantity, 0)
	switch {
	case e.keepsExportedCount():
		if d.Stock == Count && units != p.OnHand() {
			d.note(e, p, "its count of %d was not edited, so on hand stays at %d", units, p.OnHand())
		}
	case d.Stock == Keep:
		d.summary.StockKept++
		return nil
	case d.Stock == Add && p.Stock+units > stock.MaxStock:
		return fmt.Errorf("adding %d would take the stock past %d", units, int64(stock.MaxStock))
	case d.Stock == Add:
		p.Stock += units
	case units == p.OnHand():
	case e.wasExported && e.exported != p.OnHand():
		return fmt.Errorf("on hand was %d at the export and is %d now: export again, and count it again", e.exported, p.OnHand())
	case units < p.Committed:
		return fmt.Errorf("the count is %d, but orders hold %d: count those units too, or cancel the orders first", units, p.Committed)
	default:
		p.Stock = units - p.Committed
	}
	if e.quantity < 0 {
		d.note(e, p, "its quantity is %d, which is taken as 0", e.quantity)
	}
	return nil
}

// noteUnusedDetails is for a delivery, whose names and prices are the supplier's.
func (d *decider) noteUnusedDetails(e *entry, p *catalog.Product) {
	stored := asInFile(p.Details)
	var unused []string
	for i, f := range catalog.Fields {
		if e.has(1<<i) && f.Differs(e.Details, stored) {
			unused = append(unused, f.Name)
		}
	}
	if len(unused) > 0 {
		d.note(e, p, "a delivery changes quantities only, so these were not used: %s", strings.Join(unused, ", "))
	}
}

func (d *decider) describe(before, after *catalog.Product, changed merge.Fields[catalog.Details]) string {
	var parts []string
	if before.Stock != after.Stock {
		parts = append(parts, fmt.Sprintf("on hand %d → %d", before.OnHand(), after.OnHand()))
	}
	for _, name := range changed.Names() {
		if c := column(name); c == colDescription || c == colPicture {
			parts = append(parts, "another "+name)
		} else {
			parts = append(parts, fmt.Sprintf("%s %s → %s", name, cmp.Or(d.cell(before.Details, name), "none"), cmp.Or(d.cell(after.Details, name), "none")))
		}
	}
	return strings.Join(parts, ", ")
}

// cell gives a field as an export shows it.
func (d *decider) cell(details catalog.Details, name string) string {
	return productCell(&catalog.Product{Details: details}, column(name), d.plan.currency)
}
