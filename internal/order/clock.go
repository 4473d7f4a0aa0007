package order

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/store"
)

// MoveHoldsBack follows a step back of the database's clock, from the given time. Each hold that was
// set in the future keeps what it had left then. That is an edit, so the feed tells of the new end.
func (s *Service) MoveHoldsBack(ctx context.Context, from time.Time) error {
	var failure error
	after := dbgen.OrdersHeldParams{AfterTime: store.NullTime(time.Unix(0, 0)), Limit: expiryBatch}
	for {
		held, err := s.db.OrdersHeld(ctx, after)
		if err != nil || len(held) == 0 {
			return cmp.Or(err, failure)
		}
		orders, err := s.getMany(ctx, list.Map(held, func(row dbgen.OrdersHeldRow) string { return row.ID }))
		if err != nil {
			return err
		}
		var edits []Change
		for _, o := range orders {
			if length := o.holdLength(); o.Status == Pending && o.HoldLeft > length {
				left := min(length, o.ExpiresAt.Sub(from))
				edits = append(edits, Change{ID: o.ID, Step: Edit, Actor: "clock", Version: o.Version, Edit: &Edits{Hold: max(left, time.Second)}})
			}
		}
		// An order whose history is full keeps its hold.
		failure = cmp.Or(failure, s.applyAsBatch(edits, fault.LimitExceeded))
		after.AfterTime, after.AfterID = held[len(held)-1].ExpiresAt, held[len(held)-1].ID
	}
}

// holdLength is how long the hold was when it was last set.
func (o *Order) holdLength() time.Duration {
	for _, e := range slices.Backward(o.Events) {
		if slices.Contains(e.Edited, "expires_at") {
			return o.ExpiresAt.Sub(e.At)
		}
	}
	return o.ExpiresAt.Sub(o.CreatedAt)
}
