package order

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// forgetEndedHolds checks a holder's orders only when the batch could reach the cap, so
// that paying and cancelling need not touch this table.
func (b *buyers) forgetEndedHolds(ctx context.Context, tx *store.Tx) error {
	var nearCap []*buyer
	var ids []string
	for _, row := range b.rows {
		if len(row.holds)+row.wanted > row.maxHolds {
			nearCap, ids = append(nearCap, row), append(ids, row.holds...)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	pending, err := tx.OrdersStillPending(ctx, distinct(ids))
	slices.Sort(pending)
	for _, row := range nearCap {
		row.holds = slices.DeleteFunc(row.holds, func(id string) bool {
			_, isPending := slices.BinarySearch(pending, id)
			return !isPending
		})
	}
	return err
}

func (b *buyers) checkHolds(caps []HoldCap) error {
	for _, c := range caps {
		if len(b.rows[holderPrefix+c.Holder].holds) >= c.Max {
			return &fault.Error{Code: fault.LimitExceeded, Field: "holds", Detail: "too many orders are waiting to be paid; pay or cancel one first"}
		}
	}
	return nil
}

func (b *buyers) addHold(id string, caps []HoldCap) {
	for _, c := range caps {
		row := b.rows[holderPrefix+c.Holder]
		row.holds, row.changed = append(row.holds, id), true
	}
}

// Sweep forgets the holders that have placed nothing for longer than any hold lasts.
func (s *Service) Sweep(ctx context.Context) error {
	const step = 1000
	for after := ""; ; {
		names, err := s.db.BuyerListIdle(ctx, dbgen.BuyerListIdleParams{After: after, Limit: step})
		if err != nil || len(names) == 0 {
			return err
		}
		if err := s.db.BuyerDeleteIdle(ctx, names); err != nil {
			return err
		}
		after = names[len(names)-1]
	}
}
