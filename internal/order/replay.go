package order

import (
	"context"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

var errMismatch = fault.New(fault.IdempotencyMismatch, "this customer's Idempotency-Key made a different order; use a new key")

// usedKeys knows the orders that keys have made, earlier or in this very batch.
type usedKeys struct {
	made   map[requestKey]usedKey
	stored bool // one was found in the database
}

type usedKey struct {
	fingerprint int64
	order       *Order
}

func newUsedKeys(size int) usedKeys { return usedKeys{made: make(map[requestKey]usedKey, size)} }

func (u *usedKeys) load(ctx context.Context, tx *store.Tx, batch []*placement) error {
	keys := make([][]byte, len(batch))
	for i, one := range batch {
		keys[i] = one.key[:]
	}
	rows, err := tx.Peek.OrdersByKey(ctx, keys)
	if err != nil {
		return err
	}
	for i := range rows {
		order, err := orderFrom(&rows[i])
		if err != nil {
			return err
		}
		u.made[requestKey(rows[i].RequestKey)], u.stored = usedKey{rows[i].Fingerprint, &order}, true
	}
	return nil
}

func (u *usedKeys) add(one *placement) {
	u.made[one.key] = usedKey{one.fingerprint, &one.result.Order}
}

// answer settles a placement whose key is used, and reports whether it was.
func (u *usedKeys) answer(one *placement) bool {
	used, ok := u.made[one.key]
	switch {
	case !ok:
	case used.fingerprint != one.fingerprint:
		one.err = errMismatch
	default:
		one.result, one.err = Placed{*used.order, true}, nil
	}
	return ok
}
