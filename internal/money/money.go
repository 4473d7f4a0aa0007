// Package money writes and reads amounts. An amount is an integer of minor units, never a float.
package money

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	iso "github.com/bojanz/currency"
	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A Currency is an ISO 4217 code in capitals, such as USD.
type Currency string

// ParseCurrency reads a code in any letter case. It accepts today's currencies, and also
// the withdrawn ones that x/text lists, because a shop may have orders in one.
func ParseCurrency(code string) (Currency, error) {
	upper := strings.ToUpper(strings.TrimSpace(code))
	if _, err := currency.ParseISO(upper); len(upper) != 3 || upper == "XXX" || err != nil && !iso.IsValid(upper) {
		return "", fmt.Errorf("%q is not a currency: use a three-letter code such as USD or EUR", code)
	}
	return Currency(upper), nil
}

// Digits is the number of decimals: 2 for USD, 0 for JPY, 3 for KWD.
func (c Currency) Digits() int { return c.style().digits }

// Format writes an amount for people: $1,234.50.
func (c Currency) Format(minor int64) string {
	s := c.style()
	return write(minor, s.digits, s.prefix, true)
}

// Decimal writes an amount for files, forms and links: 1234.50.
func (c Currency) Decimal(minor int64) string { return write(minor, c.Digits(), "", false) }

func write(minor int64, decimals int, prefix string, grouped bool) string {
	out := make([]byte, 0, 48)
	digits := strconv.AppendInt(make([]byte, 0, 20), minor, 10)
	if minor < 0 {
		out, digits = append(out, '-'), digits[1:]
	}
	out = append(out, prefix...)
	whole := len(digits) - decimals
	if whole <= 0 {
		out = append(out, "0."...)
		out = append(out, strings.Repeat("0", -whole)...)
		return string(append(out, digits...))
	}
	for i, digit := range digits {
		switch {
		case i == whole:
			out = append(out, '.')
		case grouped && i > 0 && i < whole && (whole-i)%3 == 0:
			out = append(out, ',')
		}
		out = append(out, digit)
	}
	return string(out)
}

type style struct {
	digits int
	prefix string   // stands before an amount on a page
	signs  []string // in capitals: all that people may put beside an amount
}

// styles keeps each Currency's *style, since x/text takes microseconds to find a symbol.
var styles sync.Map

func (c Currency) style() *style {
	if s, ok := styles.Load(c); ok {
		return s.(*style)
	}
	if len(c) != 3 {
		return &style{digits: 2, prefix: string(c)}
	}
	symbol, narrow := string(c), string(c) // a currency that is newer than x/text is written by its code
	if unit, err := currency.ParseISO(string(c)); err == nil {
		english := message.NewPrinter(language.English)
		symbol, narrow = english.Sprint(currency.Symbol(unit)), english.Sprint(currency.NarrowSymbol(unit))
	}
	s := &style{prefix: symbol, digits: minorDigits(c)}
	if last, _ := utf8.DecodeLastRuneInString(symbol); unicode.IsLetter(last) {
		s.prefix += "\u00a0"
	}
	// The first two letters of a code are its country, as in US$.
	for _, sign := range []string{string(c), symbol, narrow, string(c[:2]) + narrow} {
		s.signs = append(s.signs, strings.ToUpper(sign))
	}
	styles.Store(c, s)
	return s
}

// minorDigits follows ISO 4217, by which stored amounts must always be read. x/text has the
// digits that a country tends to show instead, which differ for some and change with its releases.
func minorDigits(c Currency) int {
	switch c {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	default:
		return 2
	}
}
