package sheet

import (
	"cmp"
	"strings"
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
)

// productColumns is the header of the shop's own export.
var productColumns = []column{
	colSKU, colName, colVariant, colGroup, colPosition, colPrice, colCurrency,
	colOnHand, colCommitted, colQuantity, colLowStock, colHidden, colLimit, colStart,
	colPicture, colDescription, colExported, colAsExported,
}

// ownColumns adds the names that people give to the columns of a list of their own.
var ownColumns = func() map[string]column {
	byKey := map[string]column{
		"title": colName, "productname": colName, "quantity": colQuantity, "qty": colQuantity,
		"unitprice": colPrice, "image": colPicture, "published": colPublished,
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
}

// reportFormat is the export of orders or of movements. Each has a sku column, and must not pass for products.
var reportFormat = &format{
	matches: func(has func(...string) bool) bool { return has("sku") && has("orderid", "stockafter") },
}

var mayBeEmpty = map[column]field{
	colVariant: fieldVariant, colGroup: fieldGroup, colPicture: fieldPicture,
	colDescription: fieldDescription, colLimit: fieldLimit, colStart: fieldStart,
}

type ownReader struct{ entries []*entry }

func (o *ownReader) read(r *row) {
	e := &entry{row: r.number, sku: r.sku(colSKU)}
	e.exported, e.wasExported = r.whole(colExported)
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
	readOwnQuantity(e, r)
	o.entries = append(o.entries, e)
}

// readOwnQuantity takes on_hand, unless the merchant has typed or edited only stock.
func readOwnQuantity(e *entry, r *row) {
	committed, _ := r.whole(colCommitted)
	if r.value(colOnHand) != "" || e.wasExported && r.has(colOnHand) {
		e.readQuantity(r, colOnHand)
		e.committed = max(committed, 0)
		stock, hasStock := r.whole(colQuantity)
		if !hasStock || !e.wasExported || e.quantity != e.exported || stock+committed == e.exported {
			return
		}
	}
	if committed != 0 && r.value(colQuantity) != "" {
		r.unreadable(colQuantity, "orders hold %d more, so this could be the shelf or what is left to sell: put the count in a column named on_hand", committed)
	}
	e.readQuantity(r, colQuantity)
}

func (o *ownReader) finish(t *table) []*entry {
	if t.has(colExported) && !t.has(colAsExported) {
		t.remarks = append(t.remarks, "This export has no as_exported column, so each cell that differs from the shop counts as edited.")
	}
	return o.entries
}

// isExport knows the shop's export by any of the columns that only it has.
func (t *table) isExport() bool {
	return t.has(colExported) || t.has(colAsExported) || t.has(colCommitted) && t.has(colOnHand)
}
