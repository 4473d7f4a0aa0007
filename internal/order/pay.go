package order

import (
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

const needsRefundAdvice = "; the payment is recorded: return it, then call refund"

// pay takes in a payment. It leaves a trace, even if it is refused.
func (b *statusBatch) pay(o *orderState, c Change) error {
	if c.Amount != nil && *c.Amount != o.Total {
		return b.payWrongly(o, c)
	}
	if slices.ContainsFunc(o.history, Event.isPayment) {
		return b.payAgain(o, c)
	}
	if !o.Allows(Pay) {
		b.flagRefund(o, c)
		return o.errInvalid(Pay)
	}
	if transitions[o.Status][Pay].effect == stock.Sale {
		// The order has its prices, and was on sale when it was placed.
		if _, refusal := checkSale(b.ledger, o.Lines, Buyer{tallies: b.buyers.talliesOf(o.Customer)}, OverLimit|NotEnoughStock); refusal != nil {
			b.flagRefund(o, c)
			refusal.NeedsRefund, refusal.Detail = true, "the hold has ended and the order can no longer be filled"+needsRefundAdvice
			return refusal
		}
	}
	b.advance(o, c)
	return nil
}

// payWrongly records a payment of the wrong amount, once however often it is reported.
func (b *statusBatch) payWrongly(o *orderState, c Change) error {
	event := c.event(EventWrongPayment)
	event.Amount = *c.Amount
	if !slices.ContainsFunc(o.history, func(e Event) bool {
		return e.Kind == event.Kind && e.Reference == event.Reference && e.Amount == event.Amount
	}) {
		o.WrongPayment = true
		b.record(o, event)
	}
	refusal := fault.New(fault.WrongAmount, "amount is %d, but the order's total is %d; the payment is recorded: return it, then call settle", *c.Amount, o.Total)
	refusal.Field = "amount"
	return refusal
}

func (b *statusBatch) flagRefund(o *orderState, c Change) {
	o.NeedsRefund = true
	b.record(o, c.event(EventNeedsRefund))
}

// payAgain tells a repeated confirmation from a second payment by its reference.
func (b *statusBatch) payAgain(o *orderState, c Change) error {
	named := slices.ContainsFunc(o.history, func(e Event) bool { return e.isPayment() && e.Reference != "" })
	known := slices.ContainsFunc(o.history, func(e Event) bool { return e.isPayment() && e.Reference == c.Reference })
	switch {
	case c.Reference == "" && o.Status == Refunded: // nothing shows that this is the payment that went back
		return o.errInvalid(Pay)
	case c.Reference == "" || known:
	case named || o.Status == Refunded: // after a refund, unknown money must be looked at
		o.DoublePayment = true
		b.record(o, c.event(EventDoublePayment))
	default: // marked paid by hand, and now the provider confirms it
		b.record(o, c.event(EventPaymentNamed))
	}
	if o.hasTaken(Pay) {
		return nil
	}
	return o.errInvalid(Pay)
}
