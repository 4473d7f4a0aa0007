package order

import (
	"errors"
	"slices"

	"github.com/shop/shop/internal/fault"
)

const needsRefundAdvice = "; the payment is recorded: return it, then call refund"

// pay takes in a payment. One of the right amount leaves a trace, even if it is refused.
func (d *docket) pay(f *file, c Change) error {
	if c.Amount != nil && *c.Amount != f.Total {
		refusal := fault.New(fault.WrongAmount, "amount is %d, but the order's total is %d", *c.Amount, f.Total)
		refusal.Field = "amount"
		return refusal
	}
	if slices.ContainsFunc(f.history, Event.isPayment) {
		return d.payAgain(f, c)
	}
	if !f.Allows(Pay) {
		d.flagRefund(f, c)
		return f.errInvalid(Pay)
	}
	if life[f.Status][Pay].effect == take {
		if refusal, ok := errors.AsType[*fault.Error](checkAvailable(d.ledger, &d.buyers, f.Customer, f.Lines)); ok {
			d.flagRefund(f, c)
			refusal.NeedsRefund, refusal.Detail = true, "the hold has ended and the order can no longer be filled"+needsRefundAdvice
			return refusal
		}
		d.buyers.add(d.ledger, &f.Order, nil)
	}
	d.advance(f, c)
	return nil
}

func (d *docket) flagRefund(f *file, c Change) {
	f.NeedsRefund = true
	d.record(f, EventNeedsRefund, c)
}

// payAgain tells a repeated confirmation from a second payment by its reference.
func (d *docket) payAgain(f *file, c Change) error {
	named := slices.ContainsFunc(f.history, func(e Event) bool { return e.isPayment() && e.Reference != "" })
	known := slices.ContainsFunc(f.history, func(e Event) bool { return e.isPayment() && e.Reference == c.Reference })
	switch {
	case c.Reference == "" || known:
	case named || f.Status == Refunded: // after a refund, unknown money must be looked at
		f.DoublePayment = true
		d.record(f, EventDoublePayment, c)
	default: // marked paid by hand, and now the provider confirms it
		d.record(f, EventPaymentNamed, c)
	}
	if f.hasTaken(Pay) {
		return nil
	}
	return f.errInvalid(Pay)
}
