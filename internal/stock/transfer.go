package stock

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A TransferRequest moves units from one location to another, once for each Key.
type TransferRequest struct {
	SKU      string
	Key      string
	Quantity int64
	From, To string
	Actor    string
}

// Transferred is the result of a transfer, as it was when first made.
type Transferred struct {
	At       time.Time
	Replayed bool
}

// Transfer moves units, which stay on sale meanwhile.
func (inv *Inventory) Transfer(ctx context.Context, r TransferRequest) (result Transferred, err error) {
	err = cmp.Or(
		fault.CheckID("Idempotency-Key", r.Key, MaxKey), CheckSKU("sku", r.SKU), fault.CheckRange("quantity", r.Quantity, 1, MaxStock),
		fault.CheckName("from", r.From, MaxLocationCode), inv.CheckLocation(ctx, "from", r.From),
		fault.CheckName("to", r.To, MaxLocationCode), inv.CheckLocation(ctx, "to", r.To),
	)
	if err == nil && r.From == r.To {
		err = fault.Invalid("to", "must be another location than from")
	}
	if err != nil {
		return Transferred{}, err
	}
	err = inv.edits.Transact(ctx, func(tx *store.Tx) (err error) {
		result, err = inv.transferIn(ctx, tx, r)
		return err
	})
	return result, err
}

func (inv *Inventory) transferIn(ctx context.Context, tx *store.Tx, r TransferRequest) (result Transferred, err error) {
	err = inv.changeOne(ctx, tx, r.SKU, func(a *Account, now time.Time) error {
		switch earlier, err := tx.TransferGet(ctx, dbgen.TransferGetParams{SKU: r.SKU, IdempotencyKey: r.Key}); {
		case errors.Is(err, sql.ErrNoRows):
		case err != nil:
			return err
		case earlier.Quantity != r.Quantity || earlier.FromLocation != r.From || earlier.ToLocation != r.To:
			return fault.New(fault.IdempotencyMismatch, "this key made a different transfer; use a new key")
		default:
			result = Transferred{earlier.CreatedAt, true}
			return nil
		}
		if has := a.OnHandAt(r.From); has < r.Quantity {
			return OutOfStockAt(r.From, []fault.Shortage{{SKU: r.SKU, Requested: r.Quantity, Available: has}})
		}
		a.Move(Movement{Kind: Transfer, Transferred: r.Quantity, Location: r.From, To: r.To, Actor: r.Actor})
		result = Transferred{At: now}
		return tx.Buffered.TransferInsert(ctx, dbgen.TransferInsertParams{
			SKU: r.SKU, IdempotencyKey: r.Key, Quantity: r.Quantity, FromLocation: r.From, ToLocation: r.To, CreatedAt: now,
		})
	})
	return result, err
}
