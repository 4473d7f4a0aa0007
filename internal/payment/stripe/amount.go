package stripe

import (
	"fmt"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/payment"
)

// A scale says how Stripe counts a currency: shop of the shop's minor units are stripe of its own, and it takes only multiples of that.
type scale struct{ shop, stripe int64 }

func scaleOf(currency money.Currency) scale {
	switch {
	case currency == "ISK", currency == "UGX":
		return scale{1, 100}
	case currency == "MGA":
		return scale{100, 1}
	case currency.Digits() == 3:
		return scale{10, 10}
	default:
		return scale{1, 1}
	}
}

// toStripe refuses an amount that Stripe cannot move exactly. Minimums are left to Stripe, since they depend on the account.
func toStripe(amount int64, currency money.Currency) (int64, error) {
	s := scaleOf(currency)
	if amount <= 0 || amount%s.shop != 0 {
		return 0, &payment.Refusal{Reason: fmt.Sprintf("Stripe takes only multiples of %s, not %s", currency.Format(s.shop), currency.Format(amount))}
	}
	return amount / s.shop * s.stripe, nil
}

func fromStripe(amount int64, code sdk.Currency) (int64, money.Currency) {
	currency := money.Currency(strings.ToUpper(string(code)))
	s := scaleOf(currency)
	return amount * s.shop / s.stripe, currency
}
