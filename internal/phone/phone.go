// Package phone gives each phone number one spelling, and tells its country.
package phone

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"

	"github.com/shop/shop/internal/fault"
)

const maxPhoneBytes = 64

// A Number is a phone that has been parsed, which is too slow to do twice.
type Number struct {
	E164   string
	parsed *phonenumbers.PhoneNumber
}

// Normalize gives a number in E.164, so that two spellings are one phone.
func Normalize(phone string) (string, error) {
	number, err := Parse(phone)
	return number.E164, err
}

// Parse reads a number as people type it.
func Parse(phone string) (Number, error) {
	phone = Plain(phone)
	if err := fault.CheckName("phone", phone, maxPhoneBytes); err != nil {
		return Number{}, err
	}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(phone, " ("), "00"); ok {
		phone = "+" + rest
	}
	normal := parse(phone)
	// Parsing drops one trunk prefix. A number that has another would change each time it came by.
	if normal.E164 == "" || normal.E164 != phone && parse(normal.E164).E164 != normal.E164 {
		return Number{}, fault.Invalid("phone", "must be a full number with its country code, such as +44 7700 900123").Worded("sign_in.bad_phone")
	}
	return normal, nil
}

// FromQuery puts back a leading + that was not percent-encoded, which a URL's query reads as a space.
func FromQuery(value string) string {
	number := strings.TrimSpace(value)
	if strings.HasPrefix(value, " ") {
		return "+" + number
	}
	return number
}

// Plain writes the digits of every script as 0 to 9, and drops the invisible
// marks that come along when a number is copied from contacts or a text.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case r > unicode.MaxASCII && unicode.IsDigit(r):
			first := r // Unicode keeps digits in runs of ten that start at zero
			for unicode.IsDigit(first - 1) {
				first--
			}
			return '0' + (r-first)%10
		case r > unicode.MaxASCII && unicode.IsSpace(r):
			return ' '
		default:
			return r
		}
	}, text)
}

// oldMexican is a Mexican number with a prefix that mobiles had until 2019.
var oldMexican = regexp.MustCompile(`^\+52(?:1|044|045|01)(\d{10})$`)

// parse gives the zero Number for what cannot be a phone.
func parse(phone string) Number {
	number, err := phonenumbers.Parse(phone, "")
	if err == nil && number.GetCountryCode() == 52 {
		if old := oldMexican.FindStringSubmatch(phonenumbers.Format(number, phonenumbers.E164)); old != nil {
			return parse("+52" + old[1])
		}
	}
	if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return Number{}
	}
	return Number{phonenumbers.Format(number, phonenumbers.E164), number}
}

// Premium reports whether a number's owner earns from what is sent to it.
func (n Number) Premium() bool {
	kind := phonenumbers.GetNumberType(n.parsed)
	return kind == phonenumbers.PREMIUM_RATE || kind == phonenumbers.SHARED_COST
}

// AnyCountry, in a list of countries, allows them all.
const AnyCountry = "*"

// Countries is a set of two-letter codes.
type Countries map[string]bool

// ParseCountries reads a list of two-letter codes, which may hold AnyCountry.
func ParseCountries(list []string) (Countries, error) {
	set := Countries{}
	for _, country := range list {
		country = strings.ToUpper(strings.TrimSpace(country))
		if country != AnyCountry && !phonenumbers.GetSupportedRegions()[country] {
			return nil, fmt.Errorf("%q is not a country: use two-letter ISO codes, such as US or GB", country)
		}
		set[country] = true
	}
	return set, nil
}

// Allow goes by the country, not the calling code: +1 also reaches islands where a text costs many times more.
// No country allows a premium-rate number.
func (c Countries) Allow(n Number) bool {
	if n.Premium() {
		return false
	}
	if c[AnyCountry] {
		return true
	}
	country := phonenumbers.GetRegionCodeForNumber(n.parsed)
	if country == "" { // a range newer than the library, under a shared calling code
		country = phonenumbers.GetRegionCodeForCountryCode(int(n.parsed.GetCountryCode()))
	}
	return c[country]
}
