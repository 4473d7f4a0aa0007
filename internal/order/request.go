package order

import (
	"cmp"
	"fmt"
	"net/mail"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
)

// Limits on a request. Lengths are in bytes.
const (
	MaxLines    = 2000
	MaxQuantity = 1_000_000
	MaxHold     = settings.MaxHold
	MaxText     = 255
	MaxEmail    = 254
	MaxAddress  = 1000
)

// A Request asks for an order. It is granted whole or not at all.
type Request struct {
	Key      string // the same customer and key make one order
	Customer string
	Lines    []Line // without prices; lines that repeat a SKU are added up
	Contact
	Reference string
	Hold      time.Duration // 0 is the shop's default
	// ExpectedTotal is the total that the buyer agreed to. Any other is refused as TotalChanged.
	ExpectedTotal *int64

	Storefront bool // hidden products count as unknown, and an order that totals 0 is paid at once
	Guest      bool // the customer's name costs nothing to change, so limited products are refused as Unauthorized
	HoldCaps   []HoldCap
}

// A HoldCap refuses an order while Max orders that named the same holder are pending.
// The refusal is LimitExceeded, with Field "holds".
type HoldCap struct {
	Holder string // at most MaxText bytes
	Max    int
}

// Placed is a granted request.
type Placed struct {
	Order
	Replayed bool // the key had made this order already
}

// normalize checks r and puts it in its one spelling. It leaves the caller's slices alone.
func (r *Request) normalize() (err error) {
	err = cmp.Or(
		fault.CheckID("Idempotency-Key", r.Key, stock.MaxKey),
		fault.CheckID("customer", r.Customer, MaxText),
		checkLines(r.Lines),
		checkEmail(r.Email),
		fault.CheckLine("ship_to.name", r.ShipName, MaxText),
		fault.CheckText("ship_to.address", r.ShipAddress, MaxAddress),
		fault.CheckLine("reference", r.Reference, MaxText),
	)
	if err == nil && (r.Hold < 0 || r.Hold > MaxHold) {
		err = fault.Invalid("hold_seconds", "must be from 1 to %d", MaxHold/time.Second)
	}
	if err == nil && r.ExpectedTotal != nil {
		err = fault.CheckRange("expected_total", *r.ExpectedTotal, 0, stock.MaxMoney)
	}
	if err == nil && r.Phone != "" {
		r.Phone, err = phone.Normalize(r.Phone)
	}
	if err == nil {
		r.Lines, err = mergeLines(r.Lines)
	}
	return err
}

func checkLines(lines []Line) error {
	if len(lines) == 0 || len(lines) > MaxLines {
		return fault.Invalid("lines", "must hold from 1 to %d lines, not %d", MaxLines, len(lines))
	}
	for i, line := range lines {
		if err := cmp.Or(stock.CheckSKU("sku", line.SKU), fault.CheckRange("quantity", line.Quantity, 1, MaxQuantity)); err != nil {
			return fault.Within(fmt.Sprintf("lines[%d]", i), err)
		}
	}
	return nil
}

func checkEmail(email string) error {
	if err := fault.CheckLine("email", email, MaxEmail); err != nil || email == "" {
		return err
	}
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
		return fault.Invalid("email", "must be an address such as name@example.com").Worded("check.email")
	}
	return nil
}

// mergeLines adds up the lines of each SKU, at the place of its first.
func mergeLines(lines []Line) ([]Line, error) {
	merged := make([]Line, 0, len(lines))
	places := map[string]int{}
	for i, line := range lines {
		place, seen := places[line.SKU]
		if !seen {
			place, places[line.SKU] = len(merged), len(merged)
			merged = append(merged, Line{SKU: line.SKU})
		}
		if merged[place].Quantity += line.Quantity; merged[place].Quantity > MaxQuantity {
			return nil, fault.Invalid(fmt.Sprintf("lines[%d].quantity", i), "takes the units of %q past %d", line.SKU, MaxQuantity)
		}
	}
	return merged, nil
}
