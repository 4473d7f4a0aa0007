package sheet

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/shop/shop/internal/money"
)

// A row reads its cells by column. What it cannot read becomes a problem of the table's, and counts as blank.
type row struct {
	*table
	number int
	cells  []string
}

func (r *row) empty() bool { return blank(r.cells) }

func (r *row) problem(format string, args ...any) {
	r.problems.add(r.number, "", "%.400s", fmt.Sprintf(format, args...))
}

// unreadable names the column as the file does.
func (r *row) unreadable(c column, format string, args ...any) {
	r.problem("%.60s: %s", r.header[r.columns[c]], fmt.Sprintf(format, args...))
}

func (r *row) cell(c column) string {
	if i, ok := r.columns[c]; ok && i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

var (
	storedNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d+)?$`)
	shortened    = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)
	commaGrouped = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	dayNumber    = regexp.MustCompile(`^\d{5}$`) // how a workbook stores the dates from 1927 to 2173
	notDigit     = regexp.MustCompile(`\D`)
	cellError    = regexp.MustCompile(`^#(N/A|REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|ERROR!)$`)
)

func (r *row) text(c column) string {
	cell := strings.Clone(r.cell(c)) // or it would keep its whole row in memory
	if text, ok := unescapeCell(cell); ok {
		if r.format.own {
			return text
		}
		return strings.TrimSpace(text)
	}
	if r.displayedCells != nil && storedNumber.MatchString(cell) {
		// A long number is shown shortened, but stored whole.
		if shown := r.displayedCells.cell(r.number, r.columns[c]); !shortened.MatchString(shown) {
			cell = shown
		}
	}
	cell = strings.TrimSpace(cell)
	if strings.HasPrefix(cell, "#") && cellError.MatchString(cell) {
		r.unreadable(c, "%s is a spreadsheet's error: mend the formula", cell)
	}
	return cell
}

// line is text that must fit on one line, though a cell may be wrapped by hand.
func (r *row) line(c column) string {
	text := r.text(c)
	if strings.ContainsAny(text, "\n\r\t") {
		return strings.Join(strings.Fields(text), " ")
	}
	return text
}

// sku also drops the apostrophe that other programs put before any SKU.
func (r *row) sku(c column) string {
	sku := r.text(c)
	if _, guarded := unescapeCell(r.cell(c)); guarded {
		return sku
	}
	if shortened.MatchString(sku) {
		r.unreadable(c, "%s is a long number that a spreadsheet has shortened: format the column as text and enter it again", sku)
	}
	if r.format.own {
		return sku
	}
	return strings.TrimSpace(strings.TrimPrefix(sku, "'"))
}

// word is a cell that is a number or a keyword, in lower case.
func (r *row) word(c column) string {
	return strings.ToLower(r.value(c))
}

func (r *row) value(c column) string {
	return strings.TrimPrefix(strings.TrimSpace(r.cell(c)), "'")
}

// numeral undoes what a spreadsheet does to a number: 1.25E+01 is 12.5, and
// 19.989999999999998 is the nearest that it can store to 19.99.
func (r *row) numeral(c column) string {
	text := r.value(c)
	if r.displayedCells != nil && dayNumber.MatchString(text) {
		// Where decimals follow a comma, Excel takes 12.50 for December 1950, and stores 18598.
		if shown := r.displayedCells.cell(r.number, r.columns[c]); !strings.Contains(notDigit.ReplaceAllString(shown, ""), text) {
			r.unreadable(c, "%.40q is a date, not a number: format the column as numbers and enter it again", shown)
			return ""
		}
	}
	const exactDigits = 15
	noisy := len(text) > exactDigits+1 && r.displayedCells != nil
	if !noisy && !strings.ContainsAny(text, "eE") || !storedNumber.MatchString(text) {
		return text
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text
	}
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', exactDigits-1, 64), 64)
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func (r *row) amount(c column) (minor int64, ok bool) {
	text := r.numeral(c)
	if text == "" {
		return 0, false
	}
	minor, err := r.currency.Parse(text)
	if err != nil {
		r.unreadable(c, "%v", err)
	}
	return minor, err == nil
}

func (r *row) whole(c column) (n int64, ok bool) {
	text, sign := r.numeral(c), int64(1)
	if text == "" {
		return 0, false
	}
	if first, size := utf8.DecodeRuneInString(text); strings.ContainsRune("-−+", first) && size < len(text) {
		if text = text[size:]; first != '+' {
			sign = -1
		}
	}
	if r.commaGroups && commaGrouped.MatchString(text) {
		text = strings.Replace(text, ",", "", 1)
	}
	n, err := money.ParseWhole(text)
	if err != nil {
		r.unreadable(c, "%v", err)
	}
	return sign * n, err == nil
}

// flag knows the words that spreadsheets in the larger languages save for true and false.
func (r *row) flag(c column) (value, ok bool) {
	switch r.word(c) {
	case "":
	case "true", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return true, true
	case "false", "no", "n", "0", "falsch", "faux", "falso", "onwaar":
		return false, true
	default:
		r.unreadable(c, "%.40q is neither true nor false", r.value(c))
	}
	return false, false
}

func (r *row) instant(c column) time.Time {
	var t Time
	if text := r.value(c); text != "" {
		if err := t.UnmarshalText([]byte(text)); err != nil {
			r.unreadable(c, "%v", err)
		}
	}
	return time.Time(t)
}

func (r *row) day(c column) time.Time {
	text := r.text(c)
	if text == "" {
		return time.Time{}
	}
	if days := r.value(c); r.displayedCells != nil && dayNumber.MatchString(days) {
		n, _ := strconv.Atoi(days)
		if t, err := excelize.ExcelDateToTime(float64(n), r.displayedCells.from1904); err == nil {
			return t
		}
	}
	t, err := parseDay(text)
	if err != nil {
		r.unreadable(c, "%.40q needs the year first, as in 2030-03-14", text)
	}
	return t
}
