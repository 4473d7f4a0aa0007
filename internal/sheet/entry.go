package sheet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/pricing"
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
	given   field // the other Details are not in the file
	gallery gallery

	quantities          []quantity
	committed, incoming int64
	hasIncoming         bool
	sharesStock         bool // with its parent, in the program that wrote the file
	wasExported         bool
	exportedAt          time.Time
	asExported          string // see asExported

	notes []string
}

// A field is one of catalog.Fields, as a bit. Fields add up to a set.
type field uint32

var (
	fieldName         = fieldOf(colName)
	fieldVariant      = fieldOf(colVariant)
	fieldGroup        = fieldOf(colGroup)
	fieldPosition     = fieldOf(colPosition)
	fieldPrice        = fieldOf(colPrice)
	fieldDescription  = fieldOf(colDescription)
	fieldPicture      = fieldOf(colPicture)
	fieldMorePictures = fieldOf(colMorePictures)
	fieldHidden       = fieldOf(colHidden)
	fieldLowStock     = fieldOf(colLowStock)
	fieldLimit        = fieldOf(colLimit)
	fieldStart        = fieldOf(colStart)
	fieldTracked      = fieldOf(colTracked)
	fieldExpected     = fieldOf(colExpected)
	fieldTaxClass     = fieldOf(colTaxClass)
)

func fieldOf(c column) field { return 1 << slices.Index(catalog.Fields.Names(), string(c)) }

func copyFields(to, from *catalog.Details, which field) {
	for i, f := range catalog.Fields {
		if which&(1<<i) != 0 {
			f.Copy(to, *from)
		}
	}
}

// A quantity is what a file says that one location has of a product.
type quantity struct {
	location    string // as the file names it, if it does
	units       int64
	exported    int64 // on hand when the shop exported the row
	wasExported bool
}

// edited is false for an export's quantity that nobody has typed over.
func (q quantity) edited() bool { return !q.wasExported || q.units != q.exported }

// units adds up the quantities that are positive.
func (e *entry) units() (sum int64) {
	for _, q := range e.quantities {
		sum += max(q.units, 0)
	}
	return sum
}

func (e *entry) setTracked(tracked bool) {
	e.Untracked = !tracked
	e.given |= fieldTracked
}

func (e *entry) has(f field) bool { return e.given&f != 0 }

func (e *entry) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// inherit fills in what the entry lacks, and hides it with its parent.
func (e *entry) inherit(parent *entry) {
	copyFields(&e.Details, &parent.Details, parent.given&^e.given)
	e.given |= parent.given
	if len(parent.gallery.pictures) > 0 {
		e.gallery = parent.gallery
	}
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
	if units, ok := r.units(c); ok {
		e.quantities = []quantity{{units: units}}
	}
}

func (r *row) units(c column) (n int64, ok bool) {
	if n, ok = r.whole(c); n > stock.MaxStock {
		r.unreadable(c, "%d is more than %d", n, int64(stock.MaxStock))
	}
	return n, ok
}

func (r *row) taxClass() string {
	return catalog.TaxClassNamed(strings.Clone(pricing.SpellClass(r.value(colTaxClass))))
}
