package order

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A placeBatch is one attempt at a batch of placements. A retry starts a new one.
type placeBatch struct {
	attempt
	tasks []*placeTask
	skus  []string // distinct and sorted
	hold  time.Duration

	ledger *stock.Ledger
	buyers buyers
	found  findings
}

// decide grants or refuses each placement in order of arrival, in memory.
//
// Keys are looked up after products and buyers are read. The other way round, a
// retry could miss its own order, and then be refused for the stock that it took.
func (b *placeBatch) decide(ctx context.Context, tx *store.Tx, s *Service, cachedProducts bool) error {
	for _, one := range b.tasks {
		one.buyerRows = b.buyers.want(b.ledger, one.Customer, one.Lines, one.HoldCaps, true)
	}
	if err := b.buyers.load(ctx, tx, s); err != nil {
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
		if one.err = b.grant(one); one.err != nil {
			refused = append(refused, one)
		} else {
			keys.add(one)
		}
	}
	switch b.found.refusal = len(refused) > 0; {
	case b.found.refusal && cachedProducts:
		return errRefusedFromCache
	case b.found.refusal && !b.lookUpKeys:
		return answerRetries(ctx, tx, refused)
	}
	return nil
}

func (b *placeBatch) grant(one *placeTask) error {
	buyer := Buyer{Storefront: one.Storefront, Guest: one.Guest, tallies: b.buyers.talliesOf(one.Customer)}
	total, refusal := checkSale(b.ledger, one.Lines, buyer, everyObstacle)
	if refusal != nil {
		return refusal
	}
	if one.ExpectedTotal != nil && *one.ExpectedTotal != total {
		return &fault.Error{
			Code: fault.TotalChanged, Field: "expected_total", Total: new(total),
			Detail: fmt.Sprintf("the total is %d, not the expected %d; have the buyer confirm it, and order again", total, *one.ExpectedTotal),
		}
	}
	if err := b.buyers.checkHolds(one.HoldCaps); err != nil {
		return err
	}
	for i := range one.Lines {
		terms, _ := b.ledger.Terms(one.Lines[i].SKU)
		one.Lines[i].Price = terms.Price
	}
	one.result.Order = Order{
		ID: one.id, Status: Pending, Customer: one.Customer, Lines: one.Lines, Total: total, Contact: one.Contact, Reference: one.Reference,
		CreatedAt: b.ledger.Now, ExpiresAt: b.ledger.Now.Add(cmp.Or(one.Hold, b.hold)), Version: 1,
	}
	if one.Storefront && total == 0 {
		one.payAtOnce()
	}
	moveLines(b.ledger, &one.result.Order, stock.Movement{Kind: stock.Sale})
	b.buyers.move(b.ledger, &one.result.Order, "")
	b.buyers.addHold(one.id, one.HoldCaps)
	return nil
}
