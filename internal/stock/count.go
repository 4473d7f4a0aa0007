package stock

import (
	"cmp"
	"context"

	"github.com/shop/shop/internal/fault"
)

// A CountRequest says how many units of a product are on the shelf, committed ones included.
type CountRequest struct {
	SKU      string
	OnHand   int64
	Expected int64 // what was on hand when the counting began
	Reason   string
	Actor    string
}

// CountShelf sets what is on hand. A sale leaves that number alone, so a count
// never undoes one. A shipment or a delivery changes it, and makes the count stale.
func (inv *Inventory) CountShelf(ctx context.Context, r CountRequest) (Product, error) {
	if err := cmp.Or(fault.CheckRange("on_hand", r.OnHand, 0, MaxStock), fault.CheckLine("reason", r.Reason, MaxName)); err != nil {
		return Product{}, err
	}
	saved, err := inv.Save(ctx, []string{r.SKU}, Cause{Count, r.Reason, r.Actor}, func(_ int, p *Product, exists bool) error {
		switch {
		case !exists:
			return errNotFound(r.SKU)
		case p.OnHand() != r.Expected && p.OnHand() != r.OnHand:
			return fault.New(fault.Stale, "on hand went from %d to %d while you counted; check the shelf, and enter the count again", r.Expected, p.OnHand())
		case r.OnHand < p.Committed:
			return fault.Invalid("on_hand", "must be at least %d, which orders hold: count those units too, or cancel or refund the orders first", p.Committed)
		}
		p.Stock = r.OnHand - p.Committed
		return nil
	})
	return saved[r.SKU], err
}
