// Package event is the feed: every change of an order or of a product's quantities, in one sequence.
//
//	Record ──▶ event_pending ──Publish──▶ event ──▶ Feed.Read, Reader
//
// A transaction writes one pending row for all its events, and takes no lock for it.
// Positions are given afterwards, to rows that have committed, so no event can appear
// behind a cursor. A change locks its order or product before it writes its row, so
// the events of each come in order of version.
package event

import (
	"strings"
	"time"
)

// A Type is what happened: "order." and the kind of an order's history entry, or one of those below.
type Type string

// The types of a product's events. An alert follows the StockChanged of the same version.
const (
	StockChanged Type = "product.stock_changed"
	LowStock     Type = "product.low_stock"
	OutOfStock   Type = "product.out_of_stock"
	BackInStock  Type = "product.back_in_stock"
)

// Types lists every type.
var Types = []Type{
	"order.placed", "order.paid", "order.shipped", "order.refunded", "order.cancelled", "order.expired",
	"order.needs_refund", "order.double_payment", "order.wrong_payment", "order.payment_named", "order.payment_settled",
	"order.edited", "order.erased", "order.partly_shipped", "order.partly_refunded", "order.withdrawal_requested", "order.withdrawal_closed", "order.refund_failed",
	StockChanged, LowStock, OutOfStock, BackInStock,
}

const orderPrefix = "order."

// OfOrder gives the type for a kind of entry in an order's history.
func OfOrder[Kind ~string](kind Kind) Type { return orderPrefix + Type(kind) }

// IsOrder reports whether the subject of such an event is an order, and not a product.
func (t Type) IsOrder() bool { return strings.HasPrefix(string(t), orderPrefix) }

// An Event is one change. That of an order holds nothing about the buyer: readers rebuild the order from its version.
type Event struct {
	ID       string // the same at every reading, and never reused, not even after a backup is restored
	Position int64  // from 1, with no gaps
	Type     Type
	Subject  string // an order's id, or a SKU
	Version  int64  // of the subject, after the change
	Lines    int    // of an order, rounded down to a multiple of 16; it bounds a page's memory
	Stock    *Stock // of a product
}

// Stock is a product's quantities after a change. Its JSON is the stored form.
type Stock struct {
	At        time.Time  `json:"-"`
	Stock     int64      `json:"s,omitzero"`
	Short     int64      `json:"d,omitzero"`
	OnHand    int64      `json:"h,omitzero"`
	Committed int64      `json:"c,omitzero"`
	Incoming  int64      `json:"i,omitzero"`
	Untracked bool       `json:"u,omitzero"`
	Locations []Location `json:"l,omitempty"` // all of them, if any changed
}

// A Location is what one place has of a product.
type Location struct {
	Code   string `json:"c"`
	OnHand int64  `json:"h"`
}

// linesPerWeight lines of an order take about as much memory as the rest of an event.
const linesPerWeight = 16

func (e *Event) weight() int {
	if e.Stock != nil {
		return 1 + len(e.Stock.Locations)/linesPerWeight
	}
	return 1 + e.Lines/linesPerWeight
}
