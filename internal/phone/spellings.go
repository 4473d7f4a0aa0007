package phone

import (
	"regexp"
	"strings"
)

// optionalDigits are the countries whose mobile numbers are written both with and without one digit.
var optionalDigits = []struct {
	number *regexp.Regexp // captures what stands before and after the digit
	digit  string
}{
	{regexp.MustCompile(`^(\+52)1?([2-9]\d{9})$`), "1"},     // Mexico, until 2019
	{regexp.MustCompile(`^(\+54)9?([1-8]\d{9})$`), "9"},     // Argentina, from abroad
	{regexp.MustCompile(`^(\+55\d\d)9?([6-9]\d{7})$`), "9"}, // Brazil, since 2012 to 2016
}

// Spellings gives every E.164 form that reaches the same phone as number, in the
// same order for each of them. Stored orders may have any. Other text is its own only spelling.
func Spellings(number string) []string {
	if strings.HasPrefix(number, "+5") { // spares most orders the patterns
		for _, country := range optionalDigits {
			if parts := country.number.FindStringSubmatch(number); parts != nil {
				return []string{parts[1] + parts[2], parts[1] + country.digit + parts[2]}
			}
		}
	}
	return []string{number}
}
