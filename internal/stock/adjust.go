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

// MaxKey is the length of an idempotency key, in bytes.
const MaxKey = 255

// An AdjustRequest adds to a product's stock or takes from it, once for each Key.
type AdjustRequest struct {
	SKU    string
	Key    string
	Delta  int64
	Reason string
	Actor  string
}

// Adjusted is the result of an adjustment, as it was when first made.
type Adjusted struct {
	StockAfter int64
	At         time.Time
	Replayed   bool
}

func (r AdjustRequest) check() error {
	if r.Delta == 0 {
		return fault.Invalid("delta", "is required, and must not be 0")
	}
	if CheckSKU("sku", r.SKU) != nil {
		return NotFound(r.SKU)
	}
	return cmp.Or(
		fault.CheckID("Idempotency-Key", r.Key, MaxKey),
		fault.CheckRange("delta", r.Delta, -MaxStock, MaxStock),
		fault.CheckName("reason", r.Reason, MaxReason),
	)
}

// Adjust changes a product's stock by a delta, so that it never undoes a sale.
func (inv *Inventory) Adjust(ctx context.Context, r AdjustRequest) (Adjusted, error) {
	if err := r.check(); err != nil {
		return Adjusted{}, err
	}
	var result Adjusted
	err := inv.edits.Transact(ctx, func(tx *store.Tx) (err error) {
		result, err = inv.adjust(ctx, tx, r)
		return err
	})
	return result, err
}

func (inv *Inventory) adjust(ctx context.Context, tx *store.Tx, r AdjustRequest) (Adjusted, error) {
	ledger, err := inv.Open(ctx, tx, []string{r.SKU}, true)
	if err != nil {
		return Adjusted{}, err
	}
	account := ledger.Account(r.SKU)
	if account == nil {
		return Adjusted{}, NotFound(r.SKU)
	}
	switch earlier, err := tx.AdjustmentGet(ctx, dbgen.AdjustmentGetParams{SKU: r.SKU, IdempotencyKey: r.Key}); {
	case errors.Is(err, sql.ErrNoRows):
	case err != nil:
		return Adjusted{}, err
	case earlier.Delta != r.Delta || earlier.Reason != r.Reason:
		return Adjusted{}, fault.New(fault.IdempotencyMismatch, "this key made a different adjustment; use a new key")
	default:
		return Adjusted{earlier.StockAfter, earlier.CreatedAt, true}, nil
	}

	if !account.Has(-r.Delta) {
		return Adjusted{}, OutOfStock([]fault.Shortage{{SKU: r.SKU, Requested: -r.Delta, Available: account.Stock}})
	}
	if r.Delta > 0 && account.Stock+r.Delta > MaxStock {
		return Adjusted{}, fault.Invalid("delta", "would take the stock past %d", int64(MaxStock))
	}
	account.Move(Movement{Kind: Adjustment, Delta: r.Delta, Reason: r.Reason, Actor: r.Actor})
	if err := ledger.Save(ctx, CompareAndSet); err != nil {
		return Adjusted{}, err
	}
	return Adjusted{StockAfter: account.Stock, At: ledger.Now}, tx.Buffered.AdjustmentInsert(ctx, dbgen.AdjustmentInsertParams{
		SKU: r.SKU, IdempotencyKey: r.Key, Delta: r.Delta, Reason: r.Reason, StockAfter: account.Stock, CreatedAt: ledger.Now,
	})
}

// OutOfStock refuses a request, listing all that it is short of.
func OutOfStock(short []fault.Shortage) *fault.Error {
	return &fault.Error{Code: fault.OutOfStock, Detail: "there is not enough stock; ask for no more than is available", Short: short}
}
