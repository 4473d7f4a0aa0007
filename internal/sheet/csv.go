package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxHeaderBytes keeps the search for a header short in a file that is no table.
const maxHeaderBytes = 64 << 10

func openCSV(data []byte, search *headerSearch) (*table, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	// The UTF-16 decoder marks what it cannot read instead of failing.
	if err != nil || !utf8.Valid(decoded) || !utf8.Valid(data) && bytes.Contains(decoded, []byte("\uFFFD")) {
		return nil, fileProblem(`the file is not UTF-8 text: in your spreadsheet, save it as "CSV UTF-8" or as .xlsx`)
	}
	text := unixLines(string(decoded))
	for number := 1; number <= headerWithin && len(text) > 0; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			cells, _ := newCSVReader(strings.NewReader(line[:min(len(line), maxHeaderBytes)]), separator).Read()
			if t := search.try(cells, number); t != nil {
				t.commaGroups = separator == ','
				t.scan = func(visit func(*row) error) error { return t.scanCSV(text, separator, visit) }
				return t, nil
			}
		}
	}
	return nil, search.failure()
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // or it would swallow empty cells
	return reader
}

// scanCSV visits the rows below the header, numbered as a spreadsheet would:
// an empty line is a row, and a line break inside a cell is not.
func (t *table) scanCSV(text string, separator rune, visit func(*row) error) error {
	source := &io.LimitedReader{R: strings.NewReader(text)}
	reader := newCSVReader(source, separator)
	number, lastLine := t.headerRow, 0
	for {
		// The reader takes 40 bytes for each cell of a row, so it is given no more than the longest row, after any empty lines.
		rest := text[reader.InputOffset():]
		allowed := len(rest) - len(strings.TrimLeft(rest, "\n")) + maxRowBytes
		source.N = int64(allowed)
		cells, err := reader.Read()
		if source.N == 0 {
			return errLongRow(number + 1 + allowed - maxRowBytes)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			number, lastLine = number+broken.StartLine-lastLine, broken.Line
			t.problems.add(number, "", `a quotation mark is out of place or never closed: put the whole cell in quotes and double each one inside, as in "5"" nail"`)
			if err := t.countRow(); err != nil {
				return err
			}
			continue
		}
		first, _ := reader.FieldPos(0)
		last, _ := reader.FieldPos(len(cells) - 1)
		number, lastLine = number+first-lastLine, last+strings.Count(cells[len(cells)-1], "\n")
		r := &row{table: t, number: number, cells: cells}
		endsInRow := reader.InputOffset() == int64(len(text)) && !strings.HasSuffix(text, "\n")
		if endsInRow && len(cells) < t.width && !r.empty() {
			r.problem("the file ends in the middle of this row: export or save it again")
		} else if err := visit(r); err != nil {
			return err
		}
	}
}
