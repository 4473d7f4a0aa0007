package fault

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The checks below return nil or an InvalidRequest, so that cmp.Or yields the first failure.

// CheckRange refuses a number outside low to high.
func CheckRange(field string, value, low, high int64) error {
	if value < low || value > high {
		return Invalid(field, "must be from %d to %d, not %d", low, high, value)
	}
	return nil
}

// CheckName refuses what CheckLine does, and the empty string.
func CheckName(field, value string, maxBytes int) error {
	if value == "" {
		return Invalid(field, "is required")
	}
	return CheckLine(field, value, maxBytes)
}

// CheckLine refuses anything but one line of text of at most maxBytes.
func CheckLine(field, value string, maxBytes int) error {
	return checkText(field, value, maxBytes, unicode.IsControl)
}

// CheckText is CheckLine for text that may hold line breaks and tabs.
func CheckText(field, value string, maxBytes int) error {
	return checkText(field, value, maxBytes, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	})
}

func checkText(field, value string, maxBytes int, forbidden func(rune) bool) error {
	switch {
	case len(value) > maxBytes:
		return Invalid(field, "must be at most %d bytes, not %d", maxBytes, len(value))
	case !utf8.ValidString(value):
		return Invalid(field, "must be UTF-8 text")
	case strings.ContainsFunc(value, forbidden):
		return Invalid(field, "must not hold control characters")
	}
	return nil
}
