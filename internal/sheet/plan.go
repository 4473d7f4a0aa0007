// Package sheet brings products in from spreadsheets, and sends products, orders and movements out.
//
// Read turns a file into a Plan without touching the shop. An Importer then
// previews or applies the plan, by the same rules.
package sheet

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/shop/shop/internal/money"
)

// The limits of one file.
const (
	MaxBytes = 128 << 20
	MaxRows  = 250_000

	maxUnpackedBytes = 256 << 20
	maxColumns       = 2000
	headerWithin     = 50 // rows
)

var (
	// oleMagic starts an .xls file, and an .xlsx that has a password.
	oleMagic = []byte("\xD0\xCF\x11\xE0")

	errNoHeader = fileProblem("no header in the first %d rows: give a product export from this shop, Shopify or WooCommerce (with English headers), "+
		`or a table with columns such as sku, name, price and stock, saved as "CSV UTF-8" or .xlsx`, headerWithin)
)

// A Plan is a file in which every value could be read. It never changes, so it can be previewed and then applied.
type Plan struct {
	format        *format
	currency      money.Currency
	digest        [sha256.Size]byte
	entries       []*entry
	hasQuantities bool
	ignored       []string // columns
	leftOut       []Note
}

// Read reads a CSV file or an xlsx workbook whose prices are in currency.
// If the fault is the file's, the error is Problems.
func Read(file io.Reader, currency money.Currency) (*Plan, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the file: %w", err)
	}
	digest := sha256.Sum256(data)
	t, err := open(data)
	if err != nil {
		return nil, err
	}
	if t.format == reportFormat {
		return nil, fileProblem("the file lists orders or movements, and only products can be imported")
	}
	t.currency = currency
	plan := &Plan{format: t.format, currency: currency, digest: digest, hasQuantities: t.has(colQuantity) || t.has(colOnHand)}
	if plan.entries, err = t.entries(); err != nil {
		return nil, err
	}
	plan.leftOut = t.leftOut
	if t.format.own { // other programs' files always have dozens of unused columns
		plan.ignored = t.ignored
	} else {
		for _, e := range plan.entries {
			e.dropUnusablePicture()
		}
	}
	checkEntries(plan.entries, &t.problems)
	switch {
	case len(t.problems) > 0:
		return nil, Problems(t.problems.sorted())
	case len(plan.entries) == 0:
		return nil, fileProblem("the file has a header but no products")
	}
	return plan, nil
}

func open(data []byte) (*table, error) {
	switch {
	case len(data) > MaxBytes:
		return nil, fileProblem("the file is larger than %d MiB: split it", MaxBytes>>20)
	case len(data) == 0:
		return nil, fileProblem("the file is empty: export it again")
	case bytes.HasPrefix(data, oleMagic):
		return nil, fileProblem("the file is an old .xls workbook, or has a password: save it as .xlsx without one, or as CSV")
	case bytes.HasPrefix(data, zipMagic):
		return openWorkbook(data)
	}
	return openCSV(data)
}
