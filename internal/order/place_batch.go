package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A placeBatch is one attempt at a batch of placements. A retry starts a new one.
type placeBatch struct {
	attempt
	tasks []*placeTask
	skus  []string // distinct and sorted
	hold  time.Duration

	ledger         *stock.Ledger
	cachedProducts bool       // some of the ledger came from the row cache
	tallyCache     tallyCache // nil unless the attempt uses the row cache
	tallies        tallies
	holders        holders
	found          findings
}

// decide grants or refuses each placement in order of arrival, in memory.
//
// Keys are looked up after products and buyers are read. The other way round, a
// retry could miss its own order, and then be refused for the stock that it took.
func (b *placeBatch) decide(ctx context.Context, tx *store.Tx, s *Service) error {
	for _, one := range b.tasks {
		one.buyerRows = b.holders.want(b.tallies.want(b.ledger, one.Customer, one.Lines, true), one.HoldCaps)
	}
	if err := b.tallies.load(ctx, tx, s, b.tallyCache); err != nil {
		return err
	}
	if err := b.holders.load(ctx, tx, s.lockedBuyers); err != nil {
		return err
	}
	keys := make(usedKeys, len(b.tasks))
	if b.lookUpKeys {
		if err := keys.load(ctx, tx, b.tasks); err != nil {
			return err
		}
		b.found.usedKey = len(keys) > 0
	}
	var refused []*placeTask
	for _, one := range b.tasks {
		if one.setAside(one.state()) || keys.answer(one) {
			continue
		}
		one.result, one.payment = Placed{}, nil
		if one.err = b.grant(one, &s.config); one.err != nil {
			refused = append(refused, one)
		} else {
			keys.add(one)
		}
	}
	switch b.found.refusal = len(refused) > 0; {
	case b.found.refusal && b.cachedProducts:
		return errRefusedFromCache
	case b.found.refusal && !b.lookUpKeys:
		return answerRetries(ctx, tx, refused)
	}
	return nil
}

func (b *placeBatch) grant(one *placeTask, config *Config) error {
	buyer := Buyer{Storefront: one.Storefront, Guest: one.Guest, has: b.tallies.unitsOf(one.Customer)}
	if refusal := checkSale(b.ledger, one.Lines, buyer, obstaclesFor(one.PlacedBy != "")); refusal != nil {
		return refusal
	}
	o, err := b.quote(&one.Request, config.Rates)
	if err != nil {
		return err
	}
	if err := cmp.Or(one.checkPreorders(o.Lines), b.holders.check(one.HoldCaps)); err != nil {
		return err
	}
	o.ID, o.Status, o.Version, o.Customer, o.Currency, o.PlacedBy = one.id, Pending, 1, one.Customer, config.Currency(), one.PlacedBy
	o.Contact, o.Reference, o.Metadata = one.Contact, one.Reference, one.Metadata
	o.CreatedAt, o.ExpiresAt = b.ledger.Now, b.ledger.Now.Add(cmp.Or(one.Hold, b.hold))
	if one.result.Order = o; o.Total == 0 && (one.Storefront || one.PlacedBy != "") {
		if err := one.payAtOnce(); err != nil {
			return err
		}
	}
	for _, line := range o.Lines { // here the units leave the stock
		b.ledger.Account(line.SKU).MoveForOrder(stock.Movement{Kind: stock.Sale, Ref: o.ID, Actor: o.PlacedBy}, line.Quantity)
	}
	b.tallies.move(b.ledger, nil, &one.result.Order)
	b.holders.add(one.id, one.HoldCaps)
	return nil
}

func (b *placeBatch) quote(r *Request, ratesFor RatesFor) (o Order, err error) {
	var rates *pricing.Rates
	if r.WithRates {
		rates, err = ratesFor(r.Address.Country)
	}
	if err == nil {
		o, err = Quote(r.Lines, b.ledger.Terms, r.Charges, rates)
	}
	if err == nil && r.ExpectedTotal != nil && *r.ExpectedTotal != o.Total {
		err = &fault.Error{
			Code: fault.TotalChanged, Field: "expected_total", Total: new(o.Total),
			Detail: fmt.Sprintf("the total is %d, not the expected %d; have the buyer confirm it, and order again", o.Total, *r.ExpectedTotal),
		}
	}
	return o, err
}

func (r *Request) checkPreorders(sold []Line) error {
	for _, line := range sold {
		if r.Storefront && line.Preorder && !slices.Contains(r.Preorders, line.SKU) {
			return fault.New(fault.Stale, "%q has become a pre-order; have the buyer confirm it, and order again", line.SKU).Worded("checkout.now_preorder")
		}
	}
	return nil
}
