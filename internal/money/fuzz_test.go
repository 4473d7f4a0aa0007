package money_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"golang.org/x/text/width"

	"github.com/shop/shop/internal/money"
)

// significant gives the digits of a text, without the zeros that only place them.
func significant(text string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, width.Fold.String(text)), "0")
}

func FuzzAmount(f *testing.F) {
	for _, text := range []string{"12.5", "$1,234.50", "1.234,50 €", "CHF 1'234.-", "１２００", "1,23,456.00", "kr.50", ".5", "(3)", "1.234", "9223372036854775808"} {
		f.Add(text, int64(len(text))*1001)
	}
	f.Fuzz(func(t *testing.T, text string, minor int64) {
		check := func(got int64, err error) {
			t.Helper()
			switch {
			case err != nil && (got != 0 || !strings.HasPrefix(err.Error(), fmt.Sprintf("%.40q ", text))):
				t.Fatalf("%q gives %d and the error %q, which does not quote it", text, got, err)
			case err == nil && (got < 0 || significant(fmt.Sprint(got)) != significant(text)):
				t.Fatalf("%q gives %d", text, got)
			}
		}
		check(money.ParseWhole(text))
		minor &= math.MaxInt64
		for _, c := range []money.Currency{"USD", "EUR", "CHF", "SEK", "JPY", "KWD", "CLF"} {
			got, err := c.Parse(text)
			check(got, err)
			if _, badNegative := c.Parse("-" + text); badNegative == nil {
				t.Fatalf("%s accepts -%s", c, text)
			}
			if whole, badWhole := money.ParseWhole(text); err == nil && badWhole == nil && got != whole*int64(math.Pow10(c.Digits())) {
				t.Fatalf("%q is the count %d, but %d minor units of %s", text, whole, got, c)
			}
			for _, written := range []string{c.Decimal(minor), c.Format(minor)} {
				if back, err := c.Parse(written); err != nil || back != minor {
					t.Fatalf("%d %s is written %q, and read as %d, %v", minor, c, written, back, err)
				}
			}
		}
	})
}
