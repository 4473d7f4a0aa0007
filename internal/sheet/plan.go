// Package sheet brings products in from spreadsheets, and sends products, orders and movements out.
//
// Read turns a file into a Plan without touching the shop. An Importer then
// previews or applies the plan, by the same rules.
package sheet

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/shop/shop/internal/money"
)

// The limits of one file.
const (
	MaxBytes = 128 << 20
	MaxRows  = 250_000

	maxColumns   = 2000
	maxRowBytes  = 1 << 20
	maxRowNumber = 1 << 20 // a spreadsheet's last row, as empty rows do not count towards MaxRows
	// A workbook stores a repeated text once, and variants share their product's, so a small file can stand for much text.
	maxTextBytes    = MaxBytes
	maxProductBytes = 4 * MaxBytes
	maxProblems     = 50_000
	headerWithin    = 50 // rows
)

var (
	// oleMagic starts an .xls file, and an .xlsx that has a password.
	oleMagic = []byte("\xD0\xCF\x11\xE0")

	errMuchText = fileProblem("the file holds too much text, counting a shared text in every row that has it: split it")
)

// A Plan is a file in which every value could be read. It never changes, so it can be previewed and then applied.
type Plan struct {
	format        *format
	currency      money.Currency
	digest        [sha256.Size]byte
	entries       []*entry
	hasQuantities bool
	isExport      bool
	locations     []string
	size          int
	layout        Layout
	ignored       []string // columns
	lacking       []string // fields
	remarks       []string
	leftOut       []Note
}

// Layout gives the columns as they were read.
func (p *Plan) Layout() Layout { return p.layout }

// NamesLocations reports whether the file has several locations.
func (p *Plan) NamesLocations() bool { return len(p.locations) > 1 }

// Size is about how many bytes of memory the plan and the summary of its import take.
func (p *Plan) Size() int {
	const perEntry = 1 << 10
	return p.size + perEntry*len(p.entries)
}

// Read reads a CSV file or an xlsx workbook whose prices are in currency.
// If the fault is the file's, the error is or wraps Problems.
func Read(file io.Reader, currency money.Currency, chosen ...Column) (*Plan, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the file: %w", err)
	}
	digest := sha256.Sum256(data)
	t, err := open(data, &headerSearch{chosen: chosen})
	if err != nil {
		return nil, err
	}
	if t.format == reportFormat {
		return nil, fileProblem("the file lists orders or movements, and only products can be imported")
	}
	if len(t.problems) > 0 {
		return nil, &LayoutError{Problems(t.problems), t.layout(), true}
	}
	t.currency = currency
	plan, err := t.plan()
	if problems, ok := errors.AsType[Problems](err); ok {
		return nil, &LayoutError{Problems: problems, Layout: t.layout()}
	} else if err != nil {
		return nil, err
	}
	plan.digest = digest
	return plan, nil
}

func (t *table) plan() (*Plan, error) {
	entries, err := t.entries()
	if err != nil {
		return nil, err
	}
	size := 0
	for _, e := range entries {
		if !t.format.own {
			e.settlePictures()
		}
		if size += len(e.handle) + len(e.Name) + len(e.Description) + len(e.Picture) + len(e.MorePictures); size > maxProductBytes {
			return nil, errMuchText
		}
	}
	checkEntries(entries, &t.problems)
	switch {
	case len(t.problems) > 0:
		return nil, Problems(t.problems.sorted())
	case len(entries) == 0:
		return nil, append(Problems{{Text: "the file has a header but no products"}}, t.leftOut.sorted()...)
	}
	plan := &Plan{
		format: t.format, currency: t.currency, entries: entries, hasQuantities: t.hasQuantities(), locations: t.locations,
		isExport: t.isExport(), layout: t.layout(), ignored: t.unused(), remarks: t.remarks, leftOut: t.leftOut, size: size,
	}
	if len(plan.ignored) > 0 {
		for _, field := range t.lacking() {
			plan.lacking = append(plan.lacking, string(field))
		}
	}
	if t.headerRow > 1 {
		plan.remarks = append(plan.remarks, fmt.Sprintf("The header is in row %d, and nothing above it was used.", t.headerRow))
	}
	return plan, nil
}

func open(data []byte, search *headerSearch) (*table, error) {
	switch {
	case len(data) > MaxBytes:
		return nil, fileProblem("the file is larger than %d MiB: split it", MaxBytes>>20)
	case len(data) == 0:
		return nil, fileProblem("the file is empty: export it again")
	case bytes.HasPrefix(data, oleMagic):
		return nil, fileProblem("the file is an old .xls workbook, or has a password: save it as .xlsx without one, or as CSV")
	case bytes.HasPrefix(data, zipMagic):
		return openWorkbook(data, search)
	}
	return openCSV(data, search)
}
