package order

import (
	"context"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

var errMismatch = fault.New(fault.IdempotencyMismatch, "this customer's Idempotency-Key made a different order; use a new key")

// usedKeys knows the orders that keys have made, earlier or in this very batch.
type usedKeys map[requestKey]usedKey

type usedKey struct {
	fingerprint int64
	order       *Order
}

func (u usedKeys) load(ctx context.Context, tx *store.Tx, batch []*placeTask) error {
	keys := make([][]byte, len(batch))
	for i, one := range batch {
		keys[i] = one.key[:]
	}
	rows, err := tx.NoTx.OrdersByKey(ctx, keys)
	if err != nil {
		return err
	}
	orders, err := FromRows(ctx, tx.NoTx, rows)
	for i := range orders {
		u[requestKey(rows[i].RequestKey)] = usedKey{rows[i].RequestDigest, &orders[i]}
	}
	return err
}

func (u usedKeys) add(one *placeTask) {
	u[one.key] = usedKey{one.fingerprint, &one.result.Order}
}

// answer settles a placement whose key is used, and reports whether it was.
func (u usedKeys) answer(one *placeTask) bool {
	used, ok := u[one.key]
	switch {
	case !ok:
	case used.fingerprint != one.fingerprint:
		one.err = errMismatch
	default:
		one.result, one.err = Placed{*used.order, true}, nil
	}
	return ok
}

// answerRetries finds the retries among refused requests. They write nothing, so the unique index cannot.
func answerRetries(ctx context.Context, tx *store.Tx, refused []*placeTask) error {
	earlier := usedKeys{}
	err := earlier.load(ctx, tx, refused)
	for _, one := range refused {
		earlier.answer(one)
	}
	return err
}
