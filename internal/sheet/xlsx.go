package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

const maxSheets = 200

var (
	zipMagic = []byte("PK\x03\x04")
	// A number format may round, so numbers are read as they are stored.
	stored = excelize.Options{RawCellValue: true}

	errBadWorkbook = fileProblem("the file is not an .xlsx workbook, or is damaged: unpack it if it is a .zip, or save it again as .xlsx or CSV")
)

// openWorkbook unpacks in memory, so it leaves nothing to close.
func openWorkbook(data []byte, search *headerSearch) (*table, error) {
	trimmed, err := trimArchive(data)
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(trimmed, excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil || book.SheetCount == 0 {
		return nil, errBadWorkbook
	}
	sheets := book.GetSheetList()
	if len(sheets) > maxSheets {
		return nil, fileProblem("the workbook has more than %d sheets: save the one with the products as a file of its own", maxSheets)
	}
	var found *table
	var foundIn string
	for _, name := range sheets {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		t, err := openWorksheet(book, name, search)
		switch {
		case err != nil:
			return nil, errBadWorkbook
		case t != nil && found != nil:
			return nil, fileProblem("the sheets %q and %q both hold products: hide one, or save each as a file of its own", foundIn, name)
		case t != nil:
			found, foundIn = t, name
		}
	}
	if found == nil {
		return nil, search.failure()
	}
	if others := slices.DeleteFunc(sheets, func(name string) bool { return name == foundIn }); len(others) > 0 {
		found.remarks = append(found.remarks, fmt.Sprintf("Sheets that were not used: %s.", quoted(others)))
	}
	return found, nil
}

// openWorksheet gives nil for a sheet that holds no products.
func openWorksheet(book *excelize.File, name string, search *headerSearch) (*table, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	for number := 1; number <= headerWithin && rows.Next(); number++ {
		cells, err := rows.Columns(stored)
		if err != nil {
			return nil, err
		}
		if rowBytes(cells) > maxRowBytes {
			break
		}
		t := search.try(cells, number)
		if t == nil {
			continue
		}
		formatted, err := book.Rows(name)
		props, badProps := book.GetWorkbookProps()
		t.displayedCells = &displayedCells{rows: formatted, from1904: props.Date1904 != nil && *props.Date1904}
		t.scan = func(visit func(*row) error) error { return t.scanWorksheet(rows, visit) }
		return t, cmp.Or(err, badProps)
	}
	return nil, rows.Error()
}

func (t *table) scanWorksheet(rows *excelize.Rows, visit func(*row) error) error {
	for number := t.headerRow + 1; rows.Next(); number++ {
		cells, err := rows.Columns(stored)
		if err != nil {
			return errBadWorkbook
		}
		if err := visit(&row{table: t, number: number, cells: cells}); err != nil {
			return err
		}
	}
	if errors.Join(rows.Error(), t.displayedCells.err) != nil {
		return errBadWorkbook
	}
	return nil
}

// displayedCells reads a sheet as it is shown, where the number 7 may be the SKU 0007.
// It is a second pass, which goes only as far as it is asked to.
type displayedCells struct {
	from1904 bool // the workbook counts its days from then, and not from 1900
	rows     *excelize.Rows
	number   int
	cells    []string
	err      error
}

func (s *displayedCells) cell(number, column int) string {
	for s.number < number && s.rows.Next() {
		cells, err := s.rows.Columns()
		s.number, s.cells, s.err = s.number+1, cells, cmp.Or(s.err, err)
	}
	if column >= len(s.cells) {
		return ""
	}
	return s.cells[column]
}
