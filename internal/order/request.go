package order

import (
	"cmp"
	"fmt"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
)

// Limits on a request. Identifiers and metadata are measured in bytes, and other text in characters.
const (
	MaxLines    = 2000
	MaxQuantity = 1_000_000
	MaxHold     = settings.MaxHold
	MaxText     = 255
	MaxEmail    = fault.MaxEmail
	MaxAddress  = 1000
	// MaxMetadata bounds the keys and values of an order's metadata together.
	MaxMetadata     = 4096
	MaxMetadataKeys = 50
)

// A Request asks for an order. It is granted whole or not at all.
type Request struct {
	Key      string // the same customer and key make one order
	Customer string
	Lines    []Line // lines that repeat a SKU are added up
	Contact
	Reference string
	Metadata  map[string]string
	Charges   []pricing.Charge
	WithRates bool          // the shop adds shipping and tax for the address's country
	Hold      time.Duration // 0 is the shop's default
	// ExpectedTotal is the total that the buyer agreed to. Any other is refused as TotalChanged.
	ExpectedTotal *int64

	Storefront bool // hidden products count as unknown, and an order that totals 0 is paid at once
	Guest      bool // the customer's name costs nothing to change, so limited products are refused as Unauthorized
	HoldCaps   []HoldCap
	// Preorders are the SKUs that the storefront showed as pre-orders. Any other that has become one is refused as Stale.
	Preorders []string
	// PlacedBy names the merchant who makes the order by hand. Limits and starts do not hold
	// it back, and it is paid at once if it totals 0.
	PlacedBy string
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
		r.Contact.normalize(),
		pricing.CheckCharges(r.Charges),
		checkMetadata(r.Metadata),
		fault.CheckLine("actor", r.PlacedBy, MaxText),
		fault.CheckLine("reference", r.Reference, MaxText),
		checkHold(r.Hold),
	)
	if err == nil && r.ExpectedTotal != nil {
		err = fault.CheckRange("expected_total", *r.ExpectedTotal, 0, pricing.MaxTotal)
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
		if err := cmp.Or(stock.CheckSKU("sku", line.SKU), fault.CheckRange("quantity", line.Quantity, 1, MaxQuantity),
			fault.CheckRange("price", line.Price, 0, pricing.MaxTotal)); err != nil {
			return fault.Within(fmt.Sprintf("lines[%d]", i), err)
		}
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
			merged = append(merged, Line{SKU: line.SKU, Price: line.Price, OwnPrice: line.OwnPrice})
		}
		if first := merged[place]; line.OwnPrice != first.OwnPrice || line.OwnPrice && line.Price != first.Price {
			return nil, fault.Invalid(fmt.Sprintf("lines[%d].price", i), "differs from that of an earlier line of %q; an order has one price for each SKU", line.SKU)
		}
		if merged[place].Quantity += line.Quantity; merged[place].Quantity > MaxQuantity {
			return nil, fault.Invalid(fmt.Sprintf("lines[%d].quantity", i), "takes the units of %q past %d", line.SKU, MaxQuantity)
		}
	}
	return merged, nil
}

func checkMetadata(metadata map[string]string) error {
	size := 0
	for key, value := range metadata {
		if err := cmp.Or(fault.CheckID("metadata", key, MaxText), fault.CheckText("metadata", value, MaxMetadata)); err != nil {
			return fault.Invalid("metadata", "must have keys of 1 to %d bytes, and values that are plain text of at most %d", MaxText, MaxMetadata)
		}
		size += len(key) + len(value)
	}
	if size > MaxMetadata || len(metadata) > MaxMetadataKeys {
		return fault.Invalid("metadata", "must have at most %d keys, and %d bytes in all", MaxMetadataKeys, MaxMetadata)
	}
	return nil
}

func checkHold(hold time.Duration) error {
	if hold < 0 || hold > MaxHold {
		return fault.Invalid("hold_seconds", "must be from 1 to %d", MaxHold/time.Second)
	}
	return nil
}
