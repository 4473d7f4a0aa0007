package order

import (
	"time"

	"github.com/shop/shop/internal/stock"
)

// A Status is where an order stands.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Paid      Status = "paid"
	Shipped   Status = "shipped"
	Refunded  Status = "refunded"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
)

// Statuses lists every status.
var Statuses = []Status{Pending, Paid, Shipped, Refunded, Cancelled, Expired}

// A Step is something that is done to an order.
type Step string

// The steps.
const (
	Pay    Step = "pay"
	Cancel Step = "cancel"
	Ship   Step = "ship"
	Refund Step = "refund"
	// Settle says that the payments that were extra or of a wrong amount have been dealt with.
	Settle Step = "settle"
	expire Step = "expire"
)

// A transition is what a step does to an order in some status.
type transition struct {
	to     Status
	effect stock.MovementKind
	// ifRestock applies the effect only when the caller asks for it.
	ifRestock bool
	// ifNeedsRefund allows the step only after a payment that came too late.
	ifNeedsRefund bool
}

// transitions is every transition there is.
var transitions = map[Status]map[Step]transition{
	Pending: {
		Pay:    {to: Paid},
		Cancel: {to: Cancelled, effect: stock.Release},
		expire: {to: Expired, effect: stock.Release},
	},
	Paid: {
		Ship:   {to: Shipped, effect: stock.Shipment},
		Refund: {to: Refunded, effect: stock.Release},
	},
	Shipped: {
		Refund: {to: Refunded, effect: stock.Return, ifRestock: true},
	},
	Expired: {
		Pay:    {to: Paid, effect: stock.Sale},
		Refund: {to: Refunded, ifNeedsRefund: true},
	},
	Cancelled: {
		Refund: {to: Refunded, ifNeedsRefund: true},
	},
}

// Allows reports whether step would change the order, stock permitting.
func (o *Order) Allows(step Step) bool {
	if step == Settle {
		return o.DoublePayment || o.WrongPayment
	}
	t, ok := transitions[o.Status][step]
	return ok && t.ifNeedsRefund == o.NeedsRefund // a payment that must go back never revives an order
}

// An EventKind is what happened to an order: one of those below, or the status that it moved to.
type EventKind string

// The events that are not a change of status.
const (
	EventPlaced         EventKind = "placed"
	EventNeedsRefund    EventKind = "needs_refund"    // a payment came when the order could not be filled
	EventDoublePayment  EventKind = "double_payment"  // a payment came under a second reference
	EventWrongPayment   EventKind = "wrong_payment"   // a payment came whose amount is not the total
	EventPaymentNamed   EventKind = "payment_named"   // a payment that had no reference got one
	EventPaymentSettled EventKind = "payment_settled" // the extra or wrong payments were dealt with
)

// An Event is one entry in an order's history. The order's id and Version identify it.
type Event struct {
	Kind      EventKind
	Version   int64
	Reference string // of a payment
	Amount    int64  // of a wrong payment
	Restocked bool   // a refund put shipped goods back on sale
	Actor     string
	At        time.Time

	restockUnknown bool // it was stored before Restocked was
}

// placedEvent is not stored: the order's own row says all of it.
func (o *Order) placedEvent() Event { return Event{Kind: EventPlaced, Version: 1, At: o.CreatedAt} }

func (e Event) isPayment() bool {
	switch e.Kind {
	case EventKind(Paid), EventNeedsRefund, EventDoublePayment, EventPaymentNamed:
		return true
	default:
		return false
	}
}
