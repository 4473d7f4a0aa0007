package stock

import (
	"database/sql"
	"time"

	"github.com/shop/shop/internal/fault"
)

// Limits. A SKU's length is in bytes, and a reason's in characters.
const (
	MaxSKU    = 128
	MaxReason = 255
	MaxStock  = 1_000_000_000_000
)

// Quantities is a product's count at one version, over all locations.
type Quantities struct {
	// Stock is on hand plus incoming less committed, if that is positive, and Deficit is how far it is below zero.
	Stock, Deficit int64
	Committed      int64
	Incoming       int64 // may be sold before it arrives
	Version        int64
}

// OnHand is what is on the shelves.
func (q Quantities) OnHand() int64 { return q.Stock - q.Deficit + q.Committed - q.Incoming }

// Supply is what is on hand or incoming.
func (q Quantities) Supply() int64 { return q.OnHand() + q.Incoming }

// Short is the committed units that neither exist nor are coming. An untracked product is never short.
func (q Quantities) Short(untracked bool) int64 {
	if untracked {
		return 0
	}
	return q.Deficit
}

// CheckSKU refuses what cannot be a SKU.
func CheckSKU(field, sku string) error { return fault.CheckID(field, sku, MaxSKU) }

// NotFound refuses a SKU that no product has.
func NotFound(sku string) error {
	return fault.New(fault.NotFound, "no product has the SKU %.128q; SKUs are compared exactly", sku)
}

// Terms are all that decides whether a product can be bought at one moment.
type Terms struct {
	Group        string
	Price, Stock int64
	Limit        int64 // per customer, over the whole group; 0 is none
	Hidden       bool
	Revision     int64
	TaxClass     string
	Untracked    bool
	// Incoming is how much of Stock and of earlier sales has yet to arrive, and ExpectedOn when, or zero.
	Incoming   int64
	ExpectedOn time.Time
	SaleStart
}

// Available is how many units can be bought. An untracked product never runs out.
func (t Terms) Available() int64 {
	if t.Untracked {
		return MaxStock
	}
	return t.Stock
}

// Ready is how many units of a tracked product can be bought without waiting for a delivery.
func (t Terms) Ready() int64 { return max(t.Stock-t.Incoming, 0) }

// IsPreorder reports whether a buyer of so many units would wait for a delivery. Units on hand go to the earliest buyers.
func (t Terms) IsPreorder(units int64) bool {
	return !t.Untracked && t.Incoming > 0 && units > t.Ready()
}

// StillExpected gives the day on which a delivery is expected, or zero once that day is over in every time zone.
func StillExpected(day sql.NullTime, now time.Time) time.Time {
	if now.Sub(day.Time) >= 36*time.Hour {
		return time.Time{}
	}
	return day.Time
}

// A SaleStart is the start of a sale that lies ahead. It is zero once the product is on sale.
type SaleStart struct {
	OpensAt time.Time
	OpensIn time.Duration
}

// SaleStartAt compares a sale's start with now, which is by the database's clock.
func SaleStartAt(start sql.NullTime, now time.Time) SaleStart {
	if !start.Valid || !start.Time.After(now) {
		return SaleStart{}
	}
	return SaleStart{start.Time, start.Time.Sub(now)}
}

// Upcoming reports whether the sale has yet to start.
func (s SaleStart) Upcoming() bool { return s.OpensIn > 0 }
