package order

import (
	"context"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
)

// HasOrders reports whether an order was ever placed.
func (b *Book) HasOrders(ctx context.Context) (bool, error) {
	id, err := b.idBefore(ctx, afterEveryID, 1)
	return id != "", err
}

// CheckCurrency says whether the shop may go from one currency to another.
// Amounts are stored without theirs, so the change would rewrite every total,
// which is refused, and every price, which the merchant must have accepted.
func (b *Book) CheckCurrency(ctx context.Context, from, to money.Currency, accepted bool) error {
	if from == to {
		return nil
	}
	if sold, err := b.HasOrders(ctx); err != nil {
		return err
	} else if sold {
		return fault.Invalid("currency", "cannot change any more, because there are orders in %s", from)
	}
	products, err := b.inventory.List(ctx, "", 1)
	if err != nil || len(products.Items) == 0 || accepted {
		return err
	}
	price := products.Items[0].Price
	return &fault.Error{
		Code: fault.InvalidRequest, Field: "same_prices",
		Detail: "prices are not converted: " + from.Format(price) + " would become " + to.Format(price) + ". Tick the box to change the currency all the same",
	}
}
