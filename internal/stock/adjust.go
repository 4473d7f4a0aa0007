package stock

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// MaxKey is the length of an idempotency key, in bytes.
const MaxKey = 255

// An AdjustRequest changes what a location has of a product, or what is incoming, once for each Key.
type AdjustRequest struct {
	SKU      string
	Key      string
	Location string
	Delta    int64  // to what is on hand
	Incoming int64  // to what is incoming
	Reason   string // required, unless Incoming is set
	Actor    string
	// SeenIncoming, unless nil, is what the caller took to be incoming. If that has changed, the adjustment is stale.
	SeenIncoming *int64
}

// Adjusted is the result of an adjustment, as it was when first made.
type Adjusted struct {
	StockAfter int64
	At         time.Time
	Replayed   bool
}

func (r AdjustRequest) check() error {
	if r.Delta == 0 && r.Incoming == 0 {
		return fault.Invalid("delta", "or incoming is required, and must not be 0")
	}
	if CheckSKU("sku", r.SKU) != nil {
		return NotFound(r.SKU)
	}
	checkReason := fault.CheckName
	if r.Incoming != 0 {
		checkReason = fault.CheckLine
	}
	return cmp.Or(
		fault.CheckID("Idempotency-Key", r.Key, MaxKey),
		fault.CheckRange("delta", r.Delta, -MaxStock, MaxStock),
		fault.CheckRange("incoming", r.Incoming, -MaxStock, MaxStock),
		checkReason("reason", r.Reason, MaxReason),
	)
}

// Adjust changes a product's quantities by deltas, so that it never undoes a sale. A write-off
// cannot take committed units. Less incoming can, and then makes the product short.
func (inv *Inventory) Adjust(ctx context.Context, r AdjustRequest) (result Adjusted, err error) {
	err = inv.edits.Transact(ctx, func(tx *store.Tx) (err error) {
		result, err = inv.AdjustIn(ctx, tx, r)
		return err
	})
	return result, err
}

// AdjustIn is Adjust within the caller's transaction.
func (inv *Inventory) AdjustIn(ctx context.Context, tx *store.Tx, r AdjustRequest) (result Adjusted, err error) {
	if err := cmp.Or(r.check(), checkLocation(ctx, tx.Queries, "location", r.Location)); err != nil {
		return Adjusted{}, err
	}
	r.Location = cmp.Or(r.Location, MainLocation)
	err = inv.changeOne(ctx, tx, r.SKU, func(a *Account, now time.Time) error {
		switch earlier, err := tx.AdjustmentGet(ctx, dbgen.AdjustmentGetParams{SKU: r.SKU, IdempotencyKey: r.Key}); {
		case errors.Is(err, sql.ErrNoRows):
		case err != nil:
			return err
		case earlier.Delta != r.Delta || earlier.Incoming != r.Incoming || earlier.Location != r.Location || earlier.Reason != r.Reason:
			return fault.New(fault.IdempotencyMismatch, "this key made a different adjustment; use a new key")
		default:
			result = Adjusted{earlier.StockAfter, earlier.CreatedAt, true}
			return nil
		}
		if err := a.checkAdjustment(r); err != nil {
			return err
		}
		a.Move(Movement{Kind: Adjustment, Delta: r.Delta + r.Incoming, Incoming: r.Incoming, Location: r.Location, Reason: r.Reason, Actor: r.Actor})
		result = Adjusted{StockAfter: a.Stock, At: now}
		return tx.Buffered.AdjustmentInsert(ctx, dbgen.AdjustmentInsertParams{
			SKU: r.SKU, IdempotencyKey: r.Key, Location: r.Location, Delta: r.Delta, Incoming: r.Incoming, Reason: r.Reason, StockAfter: a.Stock, CreatedAt: now,
		})
	})
	return result, err
}

func (a *Account) checkAdjustment(r AdjustRequest) error {
	removable := a.OnHandAt(r.Location)
	if !a.row.Untracked {
		removable = min(removable, a.Stock+max(r.Incoming, 0))
	}
	switch {
	case r.SeenIncoming != nil && *r.SeenIncoming != a.Incoming:
		return fault.New(fault.Stale, "the incoming units have changed from %d to %d meanwhile, so nothing was saved; check the numbers, and send them again", *r.SeenIncoming, a.Incoming)
	case -r.Delta > removable:
		return OutOfStock([]fault.Shortage{{SKU: r.SKU, Requested: -r.Delta, Available: removable}})
	case -r.Incoming > a.Incoming:
		return fault.Invalid("incoming", "cannot fall by %d, since only %d are incoming", -r.Incoming, a.Incoming)
	case r.Delta+r.Incoming > 0 && a.Stock+r.Delta+r.Incoming > MaxStock:
		return fault.Invalid("delta", "would take the stock past %d", int64(MaxStock))
	}
	return nil
}

// changeOne runs change with the product locked and its locations read, and saves the result.
func (inv *Inventory) changeOne(ctx context.Context, tx *store.Tx, sku string, change func(a *Account, now time.Time) error) error {
	ledger, err := inv.Open(ctx, tx, []string{sku}, true)
	if err != nil {
		return err
	}
	if ledger.Account(sku) == nil {
		return NotFound(sku)
	}
	if err := ledger.ReadLocations(ctx, []string{sku}); err != nil {
		return err
	}
	if err := change(ledger.Account(sku), ledger.Now); err != nil {
		return err
	}
	return ledger.Save(ctx, CompareAndSet)
}

// OutOfStock refuses a request, listing all that it is short of.
func OutOfStock(short []fault.Shortage) *fault.Error {
	return &fault.Error{Code: fault.OutOfStock, Detail: "there is not enough stock; ask for no more than is available", Short: short}
}

// OutOfStockAt refuses to take from a location more than it has.
func OutOfStockAt(location string, short []fault.Shortage) *fault.Error {
	detail := "there are not enough units on hand; receive them first, or ask for fewer"
	if location != "" {
		detail = fmt.Sprintf("the location %q does not have enough units; choose another, or transfer them first", location)
	}
	return &fault.Error{Code: fault.OutOfStock, Detail: detail, Short: short}
}
