package phone

import (
	"regexp"
	"slices"
	"testing"

	"github.com/shop/shop/internal/fault"
)

// storable is E.164 that fits the column of an order's phone.
var storable = regexp.MustCompile(`^\+[1-9]\d{2,18}$`)

func FuzzPhone(f *testing.F) {
	for _, text := range []string{"+44 (0)7700 900123", "0049 151 1234-5678", "\u202a+٩٧١ ٥٠ ١٢٣ ٤٥٦٧", "+52 1 55 1234 5678", "+54 9 11 2345 6789", "+55 11 91234 5678", "tel:+1-202-555-0123;ext=4", "555"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		number, err := Normalize(text)
		if err != nil {
			if fault.CodeOf(err) != fault.InvalidRequest {
				t.Fatalf("%q: %v is no refusal", text, err)
			}
			return
		}
		if again, err := Normalize(number); !storable.MatchString(number) || again != number {
			t.Fatalf("%q gives %q, and that %q, %v", text, number, again, err)
		}
		all := Spellings(number)
		for _, other := range all {
			if !slices.Contains(all, number) || !slices.Equal(Spellings(other), all) {
				t.Fatalf("%s has the spellings %v, and %s has %v", number, all, other, Spellings(other))
			}
		}
	})
}
