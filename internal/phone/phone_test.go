package phone

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shop/shop/internal/fault"
)

func TestSpellingsOfOnePhone(t *testing.T) {
	for _, spelling := range []string{
		"+447700900123", " +44 7700 900-123 ", "+44 (0)7700 900123", "0044 7700 900123", "(0044) 7700.900.123",
		"tel:+44-7700-900123", "＋４４７７００９００１２３", "+447700900123 ext. 5",
	} {
		if got, err := Normalize(spelling); got != "+447700900123" {
			t.Errorf("%q gives %q, %v", spelling, got, err)
		}
	}
	for _, bad := range []string{"", "00", "07700 900123", "+44", "+1 555 0100", "+999 12345678", "+20 00 00000000", "+44\n7700900123", "\xff", strings.Repeat("1", 65)} {
		_, err := Normalize(bad)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != "phone" {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}

// Callers normalise, store, and hand the result back in, and it must fit its columns.
func TestANormalPhoneStaysAsItIs(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	must(t, flag.Set("rapid.checks", "2000"))
	rapid.Check(t, func(t *rapid.T) {
		first, err := Normalize(rapid.StringMatching(`(\+|00|tel:\+?)(1|44|49|39|54|55|7)?[0-9]{6,14}(;phone-context=\+?[0-9]{0,2}|x1)?`).Draw(t, "phone"))
		if err != nil {
			return
		}
		if second, err := Normalize(first); second != first || len(first) > 20 {
			t.Fatalf("%q, then %q, %v", first, second, err)
		}
	})
}

func TestCountriesThatShareACallingCodeAreToldApart(t *testing.T) {
	allowed, err := ParseCountries([]string{"us", " GB"})
	must(t, err)
	for number, want := range map[string]bool{
		"+14155550100": true, "+447700900123": true,
		"+18765550100": false, "+14165550100": false, "+4915112345678": false, "+881612345678": false, // Jamaica, Canada, Germany, satellite
	} {
		if parsed, err := Parse(number); err != nil || allowed.Allow(parsed) != want {
			t.Errorf("%s: allowed is not %v", number, want)
		}
	}
	if _, err := ParseCountries([]string{"UK"}); err == nil {
		t.Error("UK was taken for a country code")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPastedAndOldSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"+447700900123": {"\u202a+44 7700 900123\u202c", "\u200e0044\u00a07700\u202f900123\u200f", "\u2066+44\u200b7700900123\u2069", "٠٠٤٤٧٧٠٠٩٠٠١٢٣", "+४४७७००९००१२३"},
		"+525512345678": {"+52 1 55 1234 5678", "00521 5512345678", "+52 044 55 1234 5678", "+52 045 55 1234 5678", "+52 01 55 1234 5678", "+52 55 1234 5678"},
	} {
		for _, spelling := range spellings {
			if got, err := Normalize(spelling); got != want {
				t.Errorf("%q gives %q, %v", spelling, got, err)
			}
		}
	}
}

func TestNoCountryAllowsAPremiumRateNumber(t *testing.T) {
	for _, number := range []string{"+19005550100", "+449098790123", "+499001234567"} {
		if parsed, err := Parse(number); err != nil || (Countries{AnyCountry: true}).Allow(parsed) {
			t.Errorf("%s is allowed", number)
		}
	}
}
