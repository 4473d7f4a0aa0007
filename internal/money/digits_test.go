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
