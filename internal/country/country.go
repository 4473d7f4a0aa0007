// Package country knows countries' codes, and what their post needs in an address.
package country

import (
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// IsCode reports whether code is a country's current ISO 3166 code, in capitals.
func IsCode(code string) bool {
	region, err := language.ParseRegion(code)
	return err == nil && region.IsCountry() && region.Canonicalize().String() == code
}

// Find gives the code for a country's code or English name, in any letter case.
func Find(text string) (code string, ok bool) {
	code, ok = spellings()[strings.ToLower(strings.Join(strings.Fields(text), " "))]
	return code, ok
}

var spellings = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			if code := string([]rune{first, second}); IsCode(code) {
				codes[strings.ToLower(code)] = code
				codes[strings.ToLower(display.English.Regions().Name(language.MustParseRegion(code)))] = code
			}
		}
	}
	delete(codes, "")
	codes["uk"], codes["usa"] = "GB", "US"
	return codes
})
