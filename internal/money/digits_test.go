package money_test

import (
	"testing"

	"github.com/shop/shop/internal/money"
)

func TestMinorUnitsAreThoseOfISO4217(t *testing.T) {
	for code, want := range map[money.Currency]int{"USD": 2, "JPY": 0, "KWD": 3, "IDR": 2, "COP": 2, "RSD": 2, "IQD": 3, "ISK": 0} {
		if got := code.Digits(); got != want {
			t.Errorf("%s has %d digits, want %d", code, got, want)
		}
	}
}

func TestNewAndWithdrawnCurrencies(t *testing.T) {
	for _, code := range []string{"VES", "xcg", "SLE", "ZWG", "HRK", "BGN", "DEM"} {
		currency, err := money.ParseCurrency(code)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := currency.Parse(currency.Format(123450)); got != 123450 || err != nil || currency.Digits() != 2 {
			t.Errorf("%s reads %q as %d (%v)", code, currency.Format(123450), got, err)
		}
	}
	for _, code := range []string{"", "XXX", "ABC"} {
		if _, err := money.ParseCurrency(code); err == nil {
			t.Errorf("%q is accepted", code)
		}
	}
}
