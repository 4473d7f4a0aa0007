package order

import (
	"slices"

	"github.com/shop/shop/internal/fault"
)

const needsRefundAdvice = "; the payment is recorded: return it, then call refund"

// pay takes in a payment. One of the right amount leaves a trace, even if it is refused.
func (b *statusBatch) pay(o *orderState, c Change) error {
	if c.Amount != nil && *c.Amount != o.Total {
		refusal := fault.New(fault.WrongAmount, "amount is %d, but the order's total is %d", *c.Amount, o.Total)
		refusal.Field = "amount"
		return refusal
	}
	if slices.ContainsFunc(o.history, Event.isPayment) {
		return b.payAgain(o, c)
	}
	if !o.Allows(Pay) {
		b.flagRefund(o, c)
		return o.errInvalid(Pay)
	}
	if transitions[o.Status][Pay].effect == take {
		// The order has its prices, and was on sale when it was placed.
		if _, refusal := checkSale(b.ledger, o.Lines, Buyer{customer: o.Customer, bought: b.buyers.bought}, OverLimit|NotEnoughStock); refusal != nil {
			b.flagRefund(o, c)
			refusal.NeedsRefund, refusal.Detail = true, "the hold has ended and the order can no longer be filled"+needsRefundAdvice
			return refusal
		}
		b.buyers.add(b.ledger, &o.Order, nil)
	}
	b.advance(o, c)
	return nil
}

func (b *statusBatch) flagRefund(o *orderState, c Change) {
	o.NeedsRefund = true
	b.record(o, EventNeedsRefund, c)
}

// payAgain tells a repeated confirmation from a second payment by its reference.
func (b *statusBatch) payAgain(o *orderState, c Change) error {
	named := slices.ContainsFunc(o.history, func(e Event) bool { return e.isPayment() && e.Reference != "" })
	known := slices.ContainsFunc(o.history, func(e Event) bool { return e.isPayment() && e.Reference == c.Reference })
	switch {
	case c.Reference == "" || known:
	case named || o.Status == Refunded: // after a refund, unknown money must be looked at
		o.DoublePayment = true
		b.record(o, EventDoublePayment, c)
	default: // marked paid by hand, and now the provider confirms it
		b.record(o, EventPaymentNamed, c)
	}
	if o.hasTaken(Pay) {
		return nil
	}
	return o.errInvalid(Pay)
}
