package sheet

import (
	"cmp"
	"strings"

	"github.com/shop/shop/internal/catalog"
)

const (
	colVariant    column = "variant"
	colPosition   column = "position"
	colCurrency   column = "currency"
	colCommitted  column = "committed"
	colOnHand     column = "on_hand"
	colExported   column = "on_hand_at_export"
	colAsExported column = "as_exported"
	colHidden     column = "hidden"
	colLimit      column = "limit_per_customer"
	colStart      column = "sale_starts_at"
	colIncoming   column = "incoming"
	colShort      column = "short"
	colTracked    column = "tracked"
	colExpected   column = "expected_on"
	colTaxClass   column = "tax_class"
	colExportedAt column = "exported_at"

	colMorePictures column = "more_pictures"
)

// productColumns is the header of the shop's own export.
var productColumns = []column{
	colSKU, colName, colVariant, colGroup, colPosition, colPrice, colCurrency,
	colOnHand, colCommitted, colQuantity, colLowStock, colHidden, colLimit, colStart,
	colPicture, colDescription, colExported, colAsExported,
	colIncoming, colShort, colTracked, colExpected, colExportedAt, colMorePictures, colTaxClass,
}

// ownColumns adds the names that people give to the columns of a list of their own.
var ownColumns = func() map[string]column {
	byKey := map[string]column{
		"title": colName, "productname": colName, "quantity": colQuantity, "qty": colQuantity,
		"unitprice": colPrice, "image": colPicture, "published": colPublished,
		"stockqty": colQuantity, "stockquantity": colQuantity, "stocklevel": colQuantity, "stockcount": colQuantity,
		"qtyinstock": colQuantity, "quantityinstock": colQuantity, "unitsinstock": colQuantity, "inventoryqty": colQuantity, "inventoryquantity": colQuantity,
		"qtyonhand": colOnHand, "quantityonhand": colOnHand, "stockonhand": colOnHand,
	}
	for _, c := range productColumns {
		byKey[headerKey(string(c))] = c
	}
	return byKey
}()

var ownFormat = &format{
	name: "this shop's format",
	matches: func(has func(...string) bool) bool {
		found := map[column]bool{}
		for key, c := range ownColumns {
			if has(key) {
				found[c] = true
			}
		}
		return found[colSKU] && len(found) > 1 || found[colName] && (found[colPrice] || found[colQuantity] || found[colOnHand])
	},
	columns:   ownColumns,
	newReader: func() reader { return &ownReader{} },
	own:       true,
	findLocations: func(t *table) {
		for i, name := range t.header {
			field, location, ok := strings.Cut(name, "@")
			if c := ownColumns[headerKey(field)]; ok && (c == colOnHand || c == colExported) && !t.uses(i) {
				t.addLocationColumn(c, strings.TrimSpace(location), i)
			}
		}
	},
}

// reportFormat is the export of orders or of movements. Each has a sku column, and must not pass for products.
var reportFormat = &format{
	matches: func(has func(...string) bool) bool { return has("sku") && has("orderid", "stockafter") },
}

var mayBeEmpty = map[column]field{
	colVariant: fieldVariant, colGroup: fieldGroup, colPicture: fieldPicture, colMorePictures: fieldMorePictures,
	colDescription: fieldDescription, colLimit: fieldLimit, colStart: fieldStart, colExpected: fieldExpected, colTaxClass: fieldTaxClass,
}

type ownReader struct{ entries []*entry }

func (o *ownReader) read(r *row) {
	e := &entry{row: r.number, sku: r.sku(colSKU)}
	e.wasExported, e.exportedAt = r.value(colExported) != "", r.instant(colExportedAt)
	e.readAsExported(r)
	// An export shows every field, so a blank in one of its rows means "none".
	// In a row that somebody typed, it means "leave alone".
	for c, f := range mayBeEmpty {
		if r.value(c) != "" || (e.wasExported || e.asExported != "") && r.has(c) {
			e.given |= f
		}
	}
	if e.Name = r.line(colName); e.Name != "" {
		e.given |= fieldName
	}
	e.Variant, e.Group = r.line(colVariant), r.text(colGroup)
	e.Picture, e.Description = r.text(colPicture), r.text(colDescription)
	e.MorePictures = strings.Join(catalog.Details{MorePictures: r.text(colMorePictures)}.Pictures(), "\n")
	e.LimitPerCustomer, _ = r.whole(colLimit)
	e.SaleStartsAt = r.instant(colStart)
	if e.handle = cmp.Or(e.Group, e.Name); !r.has(colSKU) && e.Variant == "" {
		e.handle = e.Name
	}
	if code := r.value(colCurrency); code != "" && !strings.EqualFold(code, string(r.currency)) {
		r.unreadable(colCurrency, "the price is in %.10q and the shop sells in %s: change the shop's currency first", code, r.currency)
	} else {
		e.readPrice(r, colPrice)
	}
	e.readWhole(r, colPosition, fieldPosition, &e.Position)
	e.readWhole(r, colLowStock, fieldLowStock, &e.LowStock)
	if hidden, ok := r.flag(colHidden); ok {
		e.hideIf(hidden)
	}
	if published, ok := r.flag(colPublished); ok {
		e.hideIf(!published)
	}
	if tracked, ok := r.flag(colTracked); ok {
		e.setTracked(tracked)
	}
	e.ExpectedOn, e.TaxClass = r.day(colExpected), r.taxClass()
	e.incoming, e.hasIncoming = r.whole(colIncoming)
	readOwnQuantity(e, r)
	if len(r.locations) > 0 {
		readOwnLocations(e, r)
	}
	o.entries = append(o.entries, e)
}

// readOwnQuantity takes on_hand, unless the merchant has typed or edited only stock.
func readOwnQuantity(e *entry, r *row) {
	committed, _ := r.whole(colCommitted)
	exported, _ := r.whole(colExported)
	c := colQuantity
	if r.value(colOnHand) != "" || e.wasExported && r.has(colOnHand) {
		c, e.committed = colOnHand, max(committed, 0)
	}
	units, ok := r.units(c)
	if ok && c == colOnHand && e.wasExported && units == exported && stockWasEdited(r, exported-committed+e.incoming) {
		c = colQuantity
		units, ok = r.units(c)
	}
	switch {
	case !ok:
		return
	case c == colQuantity && committed != 0:
		r.unreadable(c, "orders hold %d more, so this could be the shelf or what is left to sell: put the count in a column named on_hand", committed)
	case c == colQuantity && e.incoming != 0 && e.wasExported:
		r.unreadable(c, "%d are incoming, so this could be the shelf or what is left to sell: put the count in a column named on_hand", e.incoming)
	}
	e.quantities = []quantity{{units: units, exported: exported, wasExported: e.wasExported}}
}

// stockWasEdited can tell only while the columns that the stock follows from are there.
func stockWasEdited(r *row, net int64) bool {
	units, ok := r.whole(colQuantity)
	return ok && r.has(colCommitted) && (r.has(colIncoming) || !r.has(colExportedAt)) && units != max(net, 0)
}

// readOwnLocations replaces the total by its parts.
func readOwnLocations(e *entry, r *row) {
	total := e.quantities
	e.quantities = nil
	for _, location := range r.locations {
		if units, ok := r.units(colOnHand.at(location)); ok {
			q := quantity{location: location, units: units}
			q.exported, q.wasExported = r.whole(colExported.at(location))
			e.quantities = append(e.quantities, q)
		}
	}
	if len(total) > 0 && total[0].edited() && total[0].units != e.units() {
		r.problem("its total of %d is not the sum of its locations: put each count in its location's column, such as %s", total[0].units, colOnHand.at(r.locations[0]))
	}
}

func (o *ownReader) finish(t *table) []*entry {
	if t.has(colExported) && !t.has(colAsExported) {
		t.remarks = append(t.remarks, "This export has no as_exported column, so each cell that differs from the shop counts as edited.")
	}
	return o.entries
}

// isExport reports whether the file lists all the stock that there is. It knows the shop's export by the columns that only it has.
func (t *table) isExport() bool {
	return t.format.stockOnly || t.has(colExportedAt) || t.has(colExported) || t.has(colAsExported) || t.has(colCommitted) && t.has(colOnHand)
}
