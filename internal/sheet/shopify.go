package sheet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/money"
)

const (
	colOption1         column = "option1"
	colOption2         column = "option2"
	colOption3         column = "option3"
	colVariantPicture  column = "variant picture"
	colPicturePosition column = "picture position"
	colTracker         column = "tracker"
)

// shopifyColumns has the older headers and the newer ones.
var shopifyColumns = map[string]column{
	"handle": colGroup, "urlhandle": colGroup,
	"title":    colName,
	"bodyhtml": colDescription, "description": colDescription,
	"published": colPublished, "publishedononlinestore": colPublished,
	"status":       colStatus,
	"option1value": colOption1, "option2value": colOption2, "option3value": colOption3,
	"variantsku": colSKU, "sku": colSKU,
	"variantprice": colPrice, "price": colPrice,
	"variantinventoryqty": colQuantity, "inventoryquantity": colQuantity,
	"stock": colQuantity, "quantity": colQuantity, "qty": colQuantity, // a home-made list with handles
	"imagesrc": colPicture, "productimageurl": colPicture,
	"variantimage": colVariantPicture, "variantimageurl": colVariantPicture,
	"imageposition":           colPicturePosition,
	"variantinventorytracker": colTracker, "inventorytracker": colTracker,
	"variantinventorypolicy": colBackorders, "inventorypolicy": colBackorders, "continuesellingwhenoutofstock": colBackorders,
}

var shopifyFormat = &format{
	name: "Shopify's format",
	matches: func(has func(...string) bool) bool {
		return has("handle", "urlhandle") && has("title", "sku", "variantsku", "option1value") ||
			has("variantsku") && has("title", "variantprice", "variantinventoryqty")
	},
	columns:   shopifyColumns,
	newReader: func() reader { return &shopifyReader{byHandle: map[string]*listing{}} },
}

// A listing is what Shopify calls a product: the rows with one handle. One row
// has the title and the description, and some only add a picture.
type listing struct {
	shared   entry
	variants []*entry
}

type shopifyReader struct {
	listings    []*listing
	byHandle    map[string]*listing
	pictureRows int
}

func (s *shopifyReader) read(r *row) {
	title := r.line(colName)
	l := s.listing(cmp.Or(shopifyHandle(r), title), r)
	if title != "" && !l.shared.has(fieldName) {
		l.readShared(title, r)
	} else if title != "" && title != l.shared.Name {
		r.leftOut.add(r.number, "", "its title is left out, as an earlier row names this handle %.60q", l.shared.Name)
	}
	position, err := money.ParseWhole(r.word(colPicturePosition))
	if err != nil { // a picture without a position goes last
		position = math.MaxInt64
	}
	l.shared.addPicture(r.text(colPicture), position)

	e := &entry{row: r.number, sku: r.sku(colSKU), handle: l.shared.handle}
	if e.sku == "" && r.value(colOption1)+r.value(colOption2)+r.value(colOption3) == "" && r.value(colPrice) == "" && r.value(colQuantity) == "" {
		if title == "" {
			s.pictureRows++
		}
		return
	}
	if r.has(colOption1) {
		e.Variant = shopifyVariant(r)
		e.Position = int64(len(l.variants) + 1)
		e.given |= fieldVariant | fieldPosition
	}
	e.readPrice(r, colPrice)
	e.readQuantity(r, colQuantity)
	if r.has(colTracker) { // it names the service that counts
		e.setTracked(isSet(r.word(colTracker)))
	}
	if policy := r.word(colBackorders); isSet(policy) && policy != "deny" && !e.Untracked {
		e.note("Shopify sells it past 0%s", backorderAdvice)
	}
	e.setPicture(r.text(colVariantPicture))
	l.variants = append(l.variants, e)
}

const backorderAdvice = ", but the shop stops selling at 0: to take pre-orders, set its incoming to the units that you expect"

// shopifyHandle makes a retyped handle the same one.
func shopifyHandle(r *row) string { return strings.ToLower(norm.NFKC.String(r.text(colGroup))) }

func shopifyVariant(r *row) string {
	options := slices.DeleteFunc([]string{r.line(colOption1), r.line(colOption2), r.line(colOption3)}, func(option string) bool { return option == "" })
	if variant := strings.Join(options, optionSeparator); variant != "Default Title" {
		return variant
	}
	return ""
}

func (s *shopifyReader) listing(handle string, r *row) *listing {
	if l, ok := s.byHandle[handle]; ok {
		return l
	}
	l := &listing{shared: entry{row: r.number, handle: handle}}
	s.listings = append(s.listings, l)
	if handle != "" {
		s.byHandle[handle] = l
	}
	if r.text(colGroup) != "" {
		l.shared.Group = handle
		l.shared.given |= fieldGroup
	}
	return l
}

func (l *listing) readShared(title string, r *row) {
	e := &l.shared
	e.Name = title
	e.given |= fieldName
	if r.has(colDescription) {
		e.Description = plainText(r.text(colDescription), false)
		e.given |= fieldDescription
	}
	if published, ok := r.flag(colPublished); ok {
		e.hideIf(!published)
	}
	switch status := r.word(colStatus); status {
	case "":
	case "active", "draft", "archived", "unlisted":
		e.hideIf(status != "active")
	default:
		r.unreadable(colStatus, "%.40q is not active, draft, archived or unlisted", status)
	}
}

func (s *shopifyReader) finish(t *table) []*entry {
	if s.pictureRows > 0 {
		t.remarks = append(t.remarks, fmt.Sprintf("Rows without a variant, such as those that add a picture, make no product: %s.", english.Count(s.pictureRows, "row")))
	}
	var entries []*entry
	for _, l := range s.listings {
		if len(l.variants) == 0 && l.shared.has(fieldName) {
			l.variants = []*entry{{row: l.shared.row, handle: l.shared.handle}}
		} else if len(l.variants) == 0 {
			t.leftOut.add(l.shared.row, "", "left out: no row gives its handle a title or a variant")
		}
		for _, e := range l.variants {
			e.inherit(&l.shared)
			if len(l.variants) == 1 && e.Variant == e.Name { // how older exports say "no options"
				e.Variant = ""
			}
		}
		entries = append(entries, l.variants...)
	}
	return entries
}
