package stock

import (
	"cmp"
	"context"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A CountRequest says how many units of a product are on the shelf, committed ones included.
type CountRequest struct {
	SKU      string
	OnHand   int64
	Expected int64 // what was on hand when the counting began
	Reason   string
	Actor    string
}

// Count sets what is on hand. A sale leaves that number alone, so a count
// never undoes one. A shipment or a delivery changes it, and makes the count stale.
func (inv *Inventory) Count(ctx context.Context, r CountRequest) (counted Quantities, err error) {
	if err := cmp.Or(CheckSKU("sku", r.SKU), fault.CheckRange("on_hand", r.OnHand, 0, MaxStock), fault.CheckLine("reason", r.Reason, MaxReason)); err != nil {
		return Quantities{}, err
	}
	err = inv.edits.Transact(ctx, func(tx *store.Tx) error {
		ledger, err := inv.Open(ctx, tx, []string{r.SKU}, true)
		if err != nil {
			return err
		}
		switch a := ledger.Account(r.SKU); {
		case a == nil:
			return NotFound(r.SKU)
		case a.OnHand() == r.OnHand:
		case a.OnHand() != r.Expected:
			return fault.New(fault.Stale, "on hand went from %d to %d while you counted; check the shelf, and enter the count again", r.Expected, a.OnHand())
		case r.OnHand < a.Committed:
			return fault.Invalid("on_hand", "must be at least %d, which orders hold: count those units too, or cancel or refund the orders first", a.Committed)
		default:
			a.Move(Movement{Kind: Count, Delta: r.OnHand - a.OnHand(), Reason: r.Reason, Actor: r.Actor})
		}
		counted = ledger.Account(r.SKU).Quantities
		return ledger.Save(ctx, CompareAndSet)
	})
	return counted, err
}
