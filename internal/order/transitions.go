package order

import (
	"maps"
	"slices"

	"github.com/shop/shop/internal/fault"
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
	// Ship and Refund act on all that is left.
	Ship   Step = "ship"
	Refund Step = "refund"
	// AddShipment and AddRefund act on a part, once for each key.
	AddShipment Step = "shipment"
	AddRefund   Step = "partial_refund"
	// Settle says that the payments that were extra or of a wrong amount have been returned.
	Settle Step = "settle"
	// FailRefund records, once for each key, that the provider could not return an amount.
	FailRefund Step = "fail_refund"
	Edit       Step = "edit"
	expire     Step = "expire"
	// Erase takes the buyer out of one order. Package erasure does that for all of theirs, and for the other tables.
	Erase Step = "erase"
	// Withdraw records that the buyer no longer wants a paid order, and CloseWithdrawal that the merchant has dealt with it.
	Withdraw        Step = "withdraw"
	CloseWithdrawal Step = "close_withdrawal"
)

// A rule says when a step is allowed, and how it is taken.
type rule struct {
	from []Status
	// unfilled are the statuses that allow it only with NeedsRefund.
	unfilled []Status
	// repeats is the status that the step leads to. An order that has had it takes a repeat without a change.
	repeats Status
	verb    string
}

// rules has every step. Pay is also taken in when it is not allowed, as money to return.
var rules = map[Step]rule{
	Pay:         {from: []Status{Pending, Expired}, repeats: Paid, verb: "pay"},
	Cancel:      {from: []Status{Pending}, repeats: Cancelled, verb: "cancel"},
	expire:      {from: []Status{Pending}, repeats: Expired, verb: "expire"},
	Ship:        {from: []Status{Paid}, repeats: Shipped, verb: "ship"},
	AddShipment: {from: []Status{Paid}, verb: "ship"},
	Refund:      {from: []Status{Paid, Shipped}, unfilled: []Status{Expired, Cancelled}, repeats: Refunded, verb: "refund"},
	AddRefund:   {from: []Status{Paid, Shipped, Refunded}, unfilled: []Status{Expired, Cancelled}, verb: "refund"},
	Settle:      {from: Statuses, verb: "settle"},
	FailRefund:  {from: Statuses, verb: "record a failed refund of"},
	Edit:        {from: Statuses, verb: "edit"},

	Erase:           {from: Statuses, verb: "erase"},
	Withdraw:        {from: []Status{Paid, Shipped}, verb: "withdraw from"},
	CloseWithdrawal: {from: []Status{Paid, Shipped}, verb: "close the withdrawal of"},
}

// Steps lists the steps that a caller can ask for.
func Steps() []Step {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(step Step) bool { return step == expire })
}

// Allows reports whether step could change the order, stock permitting.
func (o *Order) Allows(step Step) bool {
	switch r := rules[step]; {
	case step == Erase:
		return !o.Erased
	case o.Erased && (step == Edit || step == Pay): // a late payment must not revive an order that has no address
		return false
	case step == Settle:
		return o.DoublePayment || o.WrongPayment
	case step == Withdraw:
		return slices.Contains(r.from, o.Status) && o.WithdrawnAt.IsZero()
	case step == CloseWithdrawal:
		return o.WithdrawalOpen()
	case o.NeedsRefund && step != Edit: // a payment that must go back never revives an order
		return slices.Contains(r.unfilled, o.Status)
	case step == Ship || step == AddShipment:
		return slices.Contains(r.from, o.Status) && o.Waiting() != nil
	default:
		return slices.Contains(r.from, o.Status)
	}
}

// hasTaken reports whether the order has had the status that step leads to.
// The last shipment leads to Refunded if all the money went back before it.
func (o *Order) hasTaken(step Step) bool {
	return slices.ContainsFunc(o.Events, func(e Event) bool {
		return e.Kind == EventKind(rules[step].repeats) || step == Ship && e.Kind == EventKind(Refunded) && e.Shipment != nil
	})
}

func (o *Order) errInvalid(step Step) *fault.Error {
	refusal := fault.New(fault.InvalidTransition, "cannot %s an order that is %s", rules[step].verb, o.Status)
	if o.Erased && (step == Edit || step == Pay) {
		refusal.Detail = "cannot " + rules[step].verb + " an order whose buyer was erased"
	}
	if o.NeedsRefund {
		refusal.NeedsRefund = true
		refusal.Detail += needsRefundAdvice
	} else if o.Status == Paid && slices.Contains(rules[step].from, Paid) {
		refusal.Detail = "no unit of this order waits to be shipped"
	}
	return refusal
}

// dueStatus is the status that an order's shipments and refunds give it, once it has been paid.
func (o *Order) dueStatus() Status {
	kept := slices.ContainsFunc(o.Lines, func(l Line) bool { return l.Returnable() > 0 })
	switch {
	case o.Waiting() != nil:
		return Paid
	case o.Refundable() == 0 && (o.Total > 0 || !kept): // a free order has no money to return, so its units decide
		return Refunded
	case slices.ContainsFunc(o.Lines, func(l Line) bool { return l.Shipped > 0 }):
		return Shipped
	default:
		return o.Status
	}
}
