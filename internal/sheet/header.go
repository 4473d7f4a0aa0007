package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Column says which header holds a field. Without a header, no column does.
type Column struct{ Field, Header string }

// choosable is the fields that a Column may name.
var choosable = []column{
	colSKU, colName, colPrice, colQuantity, colOnHand, colVariant, colGroup, colPosition, colCurrency,
	colLowStock, colHidden, colPublished, colLimit, colStart, colPicture, colMorePictures, colDescription, colTracked, colExpected, colTaxClass,
}

// UnmarshalText reads FIELD=HEADER.
func (c *Column) UnmarshalText(text []byte) error {
	field, header, ok := strings.Cut(string(text), "=")
	meant := ownColumns[headerKey(field)]
	if !ok || !slices.Contains(choosable, meant) {
		return fmt.Errorf("%.40q is not FIELD=HEADER with one of the fields %s", text, quoted(choosable))
	}
	*c = Column{string(meant), strings.TrimSpace(header)}
	return nil
}

// MarshalText writes FIELD=HEADER.
func (c Column) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

func (c Column) String() string { return c.Field + "=" + c.Header }

// A Layout is a file's headers, and the one that each field is read from.
type Layout struct {
	Headers []string
	Columns []Column
}

// A LayoutError is the Problems of a file, with its layout, as another choice of columns may mend them.
type LayoutError struct {
	Problems
	Layout
	InHeader bool // the header is at fault, so no row was read
}

func (e *LayoutError) Unwrap() error { return e.Problems }

// A headerSearch is shown the first rows of a file.
type headerSearch struct {
	chosen    []Column
	likeliest []string // to be the header, of the rows that no format knows

	only    *format // if set, it is sought in place of the formats of products
	lacking string  // the columns that it needs
}

// try gives nil unless cells is the header of a known format, and has the chosen headers.
func (s *headerSearch) try(cells []string, number int) *table {
	if len(cells) > maxColumns {
		return nil
	}
	keys := make([]string, len(cells))
	for i, cell := range cells {
		keys[i] = headerKey(cell)
	}
	has := func(anyOf ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(anyOf, key) })
	}
	// A chosen column counts as one that has the shop's own header.
	hasOrChosen := func(anyOf ...string) bool {
		return has(anyOf...) || slices.ContainsFunc(s.chosen, func(c Column) bool { return c.Header != "" && slices.Contains(anyOf, headerKey(c.Field)) })
	}
	formats := formats
	if s.only != nil {
		formats = []*format{s.only}
	}
	found := slices.IndexFunc(formats, func(f *format) bool { return f.matches(has) || f.own && f.matches(hasOrChosen) })
	if found >= 0 && len(s.missingFrom(cells)) == 0 {
		return newTable(formats[found], cells, number, s.chosen)
	}
	if headerLikeness(cells) > max(headerLikeness(s.likeliest), 1) {
		s.likeliest = cells
	}
	return nil
}

// headerLikeness counts the cells that could name a column. A row with a number or a long text has none.
func headerLikeness(cells []string) (names int) {
	const longestName = 200
	for _, cell := range cells {
		switch hasLetter := strings.ContainsFunc(cell, unicode.IsLetter); {
		case len(cell) > longestName, !hasLetter && strings.ContainsFunc(cell, unicode.IsDigit):
			return 0
		case hasLetter:
			names++
		}
	}
	return names
}

// indexIn prefers the header as it was typed, since "Price €" and "Price $" have one key.
func (c Column) indexIn(cells []string) int {
	if i := slices.IndexFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == c.Header }); i >= 0 {
		return i
	}
	key := headerKey(c.Header)
	return slices.IndexFunc(cells, func(cell string) bool { return key != "" && headerKey(cell) == key })
}

func (s *headerSearch) missingFrom(cells []string) (headers []string) {
	for _, c := range s.chosen {
		if c.Header != "" && c.indexIn(cells) < 0 {
			headers = append(headers, c.Header)
		}
	}
	return headers
}

// failure says what the likeliest header lacks.
func (s *headerSearch) failure() error {
	if s.only != nil {
		return fileProblem(`no header in the first %d rows has the columns %s: rename them, and save the file as "CSV UTF-8" or .xlsx`, headerWithin, s.lacking)
	}
	if s.likeliest == nil {
		return fileProblem("no header in the first %d rows: give a product export from this shop, Shopify or WooCommerce, "+
			`or a table with columns such as sku, name, price and stock, saved as "CSV UTF-8" or .xlsx`, headerWithin)
	}
	t := newTable(ownFormat, s.likeliest, 0, s.chosen)
	lacking := quoted(t.lacking()) + ": say which column is which"
	if missing := s.missingFrom(s.likeliest); len(missing) > 0 {
		lacking = "what you chose: " + quoted(missing)
	}
	text := fmt.Sprintf("the file has the headers %s, and no header for %s", quoted(t.layout().Headers), lacking)
	return &LayoutError{Problems{{Text: text}}, t.layout(), true}
}

func newTable(f *format, cells []string, number int, chosen []Column) *table {
	t := &table{format: f, headerRow: number, columns: map[column]int{}}
	for i, cell := range cells {
		if t.header = append(t.header, strings.TrimSpace(cell)); t.header[i] != "" {
			t.width = i + 1
		}
	}
	decided := map[column]bool{}
	for _, c := range chosen {
		field := column(c.Field)
		switch i := c.indexIn(cells); {
		case decided[field]:
			t.problems.add(number, "", "two columns were chosen for %s: choose one", field)
		case !f.reads(field):
			t.problems.add(number, "", "%s cannot be chosen in %s", field, f.name)
		case c.Header != "" && i >= 0:
			t.columns[field] = i
		}
		decided[field] = true
	}
	if f.findLocations != nil {
		f.findLocations(t)
	}
	for i, name := range t.header {
		c := f.columnOf(headerKey(name))
		switch earlier, taken := t.columns[c]; {
		case c == "" || decided[c]:
		case t.uses(i) && c != colSKU && c != colName: // one column may well give both of these
		case taken:
			t.problems.add(number, "", "the columns %.40q and %.40q mean the same: remove one, or say which to use", t.header[earlier], name)
		default:
			t.columns[c] = i
		}
	}
	return t
}

// headerKey makes "Body (HTML)" and "body_html" the same.
func headerKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (t *table) uses(index int) bool {
	for _, i := range t.columns {
		if i == index {
			return true
		}
	}
	return false
}

// lacking gives the main fields that have no column.
func (t *table) lacking() []column {
	return slices.DeleteFunc([]column{colSKU, colName, colPrice, colQuantity}, func(c column) bool {
		return t.has(c) || c == colQuantity && t.hasQuantities() || c != colQuantity && t.format.stockOnly
	})
}

func (t *table) hasQuantities() bool {
	return t.has(colQuantity) || t.has(colOnHand) || t.has(colNewOnHand) || len(t.locations) > 0 && !t.has(colLocation)
}

// unused names the columns that were not read. Other programs' files have dozens of empty ones, which lose nothing.
func (t *table) unused() (names []string) {
	for i := range maxColumns {
		name := ""
		if i < len(t.header) {
			name = t.header[i]
		}
		if (t.filled[i] || name != "" && t.format.own) && !t.uses(i) {
			names = append(names, cmp.Or(name, fmt.Sprintf("column %d, without a header", i+1)))
		}
	}
	return names
}

func (t *table) layout() (l Layout) {
	l.Headers = slices.DeleteFunc(slices.Clone(t.header), func(name string) bool { return name == "" })
	for _, field := range choosable {
		if i, ok := t.columns[field]; ok {
			l.Columns = append(l.Columns, Column{string(field), t.header[i]})
		} else if t.format.reads(field) {
			l.Columns = append(l.Columns, Column{Field: string(field)})
		}
	}
	return l
}
