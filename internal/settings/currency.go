package settings

import (
	"context"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
)

// A CurrencyRule says whether the shop may change its currency. Prices are stored without theirs, so a change
// gives each a new meaning, which the merchant must have accepted. Once there is an order, it is refused.
type CurrencyRule struct {
	HasOrders func(context.Context) (bool, error)
	AnyPrice  func(context.Context) (price int64, found bool, err error)
}

// Check refuses to take the shop to another currency, on the field same_prices if accepting would allow it.
func (rule CurrencyRule) Check(ctx context.Context, shop Settings, to money.Currency, accepted bool) error {
	if shop.Currency == to {
		return nil
	}
	if sold, err := rule.HasOrders(ctx); err != nil {
		return err
	} else if sold {
		return fault.Invalid("currency", "cannot change any more, because there are orders in %s", shop.Currency)
	}
	price, found, err := rule.AnyPrice(ctx)
	for _, z := range shop.Zones {
		if !found && z.Shipping > 0 {
			price, found = z.Shipping, true
		}
	}
	if err != nil || !found || accepted {
		return err
	}
	return fault.Invalid("same_prices", "is needed, since prices are not converted: %s would become %s", shop.Currency.Format(price), to.Format(price))
}

// ParseCurrency reads the currency setting.
func ParseCurrency(code string) (money.Currency, error) {
	currency, err := money.ParseCurrency(code)
	if err != nil {
		return currency, fault.Invalid("currency", "must be a three-letter code such as USD or EUR")
	}
	return currency, nil
}
