package sheet

import (
	"cmp"
	"slices"
	"strings"
)

const (
	colLocation    column = "location"
	colNewOnHand   column = "new on hand"
	colUnavailable column = "unavailable"
)

var inventoryColumns = map[string]column{
	"handle": colGroup, "urlhandle": colGroup, "title": colName, "sku": colSKU,
	"option1value": colOption1, "option2value": colOption2, "option3value": colOption3,
	"location": colLocation,
	"onhand":   colOnHand, "onhandcurrent": colOnHand, "onhandnew": colNewOnHand,
	"available": colQuantity, "availablenoteditable": colQuantity,
	"committed": colCommitted, "committednoteditable": colCommitted,
	"unavailable": colUnavailable, "unavailablenoteditable": colUnavailable,
	"incoming": colIncoming, "incomingnoteditable": colIncoming,
}

// inventoryFormat is Shopify's inventory export. It has a row for each variant and
// location, or a row for each variant and a column of what is available at each location.
var inventoryFormat = &format{
	name: "Shopify's inventory format",
	matches: func(has func(...string) bool) bool {
		for key := range shopifyColumns {
			if inventoryColumns[key] == "" && has(key) {
				return false
			}
		}
		return has("sku", "handle") && has("onhandcurrent", "onhandnew", "availablenoteditable") ||
			has("handle") && (has("location") && has("onhand", "available") || has("sku") && has("option1name", "hscode", "coo"))
	},
	columns:       inventoryColumns,
	findLocations: findInventoryLocations,
	newReader:     func() reader { return &inventoryReader{byVariant: map[inventoryKey]*entry{}} },
	stockOnly:     true,
}

func findInventoryLocations(t *table) {
	describing := []string{"", "option1name", "option2name", "option3name", "hscode", "coo", "binname"}
	if slices.ContainsFunc(t.header, func(name string) bool {
		return slices.Contains([]column{colLocation, colOnHand, colNewOnHand, colQuantity}, inventoryColumns[headerKey(name)])
	}) || t.has(colQuantity) || t.has(colOnHand) {
		return
	}
	for i, name := range t.header {
		if key := headerKey(name); inventoryColumns[key] == "" && !slices.Contains(describing, key) && !t.uses(i) {
			t.addLocationColumn(colOnHand, name, i)
		}
	}
}

type inventoryKey struct {
	variantKey
	sku string
}

type inventoryReader struct {
	entries   []*entry
	byVariant map[inventoryKey]*entry
}

func (v *inventoryReader) read(r *row) {
	key := inventoryKey{variantKey{shopifyHandle(r), shopifyVariant(r)}, r.sku(colSKU)}
	if key.variant == r.line(colName) { // how older exports say "no options"
		key.variant = ""
	}
	e := v.byVariant[key]
	if e == nil {
		e = &entry{row: r.number, sku: key.sku, handle: key.group}
		e.Group, e.Variant = key.group, key.variant
		v.byVariant[key], v.entries = e, append(v.entries, e)
	}
	if r.has(colLocation) || len(r.locations) == 0 {
		readInventoryRow(e, r)
		return
	}
	for _, location := range r.locations {
		if units, ok := stocked(r, colOnHand.at(location)); ok {
			e.quantities = append(e.quantities, quantity{location: location, units: units})
		}
	}
}

func readInventoryRow(e *entry, r *row) {
	location := r.line(colLocation)
	if location != "" {
		location = r.addLocation(location)
	} else if r.has(colLocation) {
		r.unreadable(colLocation, "it is blank: name the location in every row")
	}
	if slices.ContainsFunc(e.quantities, func(q quantity) bool { return q.location == location }) {
		r.problem("it repeats the product of row %d at the same location: add up their quantities in one row", e.row)
	}
	units, ok := stocked(r, colNewOnHand)
	if !ok {
		units, ok = stocked(r, colOnHand)
	}
	committed, _ := stocked(r, colCommitted)
	unavailable, _ := stocked(r, colUnavailable)
	where := cmp.Or(location, "Shopify")
	if !ok {
		units, ok = stocked(r, colQuantity)
	} else if held := max(committed, 0) + max(unavailable, 0); held > 0 {
		// No order here holds these units, so they would go on sale.
		e.note("of the %d on hand at %s, Shopify's orders hold %d and %d are unavailable, so %d are counted", units, where, committed, unavailable, max(units-held, 0))
		units = max(units-held, 0)
	}
	if incoming, _ := stocked(r, colIncoming); incoming > 0 {
		e.note("the %d incoming at %s are not put on sale: to take pre-orders, set the product's incoming", incoming, where)
	}
	if ok {
		e.quantities = append(e.quantities, quantity{location: location, units: units})
	}
}

func stocked(r *row, c column) (units int64, ok bool) {
	if strings.Join(strings.Fields(r.word(c)), " ") == "not stocked" {
		return 0, true
	}
	return r.units(c)
}

func (v *inventoryReader) finish(t *table) []*entry {
	if len(t.locations) == 1 {
		t.remarks = append(t.remarks, "The file lists only "+quoted(t.locations)+". If Shopify has your stock in more places, export all of them in one file.")
	}
	return v.entries
}
