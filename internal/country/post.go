package country

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// A postcodeForm is how the postcodes of some countries are written, in capitals and without spaces or dashes.
type postcodeForm struct {
	countries string
	pattern   *regexp.Regexp
	example   string
}

func form(countries, pattern, example string) postcodeForm {
	return postcodeForm{countries, regexp.MustCompile(`^(?:` + pattern + `)$`), example}
}

// postcodeForms has only countries whose shoppers all know their postcode. Elsewhere it may be anything, or left out.
var postcodeForms = []postcodeForm{
	form("AT AU BE BG CH CY DK HU LI LU LV NO NZ SI ZA", `\d{4}`, "1234"),
	form("DE EE ES FI FR HR IT KR LT MX MY TH", `\d{5}`, "12345"),
	form("CZ GR SE SK", `\d{5}`, "123 45"),
	form("IN RO SG", `\d{6}`, "123456"),
	form("BR", `\d{8}`, "12345-678"),
	form("CA", `[A-Z]\d[A-Z]\d[A-Z]\d`, "K1A 0B1"),
	form("GB", `[A-Z]{1,2}\d[A-Z\d]?\d[A-Z]{2}|GIR0AA|BFPO\d{1,4}`, "SW1A 1AA"),
	form("JP", `\d{7}`, "123-4567"),
	form("NL", `\d{4}[A-Z]{2}`, "1234 AB"),
	form("PL", `\d{5}`, "12-345"),
	form("PT", `\d{4}(?:\d{3})?`, "1234-567"),
	form("US", `\d{5}(?:\d{4})?`, "12345"),
}

// FitsPostcode reports whether a postcode could be one of that country. If not, it gives an example of one.
func FitsPostcode(code, postcode string) (example string, ok bool) {
	i := slices.IndexFunc(postcodeForms, func(f postcodeForm) bool { return slices.Contains(strings.Fields(f.countries), code) })
	if i < 0 {
		return "", true
	}
	bare := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Digit, unicode.Lu, unicode.Ll) {
			return unicode.ToUpper(r)
		}
		return -1
	}, width.Fold.String(postcode))
	f := postcodeForms[i]
	return f.example, f.pattern.MatchString(bare) || f.pattern.MatchString(strings.TrimPrefix(bare, code)) // as in LV-1050
}

// NeedsRegion reports whether the country's addresses name a state or a province.
func NeedsRegion(code string) bool {
	return slices.Contains([]string{"AU", "BR", "CA", "CN", "IN", "JP", "MX", "US"}, code)
}

// NeedsCity is false for the countries that are one city.
func NeedsCity(code string) bool {
	return !slices.Contains([]string{"GI", "HK", "MC", "MO", "SG", "VA"}, code)
}
