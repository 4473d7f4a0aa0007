package order

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/stock"
)

const needsRefundAdvice = "; the payment is recorded: return it, then call refund"

// MaxExtraPayments bounds the second and wrong payments in an order's history, which is read whole.
const MaxExtraPayments = 100

// pay takes in a payment. Up to MaxExtraPayments, it leaves a trace even if it is refused.
func (b *statusBatch) pay(o *Order, c *Change) error {
	switch {
	case c.Amount != nil && *c.Amount != o.Total:
		return b.payWrongly(o, c)
	case c.Reference != "" && o.hasWrongPayment(c.Reference, o.Total):
		// An edit has made the total what this payment was. It is recorded once, and may be on its way back.
		return fault.New(fault.WrongAmount, "this payment came when the order had another total; return it, then call settle")
	case slices.ContainsFunc(o.Events, Event.isFullPayment):
		return b.payAgain(o, c)
	case !o.Allows(Pay):
		if err := b.record(o, c.event(EventNeedsRefund)); err != nil {
			return err
		}
		return o.errInvalid(Pay)
	case o.Status == Expired:
		return b.revive(o, c)
	default:
		return b.record(o, c.event(EventKind(Paid)))
	}
}

// revive takes an expired order's units again. It has its prices, and was on sale when it was placed.
func (b *statusBatch) revive(o *Order, c *Change) error {
	refusal := checkSale(b.ledger, o.Lines, Buyer{has: b.tallies.unitsOf(o.Customer)}, obstaclesFor(o.PlacedBy != "")&(OverLimit|NotEnoughStock))
	if refusal != nil {
		refusal.NeedsRefund, refusal.Detail = true, "the hold has ended and the order can no longer be filled"+needsRefundAdvice
		return cmp.Or[error](b.record(o, c.event(EventNeedsRefund)), refusal)
	}
	e := c.event(EventKind(Paid))
	if err := b.markPreorders(o, &e); err != nil {
		return err
	}
	b.move(o, o.units(Line.Unshipped), stock.Movement{Kind: stock.Sale, Reason: string(Paid), Actor: c.Actor})
	return b.record(o, e)
}

// markPreorders marks the lines as a sale now would: other units are on hand than when they were first sold.
func (b *statusBatch) markPreorders(o *Order, e *Event) error {
	lines := list.Map(o.Lines, func(line Line) Line {
		terms, _ := b.ledger.Terms(line.SKU)
		now := soldAt(line, terms)
		line.Preorder, line.ExpectedOn = now.Preorder, now.ExpectedOn
		return line
	})
	if slices.EqualFunc(o.Lines, lines, func(a, b Line) bool { return a.Preorder == b.Preorder && a.ExpectedOn.Equal(b.ExpectedOn) }) {
		return nil
	}
	content, err := o.content()
	if err != nil {
		return err
	}
	previous, err := json.Marshal(&storedPrevious{LineItems: content.LineItems})
	o.Lines, e.previous, e.changesLines = lines, string(previous), true
	return err
}

// payWrongly records a payment of the wrong amount, once however often it is reported.
func (b *statusBatch) payWrongly(o *Order, c *Change) error {
	refusal := fault.New(fault.WrongAmount, "amount is %d, but the order's total is %d; the payment is recorded: return it, then call settle", *c.Amount, o.Total)
	refusal.Field = "amount"
	if o.hasWrongPayment(c.Reference, *c.Amount) {
		return refusal
	}
	e := c.event(EventWrongPayment)
	e.Amount = *c.Amount
	return cmp.Or[error](b.recordExtra(o, c, e), refusal)
}

func (b *statusBatch) recordExtra(o *Order, c *Change, e Event) error {
	extra := slices.DeleteFunc(slices.Clone(o.Payments), func(p Payment) bool { return !p.Extra })
	if len(extra) >= MaxExtraPayments && !c.ByProvider {
		return fault.New(fault.LimitExceeded, "an order records at most %d second or wrong payments; this one is not recorded: return it", MaxExtraPayments)
	}
	return b.record(o, e)
}

func (o *Order) hasWrongPayment(reference string, amount int64) bool {
	return slices.ContainsFunc(o.Events, func(e Event) bool {
		return e.Kind == EventWrongPayment && e.Reference == reference && e.Amount == amount
	})
}

// payAgain tells a repeated confirmation from a second payment by its reference.
func (b *statusBatch) payAgain(o *Order, c *Change) (err error) {
	named := slices.ContainsFunc(o.Events, func(e Event) bool { return e.isFullPayment() && e.Reference != "" })
	known := slices.ContainsFunc(o.Events, func(e Event) bool { return e.isFullPayment() && e.Reference == c.Reference })
	switch {
	case c.Reference == "" && o.Status == Refunded: // nothing shows that this is the payment that went back
		return o.errInvalid(Pay)
	case c.Reference == "" || known:
	case named || o.Status == Refunded: // after a refund, unknown money must be looked at
		err = b.recordExtra(o, c, c.event(EventDoublePayment))
	default: // marked paid by hand, and now the provider confirms it
		err = b.record(o, c.event(EventPaymentNamed))
	}
	if err != nil || o.hasTaken(Pay) {
		return err
	}
	return o.errInvalid(Pay)
}

func (e Event) isFullPayment() bool {
	return slices.Contains([]EventKind{EventKind(Paid), EventNeedsRefund, EventDoublePayment, EventPaymentNamed}, e.Kind)
}
