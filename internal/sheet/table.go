package sheet

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shop/shop/internal/money"
)

// A column is the name of one thing in a file, whatever the header calls it.
type column string

// The columns that more than one format has.
const (
	colSKU         column = "sku"
	colName        column = "name"
	colGroup       column = "group"
	colPrice       column = "price"
	colQuantity    column = "stock"
	colLowStock    column = "low_stock"
	colDescription column = "description"
	colPicture     column = "picture"
	colPublished   column = "published"
	colStatus      column = "status"
)

// A format is one program's way of listing products.
type format struct {
	name string
	// matches is asked about a header's keys.
	matches func(has func(keys ...string) bool) bool
	// columnOf gives the column that a header's key stands for, or "".
	columnOf func(key string) column
	// newReader starts on a file.
	newReader func() reader
	// own says that the text is taken exactly, where another program's is tidied.
	own bool
}

// A reader is shown each row in turn, and then gives the products.
type reader interface {
	read(*row)
	finish() []*entry
}

// formats is in the order of trying: the shop's own comes last, as it matches the most headers.
var formats = []*format{reportFormat, shopifyFormat, wooFormat, ownFormat}

// A table is a file's header and the rows below it.
type table struct {
	format    *format
	header    []string
	headerRow int
	width     int // up to the last column that has a name
	columns   map[column]int
	ignored   []string
	scan      func(visit func(*row) error) error

	currency       money.Currency
	commaGroups    bool            // commas part the cells, so they are not this file's decimal mark
	displayedCells *displayedCells // only for a workbook

	rows     int
	problems notes
	leftOut  notes
}

// newTable gives nil unless cells is the header of a known format.
func newTable(cells []string, number int) *table {
	keys := make([]string, len(cells))
	for i, cell := range cells {
		keys[i] = headerKey(cell)
	}
	has := func(anyOf ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(anyOf, key) })
	}
	found := slices.IndexFunc(formats, func(f *format) bool { return f.matches(has) })
	if found < 0 {
		return nil
	}
	t := &table{format: formats[found], headerRow: number, columns: map[column]int{}}
	for i, key := range keys {
		t.header = append(t.header, strings.TrimSpace(cells[i]))
		if t.header[i] == "" {
			continue
		}
		t.width = i + 1
		c := t.format.columnOf(key)
		switch earlier, taken := t.columns[c]; {
		case c == "":
			t.ignored = append(t.ignored, t.header[i])
		case taken:
			t.problems.add(number, "", "the columns %q and %q mean the same: remove one", t.header[earlier], t.header[i])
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

func (t *table) has(c column) bool {
	_, ok := t.columns[c]
	return ok
}

// entries reads the rows.
func (t *table) entries() ([]*entry, error) {
	reader := t.format.newReader()
	totals := 0 // the last row's number, if it adds up the others
	err := t.scan(func(r *row) error {
		switch {
		case len(r.cells) > maxColumns:
			return fileProblem("row %d has more than %d columns: remove those that you do not need", r.number, maxColumns)
		case r.empty():
			return nil
		case t.displayedCells == nil && len(r.cells) > t.width && (!blank(r.cells[t.width:]) || r.splitsANumber()):
			r.problem("it has more cells than the header: put quotes around a value that holds the separator, or name every column")
		default:
			reader.read(r)
		}
		if totals = 0; t.rows > 0 && looksLikeTotals(r.cells) {
			totals = r.number
		}
		return t.countRow()
	})
	if err != nil {
		return nil, err
	}
	if totals != 0 {
		t.problems.add(totals, "", "it looks like a row of totals: remove it")
	}
	return reader.finish(), nil
}

var splitNumber = regexp.MustCompile(`^\D*\d+,(\d+|\d{3}\.\d+)\D*$`)

// splitsANumber reports whether a row may owe its blank extra cell to an unquoted 8,50 or 1,200, which shifts all that follows.
func (r *row) splitsANumber() bool {
	return r.commaGroups && len(r.cells) > len(r.header) && slices.ContainsFunc([]column{colPrice, colSalePrice, colQuantity, colOnHand}, func(c column) bool {
		i, ok := r.columns[c]
		return ok && splitNumber.MatchString(r.cells[i]+","+r.cells[i+1])
	})
}

func (t *table) countRow() error {
	if t.rows++; t.rows > MaxRows {
		return fileProblem("the file has more than %d rows: split it", MaxRows)
	}
	return nil
}

var totalsLabel = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum)[\s:]*$`)

// looksLikeTotals reports whether the only word in a row is a label such as "Total".
func looksLikeTotals(cells []string) bool {
	hasLetter := func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) }
	label := slices.IndexFunc(cells, hasLetter)
	return label >= 0 && totalsLabel.MatchString(cells[label]) && !slices.ContainsFunc(cells[label+1:], hasLetter)
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
