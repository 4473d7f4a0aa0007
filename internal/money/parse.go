package money

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Parse reads an amount as people type it: 12.5, $1,234.50, 1.234,50 € or CHF 1'234.-.
// It refuses one that is negative, in another currency, finer than the minor
// unit or open to two readings. The error starts with the quoted text.
func (c Currency) Parse(text string) (int64, error) {
	number, err := c.withoutSigns(width.Fold.String(text))
	if err != nil {
		return 0, fmt.Errorf("%.40q %w", text, err)
	}
	minor, err := scale(number, c.Digits())
	if err != nil {
		return 0, fmt.Errorf("%.40q %w", text, err)
	}
	return minor, nil
}

// ParseWhole reads a count that is not negative: 1200, 1 200 or 1200.00.
// It refuses 5.000 and 5,000, since stock lists often carry three decimals.
func ParseWhole(text string) (int64, error) {
	number := strings.TrimSpace(width.Fold.String(text))
	if digits, ok := ungroup(number); ok && len(number) == len(digits)+1 && strings.ContainsAny(number, ".,") {
		return 0, fmt.Errorf("%.40q can be read in two ways: write it with digits only", text)
	}
	n, err := scale(number, 0)
	if err != nil {
		return 0, fmt.Errorf("%.40q %w", text, err)
	}
	return n, nil
}

var errNotNumber = errors.New("is not a number")

// withoutSigns cuts off what stands before and after the number, once it is seen to mean this currency.
func (c Currency) withoutSigns(text string) (string, error) {
	first, last := strings.IndexFunc(text, isDigit), strings.LastIndexFunc(text, isDigit)
	if first < 0 {
		return "", errNotNumber
	}
	before, number, after := text[:first], text[first:last+1], text[last+1:]
	if rest := strings.TrimRight(before, ".,"); len(rest) == len(before)-1 && !endsInLetter(rest) {
		before, number = rest, "0"+before[len(rest):]+number // .50, but not kr.50
	}
	for _, noDecimals := range []string{",-", ".-", ",–", ".–", "."} {
		after = strings.TrimPrefix(after, noDecimals)
	}
	if strings.ContainsAny(before+after, "-−–(") {
		return "", errors.New("must not be negative")
	}
	for sign := range strings.FieldsSeq(before + " " + after) {
		if !slices.Contains(c.style().signs, strings.ToUpper(strings.TrimSuffix(sign, "."))) {
			return "", fmt.Errorf("is not an amount in %s, the shop's currency", c)
		}
	}
	return number, nil
}

// scale gives number times ten to the power of decimals, exactly.
func scale(number string, decimals int) (int64, error) {
	whole, fraction, err := split(number, decimals)
	if err != nil {
		return 0, err
	}
	fraction = strings.TrimRight(fraction, "0")
	switch {
	case len(fraction) > decimals && decimals == 0:
		return 0, errors.New("must be a whole number")
	case len(fraction) > decimals:
		return 0, fmt.Errorf("has more than %d decimals", decimals)
	}
	n, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", decimals-len(fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return n, nil
}

// split finds the decimal mark, if there is one, and gives the digits on each side of it.
func split(number string, decimals int) (whole, fraction string, err error) {
	grouped, isGrouped := ungroup(number)
	mark := strings.LastIndexAny(number, ".,")
	if mark < 0 {
		if !isGrouped {
			return "", "", errNotNumber
		}
		return grouped, "", nil
	}
	whole, isDecimal := ungroup(number[:mark])
	fraction = number[mark+1:]
	isDecimal = isDecimal && allDigits(fraction) && strings.IndexByte(number, number[mark]) == mark
	switch {
	case isDecimal && isGrouped && decimals == 0:
		return grouped, "", nil // nobody writes decimals where there are none
	case isDecimal && isGrouped && (decimals != 3 || number[mark] != '.'):
		return "", "", fmt.Errorf("can be read in two ways: write %s%s, or give %d decimals after a point", whole, fraction, decimals)
	case isDecimal:
		return whole, fraction, nil
	case isGrouped:
		return grouped, "", nil
	}
	return "", "", errNotNumber
}

// ungroup gives the digits of a whole number. One mark may part its thousands, or its lakhs and crores.
func ungroup(number string) (digits string, ok bool) {
	at := strings.IndexFunc(number, func(r rune) bool { return !isDigit(r) })
	if at < 0 {
		return number, number != ""
	}
	mark := []rune(number[at:])[0]
	if at == 0 || at > 3 || number[0] == '0' || !strings.ContainsRune(".,'’ \u00a0\u2009\u202f", mark) {
		return "", false
	}
	groups := strings.Split(number, string(mark))
	for i, group := range groups[1:] {
		lakh := mark == ',' && len(group) == 2 && i+2 < len(groups)
		if !allDigits(group) || len(group) != 3 && !lakh {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func allDigits(s string) bool { return s != "" && strings.TrimLeftFunc(s, isDigit) == "" }

func endsInLetter(s string) bool { return strings.TrimRightFunc(s, unicode.IsLetter) != s }
