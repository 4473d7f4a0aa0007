package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	colID          column = "id"
	colType        column = "type"
	colVisibility  column = "visibility"
	colOnePerOrder column = "one per order"
	colBackorders  column = "backorders"
	colInStock     column = "in stock"
	colSummary     column = "summary"
	colSalePrice   column = "sale price"
	colSaleFrom    column = "sale price from"
	colSaleUntil   column = "sale price until"
)

var (
	wooColumns = map[string]column{
		"id": colID, "type": colType, "sku": colSKU, "name": colName, "parent": colGroup,
		"published": colPublished, "visibilityincatalog": colVisibility, "visibilityincatalogue": colVisibility,
		"position": colPosition, "soldindividually": colOnePerOrder, "backordersallowed": colBackorders,
		"shortdescription": colSummary, "description": colDescription, "images": colPicture,
		"stock": colQuantity, "instock": colInStock, "lowstockamount": colLowStock,
		"regularprice": colPrice, "saleprice": colSalePrice, "taxclass": colTaxClass,
		"datesalepricestarts": colSaleFrom, "datesalepriceends": colSaleUntil,
	}
	wooAttribute = regexp.MustCompile(`^attribute\d+values$`)
	// WooCommerce writes a line break as \n, and the two characters \n as \\n.
	wooLineBreaks = strings.NewReplacer(`\\n`, `\n`, `\n`, "\n")
)

var wooFormat = &format{
	name: "WooCommerce's format",
	matches: func(has func(...string) bool) bool {
		return has("id", "sku", "name") && (has("regularprice") || has("type") && has("parent", "published") && !has("price"))
	},
	columns:   wooColumns,
	numbered:  wooAttribute,
	newReader: func() reader { return &wooReader{parents: map[string]*entry{}} },
}

type wooReader struct {
	entries   []*entry
	variables []*entry
	parents   map[string]*entry // by SKU and by "id:" and the ID, as a variation may name either
}

func (w *wooReader) read(r *row) {
	e := &entry{row: r.number, sku: r.sku(colSKU)}
	if e.Name = wordPressLine(r.line(colName)); e.Name != "" {
		e.given |= fieldName
	}
	id := ""
	if n, ok := r.whole(colID); ok {
		id = "id:" + whole(n)
	}
	kinds := strings.FieldsFunc(r.word(colType), func(c rune) bool { return c == ',' || c == ' ' })
	isKind := func(kind string) bool {
		return slices.ContainsFunc(kinds, func(k string) bool { return strings.Contains(k, kind) })
	}
	readWooPage(e, r)
	if class := r.taxClass(); r.has(colTaxClass) && class != "parent" { // there, a blank is the standard class
		e.TaxClass, e.given = class, e.given|fieldTaxClass
	}
	switch parent := r.sku(colGroup); {
	case isKind("variable"):
		e.Group = cmp.Or(e.sku, id)
		if r.word(colQuantity) != "parent" {
			e.readQuantity(r, colQuantity)
		}
		w.variables = append(w.variables, e)
		w.parents[e.sku], w.parents[id] = e, e
		return
	case isKind("grouped"), isKind("external"):
		r.leftOut.add(r.number, e.sku, "left out: a grouped or external product is not sold itself")
		return
	case parent != "":
		e.Group, e.handle, e.Variant = parent, parent, wooOptions(r)
		e.Position, _ = r.whole(colPosition)
		e.given |= fieldGroup
	case isKind("variation") && r.has(colGroup):
		r.problem("the variation has no Parent: give its product's SKU")
	default:
		e.handle = cmp.Or(id, e.Name)
	}
	readWooOffer(e, r)
	w.entries = append(w.entries, e)
}

// readWooPage reads what a variation may take from its parent.
func readWooPage(e *entry, r *row) {
	switch r.word(colPublished) {
	case "-1", "2": // draft, awaiting review
		e.hideIf(true)
	default:
		if published, ok := r.flag(colPublished); ok {
			e.hideIf(!published)
		}
	}
	switch visibility := r.word(colVisibility); visibility {
	case "", "visible":
	case "hidden":
		e.hideIf(true)
	case "catalog", "catalogue", "search":
		e.note("its visibility is %q, but the shop shows a product everywhere or nowhere", visibility)
	default: // it may mean hidden
		r.unreadable(colVisibility, "%.40q is not visible, catalog, search or hidden", visibility)
	}
	if isSet(r.word(colOnePerOrder)) {
		e.note(`"Sold individually?" is not used, as the shop has no limit for one order: set a limit per customer if you want one`)
	}
	if isSet(r.word(colBackorders)) {
		e.note("it allows backorders%s", backorderAdvice)
	}
	markup := r.text(colSummary) + "\n\n" + r.text(colDescription)
	if e.Description = plainText(dropShortcodes(wooLineBreaks.Replace(markup)), true); e.Description != "" {
		e.given |= fieldDescription
	}
	for address := range strings.SplitSeq(r.text(colPicture), ", ") {
		e.addPicture(strings.ReplaceAll(strings.TrimSpace(address), `\,`, ","), 0)
	}
	e.readWhole(r, colLowStock, fieldLowStock, &e.LowStock)
}

func isSet(word string) bool { return !slices.Contains([]string{"", "0", "no", "false"}, word) }

func readWooOffer(e *entry, r *row) {
	e.readPrice(r, colPrice)
	if r.value(colSaleFrom) == "" && r.value(colSaleUntil) == "" {
		e.readPrice(r, colSalePrice)
	} else if r.value(colSalePrice) != "" {
		e.note("its sale price has dates, which the shop cannot follow, so the regular price is used")
	}
	if r.word(colQuantity) == "parent" {
		e.sharesStock = true
	} else {
		e.readQuantity(r, colQuantity)
	}
	soldOut := r.value(colInStock) != "" && !isSet(r.word(colInStock))
	if r.has(colQuantity) { // WooCommerce leaves it blank where it does not manage the stock
		e.setTracked(r.value(colQuantity) != "" || soldOut)
	}
}

func wooOptions(r *row) string {
	var options []string
	for n := 1; ; n++ {
		c := column("attribute" + strconv.Itoa(n) + "values")
		if !r.has(c) {
			return strings.Join(options, optionSeparator)
		}
		if option := wordPressLine(r.line(c)); option != "" {
			options = append(options, strings.ReplaceAll(option, `\,`, ","))
		}
	}
}

func (w *wooReader) finish(t *table) []*entry {
	positions, joined := map[string]int64{}, map[*entry]bool{}
	for _, e := range slices.SortedStableFunc(slices.Values(w.entries), func(a, b *entry) int { return cmp.Compare(a.Position, b.Position) }) {
		parent, hasParent := w.parents[e.Group]
		if hasParent = hasParent && e.has(fieldGroup); hasParent && len(parent.quantities) > 0 && len(e.quantities) == 0 {
			e.setTracked(true)
			e.note("it shares its parent's stock of %d, which the shop cannot do: give it a count of its own", parent.quantities[0].units)
		} else if e.sharesStock {
			e.note("it shares its parent's stock, which the shop cannot do: give it a count of its own")
		}
		if !e.has(fieldGroup) {
			continue
		}
		if hasParent {
			joined[parent] = true
			positions[parent.Group]++
			joinWooParent(e, parent, positions[parent.Group])
		} else {
			e.note("its parent is not in the file, so it takes no description, picture or visibility from it")
			if dash := strings.LastIndex(e.Name, wooDash); dash > 0 {
				e.Name, e.Variant = e.Name[:dash], cmp.Or(e.Variant, e.Name[dash+len(wooDash):])
			}
		}
		if e.Variant != "" {
			e.given |= fieldVariant
		}
	}
	for _, parent := range w.variables {
		if !joined[parent] {
			t.leftOut.add(parent.row, parent.sku, "left out: a variable product is sold as its variations, and the file has none of them")
			continue
		}
		for _, text := range parent.notes {
			t.leftOut.add(parent.row, parent.sku, "%s", text)
		}
	}
	return w.entries
}

// wooDash stands in a variation's name, between its parent's name and its options.
const wooDash = " - "

func joinWooParent(e, parent *entry, position int64) {
	if e.Variant == "" && e.Name != parent.Name {
		e.Variant = strings.TrimPrefix(e.Name, parent.Name+wooDash)
	}
	e.Group, e.handle, e.Position = parent.Group, parent.Group, position
	e.given = e.given&^fieldName | fieldPosition
	e.inherit(parent)
}
