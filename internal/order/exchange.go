package order

import (
	"cmp"
	"context"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
)

// ExchangeOf is the key of a replacement's metadata that has the id of the order that was exchanged.
const ExchangeOf = "exchange_of"

// An Exchange replaces some units of a paid order with others. No money moves.
type Exchange struct {
	ID      string
	Version int64  // of the order, as the merchant saw it; required
	Key     string // the same key on the same order makes one exchange
	Actor   string // required

	Cancel  []Units // that have not shipped
	Returns []Return
	For     []Units // what the buyer gets in their place
}

// AllowsExchange reports whether the buyer has paid for units that they have, or will have. An erased order has no address for the new ones.
func (o *Order) AllowsExchange() bool {
	return !o.Erased && (o.Status == Paid || o.Status == Shipped) && (o.Waiting() != nil || o.units(Line.Returnable) != nil)
}

func (o *Order) replacementKey(exchangeKey string) CustomerKey {
	return CustomerKey{o.Customer, "exchange:" + o.ID + ":" + exchangeKey}
}

// Replacements lists the orders whose units the buyer has or awaits in exchange for some of o's, also by way of further exchanges.
func (s *Service) Replacements(ctx context.Context, o *Order) (standing []Order, err error) {
	var keys []CustomerKey
	for _, e := range o.Events {
		if e.Refund != nil && e.Refund.Amount == 0 && e.key != "" {
			keys = append(keys, o.replacementKey(e.key))
		}
	}
	if keys == nil {
		return nil, nil
	}
	made, err := s.ByKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		replacement := made[key] // the zero order, if that was a return and no exchange
		if replacement.AllowsExchange() {
			standing = append(standing, replacement)
		}
		further, err := s.Replacements(ctx, &replacement)
		if err != nil {
			return nil, err
		}
		standing = append(standing, further...)
	}
	return standing, nil
}

// Exchange places a free order by hand, which it returns, and then takes the old units back.
// After a failure between the two, the same call finishes the exchange. If the order has
// changed by then, it cancels the replacement, so the buyer never has both.
func (s *Service) Exchange(ctx context.Context, x Exchange) (Order, error) {
	back := Change{ID: x.ID, Step: AddRefund, Actor: x.Actor, Version: x.Version, Key: x.Key, Units: x.Cancel, Returns: x.Returns, Amount: new(int64)}
	if len(x.Cancel)+len(x.Returns) == 0 {
		return Order{}, fault.Invalid("return", "must name the units to exchange")
	}
	if err := cmp.Or(
		fault.CheckID("actor", x.Actor, MaxText), fault.CheckRange("version", x.Version, 1, pricing.MaxTotal), back.normalize(ctx, s.inventory),
	); err != nil {
		return Order{}, err
	}
	replacement, err := s.replacementFor(ctx, x, back)
	if err != nil {
		return Order{}, err
	}
	back.Reason = "Exchanged for order " + replacement.Number()
	_, err = s.Apply(ctx, back)
	// These refusals are final, since the change names a version. After any other error it may yet be made.
	if code := fault.CodeOf(err); code == fault.Stale || code == fault.LimitExceeded {
		return Order{}, cmp.Or(s.cancelReplacement(ctx, &replacement, x.Actor), err)
	}
	return replacement, err
}

// replacementFor finds the order that the exchange's key has made, or else places it.
func (s *Service) replacementFor(ctx context.Context, x Exchange, back Change) (Order, error) {
	// The order is read before the key, so a repeat never takes its own return for another's change.
	o, err := s.Get(ctx, x.ID)
	if err != nil {
		return Order{}, err
	}
	key := o.replacementKey(x.Key)
	made, err := s.ByKeys(ctx, []CustomerKey{key})
	earlier, found := made[key]
	switch {
	case err != nil:
		return Order{}, err
	case found && slices.Equal(earlier.units(func(l Line) int64 { return l.Quantity }), addedUp(x.For)):
		return earlier, nil
	case found:
		return Order{}, fault.New(fault.IdempotencyMismatch, "this exchange has made order %s already, with other units", earlier.Number())
	}
	if err := o.CheckVersion(x.Version); err != nil {
		return Order{}, err
	}
	if o.Erased {
		return Order{}, fault.New(fault.InvalidTransition, "this order's buyer was erased, so a replacement would have no address; record the return, and make a new order")
	}
	if !o.AllowsExchange() {
		return Order{}, fault.New(fault.InvalidTransition, "this order is %s, and has no units to exchange", o.Status)
	}
	if _, err := o.PlanRefund(back); err != nil {
		return Order{}, err
	}
	placed, err := s.Place(ctx, Request{
		Key: key.Key, Customer: o.Customer, Contact: o.Contact, PlacedBy: x.Actor, Metadata: map[string]string{ExchangeOf: o.ID},
		Lines: list.Map(x.For, func(u Units) Line { return Line{SKU: u.SKU, Quantity: u.Quantity, OwnPrice: true} }),
	})
	return placed.Order, err
}

// cancelReplacement puts a replacement's units back on sale, unless some have shipped.
func (s *Service) cancelReplacement(ctx context.Context, replacement *Order, actor string) error {
	if len(replacement.Shipments) > 0 {
		return fault.New(fault.Stale, "order %s was shipped as the replacement, but the old units were not taken back, and their order has changed since; record their return there", replacement.Number())
	}
	if replacement.Status == Refunded {
		return nil
	}
	_, err := s.Apply(ctx, Change{ID: replacement.ID, Step: Refund, Actor: actor, Version: replacement.Version, Reason: "The exchange was not made"})
	return err
}
