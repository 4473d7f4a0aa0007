package order

import (
	"slices"
	"time"

	"github.com/shop/shop/internal/stock"
)

// An EventKind is what happened to an order: one of those below, or the status that it moved to.
type EventKind string

// The events that are not a change of status.
const (
	EventPlaced         EventKind = "placed"
	EventEdited         EventKind = "edited"
	EventPartlyShipped  EventKind = "partly_shipped"  // a shipment left the status as it was
	EventPartlyRefunded EventKind = "partly_refunded" // a refund, or a cancelling or return of units, left the status as it was
	EventNeedsRefund    EventKind = "needs_refund"    // a payment came when the order could not be filled
	EventDoublePayment  EventKind = "double_payment"  // a payment came under a second reference
	EventWrongPayment   EventKind = "wrong_payment"   // a payment came whose amount is not the total
	EventPaymentNamed   EventKind = "payment_named"   // a payment that had no reference got one
	EventPaymentSettled EventKind = "payment_settled" // the extra or wrong payments were returned
	EventRefundFailed   EventKind = "refund_failed"   // the provider could not return a refund's money, which still counts as refunded

	EventErased EventKind = "erased" // the buyer was taken out of the order, and out of all its earlier versions

	EventWithdrawalRequested EventKind = "withdrawal_requested" // the buyer withdrew, which by itself moves no stock and no money
	EventWithdrawalClosed    EventKind = "withdrawal_closed"    // the merchant dealt with that otherwise than by a whole refund
)

// An Event is one entry in an order's history. The order's id and Version identify it.
type Event struct {
	Kind      EventKind
	Version   int64
	Reference string // the provider's, of a payment or of a refund that was made there
	Actor     string
	At        time.Time

	Amount   int64         // of a wrong payment, or of a refund that failed
	Shipment *Shipment     // whatever the Kind
	Refund   *RefundRecord // the same
	Edited   []string      // the API's names of the fields that an edit changed

	key         string
	fingerprint int64
	// implied marks a shipment or a refund of the whole order that was stored without details.
	implied bool
	// previous is what the event overwrote, as stored. It is set only until the event is written, and for an erasure.
	previous string
	// changesLines marks a late payment that changed which lines are pre-orders. It is set only until the event is written.
	changesLines bool
}

// A Payment is money that the shop was told of.
type Payment struct {
	Version   int64 // of the event that recorded it
	At        time.Time
	Amount    int64
	Reference string
	Extra     bool // it is a second one or of a wrong amount, and so does not pay for the order
}

// A Shipment is units that left together.
type Shipment struct {
	Version int64
	At      time.Time
	Lines   []Units

	Location, Carrier, Tracking string
}

// A RefundRecord is units that were cancelled or came back, and money that was returned. Each may be none.
type RefundRecord struct {
	Version   int64
	At        time.Time
	Cancelled []Units
	Returned  []Return
	Amount    int64
	Tax       int64 // within Amount
	Reason    string
	Reference string // the provider's, if the refund was made there
	Extra     bool   // it returned the extra payments
}

// A Return is shipped units that came back.
type Return struct {
	Units
	Restock  bool
	Location string // where they were restocked
}

// Restocked reports whether the event put shipped goods back on sale.
func (e Event) Restocked() bool {
	return e.Refund != nil && slices.ContainsFunc(e.Refund.Returned, func(r Return) bool { return r.Restock })
}

// History lists all that has happened to the order, oldest first. Placing has no row of its own.
func (o *Order) History() []Event { return append([]Event{o.placedEvent()}, o.Events...) }

func (o *Order) placedEvent() Event {
	return Event{Kind: EventPlaced, Version: 1, Actor: o.PlacedBy, At: o.CreatedAt}
}

// Refundable is how much of the order's total has not been returned.
func (o *Order) Refundable() int64 {
	amount, _ := o.unrefunded()
	return amount
}

func (o *Order) unrefunded() (amount, tax int64) {
	amount, tax = o.Total, o.Tax
	for _, r := range o.Refunds {
		if !r.Extra {
			amount, tax = amount-r.Amount, tax-r.Tax
		}
	}
	return amount, tax
}

// Unsettled is how much of the extra payments has not been returned.
func (o *Order) Unsettled() (amount int64) {
	for _, p := range o.Payments {
		if p.Extra {
			amount += p.Amount
		}
	}
	for _, r := range o.Refunds {
		if r.Extra {
			amount -= r.Amount
		}
	}
	return amount
}

// apply takes the order past one event. Deciding a step and reading an order both go through it.
func (o *Order) apply(e Event) {
	o.applyPayment(e)
	switch {
	case e.Kind == EventPaymentSettled:
		e.Refund = &RefundRecord{Amount: o.Unsettled(), Extra: true}
		o.DoublePayment, o.WrongPayment = false, false
	case e.Kind == EventErased:
		o.Erased = true
	case e.Kind == EventWithdrawalRequested:
		o.WithdrawnAt = e.At
	case e.Kind == EventWithdrawalClosed:
		o.withdrawalClosed = true
	case e.Shipment != nil || e.Refund != nil:
	case e.Kind == EventKind(Shipped):
		e.Shipment, e.implied = &Shipment{Lines: o.units(Line.Unshipped), Location: stock.MainLocation}, true
	case e.Kind == EventKind(Refunded):
		e.Refund, e.implied = o.wholeRefund(false, ""), true
	}
	if e.Shipment != nil {
		e.Shipment = o.applyShipment(*e.Shipment, e)
	}
	if e.Refund != nil {
		e.Refund = o.applyRefund(*e.Refund, e)
	}
	if slices.Contains(Statuses, Status(e.Kind)) {
		o.Status, o.ExpiresAt, o.NeedsRefund = Status(e.Kind), time.Time{}, false
	}
	o.Version, o.Events = e.Version, appended(o.Events, e)
}

func (o *Order) applyPayment(e Event) {
	p := Payment{Version: e.Version, At: e.At, Amount: o.Total, Reference: e.Reference}
	switch e.Kind {
	case EventKind(Paid):
	case EventNeedsRefund:
		o.NeedsRefund = true
	case EventDoublePayment:
		p.Extra, o.DoublePayment = true, true
	case EventWrongPayment:
		p.Extra, p.Amount, o.WrongPayment = true, e.Amount, true
	case EventPaymentNamed:
		if i := slices.IndexFunc(o.Payments, func(p Payment) bool { return !p.Extra }); i >= 0 {
			o.Payments = slices.Clone(o.Payments)
			o.Payments[i].Reference = e.Reference
		}
		return
	default:
		return
	}
	o.Paid, o.Payments = o.Paid+p.Amount, appended(o.Payments, p)
}

func (o *Order) applyShipment(s Shipment, e Event) *Shipment {
	s.Version, s.At = e.Version, e.At
	o.Lines = slices.Clone(o.Lines)
	lines := linesBySKU(o.Lines)
	for _, u := range s.Lines {
		lines[u.SKU].Shipped += u.Quantity
	}
	o.Shipments = appended(o.Shipments, s)
	return &s
}

func (o *Order) applyRefund(r RefundRecord, e Event) *RefundRecord {
	r.Version, r.At, r.Reference = e.Version, e.At, e.Reference
	o.Lines = slices.Clone(o.Lines)
	lines := linesBySKU(o.Lines)
	for _, u := range r.Cancelled {
		lines[u.SKU].Cancelled += u.Quantity
	}
	for _, u := range r.Returned {
		lines[u.SKU].Returned += u.Quantity
	}
	o.Refunded, o.Refunds = o.Refunded+r.Amount, appended(o.Refunds, r)
	return &r
}

// appended never writes to the array of items, which an earlier copy of the order may share.
func appended[T any](items []T, item T) []T { return append(slices.Clip(items), item) }
