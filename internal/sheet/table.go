package sheet

import (
	"maps"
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
	// numbered, if set, matches the keys of a series of columns, each of which stands for itself.
	numbered *regexp.Regexp
	// columns is the meaning of each fixed header key.
	columns map[string]column
	// findLocations, if set, adds the columns that each stand for a location.
	findLocations func(*table)
	// newReader starts on a file.
	newReader func() reader
	// own says that the text is taken exactly, where another program's is tidied.
	own bool
	// stockOnly says that the file counts products, and describes none.
	stockOnly bool
}

// columnOf gives the column that a header's key stands for, or "".
func (f *format) columnOf(key string) column {
	if f.numbered != nil && f.numbered.MatchString(key) {
		return column(key)
	}
	return f.columns[key]
}

func (f *format) reads(c column) bool {
	return slices.Contains(slices.Collect(maps.Values(f.columns)), c)
}

// A reader is shown each row in turn, and then gives the products.
type reader interface {
	read(*row)
	finish(*table) []*entry
}

// formats is in the order of trying: the shop's own comes last, as it matches the most headers.
var formats = []*format{reportFormat, inventoryFormat, shopifyFormat, wooFormat, ownFormat}

// A table is a file's header and the rows below it.
type table struct {
	format    *format
	header    []string
	headerRow int
	width     int // up to the last column that has a name
	columns   map[column]int
	locations []string         // that the file names
	filled    [maxColumns]bool // which columns have a value in some row
	scan      func(visit func(*row) error) error

	currency       money.Currency
	commaGroups    bool            // commas part the cells, so they are not this file's decimal mark
	displayedCells *displayedCells // only for a workbook

	rows, textBytes int
	remarks         []string // sentences about the whole file
	problems        notes
	leftOut         notes
}

func (t *table) has(c column) bool {
	_, ok := t.columns[c]
	return ok
}

// entries reads the rows.
func (t *table) entries() ([]*entry, error) {
	reader := t.format.newReader()
	err := t.eachRow(func(r *row) error {
		reader.read(r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return reader.finish(t), nil
}

// eachRow visits the rows that are neither empty nor malformed.
func (t *table) eachRow(visit func(*row) error) error {
	totals := 0 // the last row's number, if it adds up the others
	err := t.scan(func(r *row) error {
		if err := t.measure(r); err != nil {
			return err
		}
		switch {
		case r.empty():
			return nil
		case t.displayedCells == nil && len(r.cells) > t.width && (!blank(r.cells[t.width:]) || r.splitsANumber()):
			r.problem("it has more cells than the header: put quotes around a value that holds the separator, or name every column")
		default:
			if err := visit(r); err != nil {
				return err
			}
		}
		if totals = 0; t.rows > 0 && looksLikeTotals(r.cells) {
			totals = r.number
		}
		return t.countRow()
	})
	if totals != 0 {
		t.problems.add(totals, "", "it looks like a row of totals: remove it")
	}
	return err
}

var splitNumber = regexp.MustCompile(`^\D*\d+,(\d+|\d{3}\.\d+)\D*$`)

// splitsANumber reports whether a row may owe its blank extra cell to an unquoted 8,50 or 1,200, which shifts all that follows.
func (r *row) splitsANumber() bool {
	return r.commaGroups && len(r.cells) > len(r.header) && slices.ContainsFunc([]column{colPrice, colSalePrice, colQuantity, colOnHand}, func(c column) bool {
		i, ok := r.columns[c]
		return ok && splitNumber.MatchString(r.cells[i]+","+r.cells[i+1])
	})
}

// measure refuses a row that takes the file past a limit, and records which columns it fills.
func (t *table) measure(r *row) error {
	if len(r.cells) > maxColumns {
		return fileProblem("row %d has more than %d columns: remove those that you do not need", r.number, maxColumns)
	}
	size := rowBytes(r.cells)
	for i, cell := range r.cells {
		t.filled[i] = t.filled[i] || cell != "" && strings.TrimSpace(cell) != ""
	}
	switch t.textBytes += size; {
	case size > maxRowBytes:
		return errLongRow(r.number)
	case t.textBytes > maxTextBytes:
		return errMuchText
	case r.number > maxRowNumber:
		return fileProblem("the file goes on past row %d: remove its empty rows, or split it", maxRowNumber)
	}
	return nil
}

// rowBytes is about the size of a row as CSV.
func rowBytes(cells []string) (size int) {
	for _, cell := range cells {
		size += len(cell) + 1
	}
	return size
}

func errLongRow(number int) error {
	return fileProblem("row %d is longer than %d MiB: shorten it, or close a quotation mark that it leaves open", number, maxRowBytes>>20)
}

func (t *table) countRow() error {
	if len(t.problems) > maxProblems {
		t.problems.add(0, "", "reading stopped after %d problems", maxProblems)
		return Problems(t.problems.sorted())
	}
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
