package sheet

import (
	"fmt"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/stock"
)

const optionSeparator = " / "

// An entry is what a file says about one product.
type entry struct {
	row      int
	sku      string // as in the file, where it may be missing or repeated
	repeated bool
	handle   string // what a SKU can be made from

	catalog.Details
	given field // the other Details are not in the file

	quantity, committed int64
	hasQuantity         bool
	sharesStock         bool  // with its parent, in the program that wrote the file
	exported            int64 // on hand when the shop exported the row
	wasExported         bool

	notes []string
}

// A field is one of a product's details. Fields add up to a set.
type field uint16

const (
	fieldName field = 1 << iota
	fieldVariant
	fieldGroup
	fieldPosition
	fieldPrice
	fieldDescription
	fieldPicture
	fieldHidden
	fieldLowStock
	fieldLimit
	fieldStart
)

// fields lets details be copied and compared one by one.
var fields = []struct {
	field
	column
	// take copies the field, and reports whether that changed it.
	take func(to, from *catalog.Details) bool
}{
	{fieldName, colName, func(to, from *catalog.Details) bool { return take(&to.Name, from.Name) }},
	{fieldVariant, colVariant, func(to, from *catalog.Details) bool { return take(&to.Variant, from.Variant) }},
	{fieldGroup, colGroup, func(to, from *catalog.Details) bool { return take(&to.Group, from.Group) }},
	{fieldPosition, colPosition, func(to, from *catalog.Details) bool { return take(&to.Position, from.Position) }},
	{fieldPrice, colPrice, func(to, from *catalog.Details) bool { return take(&to.Price, from.Price) }},
	{fieldDescription, colDescription, func(to, from *catalog.Details) bool {
		// A file cannot keep the kind of line end that a form sent.
		return unixLines(to.Description) != from.Description && take(&to.Description, from.Description)
	}},
	{fieldPicture, colPicture, func(to, from *catalog.Details) bool { return take(&to.Picture, from.Picture) }},
	{fieldHidden, colHidden, func(to, from *catalog.Details) bool { return take(&to.Hidden, from.Hidden) }},
	{fieldLowStock, colLowStock, func(to, from *catalog.Details) bool { return take(&to.LowStock, from.LowStock) }},
	{fieldLimit, colLimit, func(to, from *catalog.Details) bool { return take(&to.LimitPerCustomer, from.LimitPerCustomer) }},
	{fieldStart, colStart, func(to, from *catalog.Details) bool {
		return !to.SaleStartsAt.Equal(from.SaleStartsAt) && take(&to.SaleStartsAt, from.SaleStartsAt)
	}},
}

func take[T comparable](to *T, value T) (changed bool) {
	changed, *to = *to != value, value
	return changed
}

// copyFields copies the fields in which, and gives those that it changed.
func copyFields(to, from *catalog.Details, which field) (changed field) {
	for _, f := range fields {
		if which&f.field != 0 && f.take(to, from) {
			changed |= f.field
		}
	}
	return changed
}

func (e *entry) has(f field) bool { return e.given&f != 0 }

func (e *entry) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// inherit fills in what the entry lacks, and hides it with its parent.
func (e *entry) inherit(parent *entry) {
	copyFields(&e.Details, &parent.Details, parent.given&^e.given)
	e.given |= parent.given
	e.Hidden = e.Hidden || parent.Hidden
}

// hideIf lets any one of several columns hide the product.
func (e *entry) hideIf(hidden bool) {
	e.Hidden = e.Hidden || hidden
	e.given |= fieldHidden
}

func (e *entry) setPicture(picture string) {
	if picture != "" {
		e.Picture = picture
		e.given |= fieldPicture
	}
}

func (e *entry) readPrice(r *row, c column) {
	if price, ok := r.amount(c); ok {
		e.Price = price
		e.given |= fieldPrice
	}
}

func (e *entry) readWhole(r *row, c column, f field, into *int64) {
	if n, ok := r.whole(c); ok {
		*into = n
		e.given |= f
	}
}

func (e *entry) readQuantity(r *row, c column) {
	e.quantity, e.hasQuantity = r.whole(c)
	if e.quantity > stock.MaxStock {
		r.unreadable(c, "%d is more than %d", e.quantity, int64(stock.MaxStock))
	}
}
