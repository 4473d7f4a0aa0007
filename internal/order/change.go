package order

import (
	"cmp"
	"context"
	"fmt"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

// A Change asks for a step on an order.
type Change struct {
	ID      string
	Step    Step
	Actor   string // who asks, for the history
	Version int64  // if set, the version of the order that the caller saw; any other is refused as Stale
	Key     string // with AddShipment, AddRefund and FailRefund: the same key on the same order makes one

	// Reference is the provider's id for a payment, or for a refund that was made there.
	Reference string
	// ByProvider lifts MaxExtraPayments. The shop returns a provider's payment only if it is recorded, and an order can have few.
	ByProvider bool
	// Amount must be the order's total with Pay. With AddRefund it replaces the units' share.
	Amount *int64
	// Units are those to ship with AddShipment, where none means all that wait, and those to cancel with AddRefund.
	Units   []Units
	Returns []Return // with AddRefund
	Restock bool     // with Refund: shipped goods came back
	Reason  string   // of a refund

	Location          string // of a shipment, and of what Refund restocks; "" is main
	Carrier, Tracking string

	Edit *Edits
}

// Applied is an order after a step.
type Applied struct {
	Order
	Recorded EventKind // what the step added to the history; empty if it changed nothing
}

// normalize checks c, and leaves the caller's values alone.
func (c *Change) normalize(ctx context.Context, inventory *stock.Inventory) error {
	if !IsID(c.ID) {
		return errNotFound(c.ID)
	}
	if _, known := rules[c.Step]; !known || c.Step == expire || c.Step == Edit && c.Edit == nil || c.Step == FailRefund && c.Amount == nil {
		return fault.Invalid("step", "must be pay, cancel, ship, refund or settle")
	}
	var badKey, badAmount, badEdit error
	if c.Step == AddShipment || c.Step == AddRefund || c.Step == FailRefund {
		badKey = fault.CheckID("Idempotency-Key", c.Key, stock.MaxKey)
	}
	if c.Amount != nil {
		badAmount = fault.CheckRange("amount", *c.Amount, 0, pricing.MaxTotal)
	}
	if c.Step == Edit {
		c.Edit = new(*c.Edit)
		badEdit = c.Edit.normalize()
	}
	return cmp.Or(
		badKey, badAmount, badEdit, c.checkUnits(), c.checkLocations(ctx, inventory),
		fault.CheckBytes("reference", c.Reference, MaxText), fault.CheckLine("actor", c.Actor, MaxText), fault.CheckLine("reason", c.Reason, MaxText),
		fault.CheckLine("carrier", c.Carrier, MaxText), fault.CheckLine("tracking", c.Tracking, MaxText),
	)
}

// unitsField is the API's name for c.Units.
func (c *Change) unitsField() string {
	if c.Step == AddRefund {
		return "cancel"
	}
	return "lines"
}

func (c *Change) checkUnits() error {
	if c.Step == AddRefund && len(c.Units)+len(c.Returns) == 0 && (c.Amount == nil || *c.Amount == 0) {
		return fault.Invalid("amount", "must be above 0, unless units are cancelled or returned")
	}
	return cmp.Or(checkUnits(c.unitsField(), c.Units), checkUnits("return", returnedUnits(c.Returns)))
}

func checkUnits(field string, units []Units) error {
	if len(units) > MaxLines {
		return fault.Invalid(field, "must have at most %d items", MaxLines)
	}
	for i, u := range units {
		if err := cmp.Or(stock.CheckSKU("sku", u.SKU), fault.CheckRange("quantity", u.Quantity, 1, MaxQuantity)); err != nil {
			return fault.Within(fmt.Sprintf("%s[%d]", field, i), err)
		}
	}
	return nil
}

func (c *Change) checkLocations(ctx context.Context, inventory *stock.Inventory) error {
	checked := map[string]bool{c.Location: true}
	for i, r := range c.Returns {
		if !checked[r.Location] {
			if err := inventory.CheckLocation(ctx, fmt.Sprintf("return[%d].location", i), r.Location); err != nil {
				return err
			}
			checked[r.Location] = true
		}
	}
	return inventory.CheckLocation(ctx, "location", c.Location)
}

func returnedUnits(returns []Return) []Units {
	return list.Map(returns, func(r Return) Units { return r.Units })
}
