package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/stock"
)

// An importContext is what all the chunks of one import share.
type importContext struct {
	Options
	plan             *Plan
	now              time.Time         // when it began, by the database's clock
	keptSKU          map[*entry]bool   // see keepFormerSKUs
	positions        map[*entry]int64  // see openingPositions
	codes            map[string]string // of the shop's locations, by their names in the file; "" is the chosen one
	severalLocations bool
}

// A decider edits a chunk's products as their entries say, then restocks them, and records what it did.
// A preview and an import both use it, so they agree.
type decider struct {
	*importContext
	outcomes []*outcome
	summary  Summary
}

// An outcome is what an entry does to its product.
type outcome struct {
	entry         *entry
	before, after catalog.Product // its edit; that of an existing product changes no quantity
	exists        bool
	changed       merge.Fields[catalog.Details]
	quantities    []quantity
	movements     []stock.Movement
	saved         int    // of the movements: the catalog writes an opening stock in main with the product
	refusal       string // of a count
}

// decide is a catalog.Edit. It returns catalog.ErrSkip for a row that it refuses.
func (d *decider) decide(e *entry, p *catalog.Product, exists bool) error {
	d.summary.Done++
	o, edit := &outcome{entry: e, before: *p, exists: exists, quantities: e.quantities}, d.create
	if exists {
		edit = d.update
	}
	if err := edit(o, p); err != nil {
		d.summary.Refused = append(d.summary.Refused, Note{e.row, p.SKU, err.Error()})
		return catalog.ErrSkip
	}
	o.after, d.outcomes = *p, append(d.outcomes, o)
	switch {
	case d.plan.format.stockOnly && e.sku != p.SKU:
		d.note(e, p, "it was found by its handle and options")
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

func (d *decider) create(o *outcome, p *catalog.Product) error {
	e := o.entry
	switch {
	case d.plan.format.stockOnly:
		return errors.New("no product has this SKU, or this handle and these options: import Shopify's product export first")
	case !e.has(fieldName):
		return errors.New("no product has this SKU, and the row gives no name for a new one")
	case !e.has(fieldPrice):
		return errors.New("no product has this SKU, and the row gives no price for a new one")
	}
	p.Position = d.positions[e]
	copyFields(&p.Details, &e.Details, e.given)
	p.Hidden = p.Hidden || d.HideNew
	switch {
	case p.Untracked:
		d.dropUntrackedQuantity(o, p)
	case len(e.quantities) == 0 && d.plan.hasQuantities:
		d.note(e, p, "it has no quantity, so it starts at 0")
	case e.committed > 0:
		d.note(e, p, "orders held %d of the %d on hand, so it starts at %d", e.committed, e.units(), max(e.units()-e.committed, 0))
	}
	d.noteNegatives(o, p, "so it starts at 0")
	d.open(o, p)
	return nil
}

func (d *decider) update(o *outcome, p *catalog.Product) (err error) {
	if err := d.checkQuantities(o.entry, p); err != nil {
		return err
	}
	if d.Stock == Add {
		d.noteUnusedDetails(o.entry, p)
	} else if o.changed, err = d.mergeDetails(o.entry, p); err != nil {
		return err
	}
	if d.Stock != Keep {
		d.dropUntrackedQuantity(o, p)
		d.noteNegatives(o, p, "which is taken as 0")
	}
	return nil
}

// dropUntrackedQuantity is for another program's file, which lists a number even where nobody keeps it right.
func (d *decider) dropUntrackedQuantity(o *outcome, p *catalog.Product) {
	if d.plan.format.own || !o.entry.Untracked {
		return
	}
	if o.quantities = nil; o.entry.units() > 0 {
		d.note(o.entry, p, "the file marks it as not tracked, so its quantity of %d is not used", o.entry.units())
	}
}

func (d *decider) noteNegatives(o *outcome, p *catalog.Product, result string) {
	for _, q := range o.quantities {
		if q.units < 0 {
			d.note(o.entry, p, "its quantity%s is %d, %s", d.where(d.codes[q.location]), q.units, result)
		}
	}
}

// sumUp adds an outcome to the summary, once it has its movements.
func (d *decider) sumUp(o *outcome) {
	s, p, delta := &d.summary, &o.after, int64(0)
	for _, m := range o.movements {
		delta += m.Delta
	}
	if e := o.entry; e.hasIncoming && e.incoming != p.Incoming {
		d.note(e, p, "incoming is %d in the file and stays %d, as no import changes it: set it on the product's page", e.incoming, p.Incoming)
	}
	if o.refusal != "" {
		s.Refused = append(s.Refused, Note{o.entry.row, p.SKU, o.refusal})
	}
	if short := p.Deficit - p.Stock - delta; delta < 0 && short > 0 && !p.Untracked {
		(*notes)(&s.Short).add(o.entry.row, p.SKU, "short by %d: orders hold %d, and %d are on hand", short, p.Committed, p.OnHand()+delta)
	}
	switch {
	case !o.exists:
		text := fmt.Sprintf("%d in stock", delta)
		if p.Untracked {
			s.Untracked++
			text = "not tracked"
		}
		if p.Hidden {
			s.Hidden++
			text += ", hidden"
		}
		s.Created++
		s.Opening += delta
		(*notes)(&s.Changes).add(o.entry.row, p.SKU, "new: %s, %s, %s%s", strings.TrimSuffix(p.Name+", "+p.Variant, ", "), d.plan.currency.Format(p.Price), text, d.byLocation(o))
	case len(o.changed)+len(o.movements) > 0:
		s.Updated++
		s.Added += max(delta, 0)
		s.Removed += max(-delta, 0)
		s.Changes = append(s.Changes, Note{o.entry.row, p.SKU, d.describe(o, delta)})
	case o.refusal == "":
		s.Unchanged++
	}
}

func (d *decider) byLocation(o *outcome) string {
	if !d.severalLocations || len(o.movements) == 0 {
		return ""
	}
	parts := make([]string, len(o.movements))
	for i, m := range o.movements {
		parts[i] = fmt.Sprintf("%+d at %s", m.Delta, m.Location)
	}
	return " (" + strings.Join(parts, ", ") + ")"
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

func (d *decider) describe(o *outcome, delta int64) string {
	before, after := o.before, o.after
	var parts []string
	if len(o.movements) > 0 {
		parts = append(parts, fmt.Sprintf("on hand %d → %d%s", before.OnHand(), before.OnHand()+delta, d.byLocation(o)))
	}
	for _, name := range o.changed.Names() {
		if c := column(name); c == colDescription || c == colPicture || c == colMorePictures {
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
