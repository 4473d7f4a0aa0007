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

// Normalize gives a number in E.164, so that two spellings are one phone.
func Normalize(phone string) (string, error) {
	phone = Plain(phone)
	if err := fault.CheckName("phone", phone, maxPhoneBytes); err != nil {
		return "", err
	}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(phone, " ("), "00"); ok {
		phone = "+" + rest
	}
	normal := e164(phone)
	// Parsing drops one trunk prefix. A number that has another would change each time it came by.
	if normal == "" || normal != phone && e164(normal) != normal {
		return "", fault.Invalid("phone", "must be a full number with its country code, such as +44 7700 900123").Worded("sign_in.bad_phone")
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

// e164 gives the empty string for what cannot be a phone.
func e164(phone string) string {
	number, err := phonenumbers.Parse(phone, "")
	if err == nil && number.GetCountryCode() == 52 {
		if old := oldMexican.FindStringSubmatch(phonenumbers.Format(number, phonenumbers.E164)); old != nil {
			return e164("+52" + old[1])
		}
	}
	if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return ""
	}
	return phonenumbers.Format(number, phonenumbers.E164)
}

// Premium reports whether a number's owner earns from what is sent to it.
func Premium(phone string) bool {
	number, err := phonenumbers.Parse(phone, "")
	if err != nil {
		return false
	}
	kind := phonenumbers.GetNumberType(number)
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
func (c Countries) Allow(phone string) bool {
	if Premium(phone) {
		return false
	}
	if c[AnyCountry] {
		return true
	}
	number, err := phonenumbers.Parse(phone, "")
	if err != nil {
		return false
	}
	country := phonenumbers.GetRegionCodeForNumber(number)
	if country == "" { // a range newer than the library, under a shared calling code
		country = phonenumbers.GetRegionCodeForCountryCode(int(number.GetCountryCode()))
	}
	return c[country]
}
