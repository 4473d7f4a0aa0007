package fault

import (
	"net/mail"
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

// CheckID refuses an identifier that is empty, or that CheckBytes refuses.
func CheckID(field, value string, maxBytes int) error {
	if value == "" {
		return Invalid(field, "is required").Worded("check.required")
	}
	return CheckBytes(field, value, maxBytes)
}

// CheckBytes is CheckLine for an identifier, which is compared and measured in bytes.
func CheckBytes(field, value string, maxBytes int) error {
	if len(value) <= maxBytes || len(value) == utf8.RuneCountInString(value) {
		return CheckLine(field, value, maxBytes)
	}
	return Invalid(field, "must be at most %d characters, not %d: here a letter such as é counts as two or more", maxBytes, len(value)).
		Worded("check.too_many_bytes", "most", maxBytes, "length", len(value))
}

// CheckName refuses what CheckLine does, and text in which nothing can be seen.
func CheckName(field, value string, maxChars int) error {
	if !strings.ContainsFunc(value, func(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cf) }) {
		return Invalid(field, "is required").Worded("check.required")
	}
	return CheckLine(field, value, maxChars)
}

// CheckLine refuses anything but one line of at most maxChars code points, which is what VARCHAR and JSON Schema count.
func CheckLine(field, value string, maxChars int) error {
	return checkText(field, value, maxChars, unicode.IsControl)
}

// CheckText is CheckLine for text that may hold line breaks and tabs.
func CheckText(field, value string, maxChars int) error {
	return checkText(field, value, maxChars, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	})
}

func checkText(field, value string, maxChars int, forbidden func(rune) bool) error {
	switch chars := utf8.RuneCountInString(value); {
	case chars > maxChars:
		return Invalid(field, "must be at most %d characters, not %d", maxChars, chars).Worded("check.too_long", "most", maxChars, "length", chars)
	case !utf8.ValidString(value):
		return Invalid(field, "must be UTF-8 text").Worded("check.encoding")
	case strings.ContainsFunc(value, forbidden):
		return Invalid(field, "must not hold control characters").Worded("check.control")
	}
	return nil
}

// MaxEmail is the most bytes in an email address, as SMTP counts.
const MaxEmail = 254

// CheckEmail accepts one bare address, without a name.
func CheckEmail(field, email string) error {
	if err := CheckBytes(field, email, MaxEmail); err != nil {
		return err
	}
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
		return Invalid(field, "must be an address such as name@example.com").Worded("check.email")
	}
	return nil
}
