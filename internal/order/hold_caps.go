package order

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

const holderPrefix = "hold:"

// A holder is someone whose pending orders are capped.
type holder struct {
	buyerRow
	holds  []string // ids of orders that may be pending
	most   int
	wanted int // holds that the batch asks for
}

// holders are those of one batch, by the name of their row.
type holders map[string]*holder

// want notes what load must read for an order, and appends its rows.
func (hs holders) want(rows []*buyerRow, caps []HoldCap) []*buyerRow {
	for _, c := range caps {
		name := holderPrefix + c.Holder
		if hs[name] == nil {
			hs[name] = &holder{buyerRow: buyerRow{name: name}}
		}
		hs[name].most = c.Max
		hs[name].wanted++
		rows = append(rows, &hs[name].buyerRow)
	}
	return rows
}

func (hs holders) load(ctx context.Context, tx *store.Tx, locked *lockedRows) error {
	if len(hs) == 0 {
		return nil
	}
	stored, err := tx.BuyerGetMany(ctx, slices.Collect(maps.Keys(hs)))
	if err != nil {
		return err
	}
	for _, found := range stored {
		hs[found.Name].version, hs[found.Name].holds = found.Version, strings.Fields(found.HoldIds)
	}
	for _, h := range hs {
		h.noteLock(locked)
	}
	return hs.forgetEnded(ctx, tx)
}

// forgetEnded checks a holder's orders only when the batch could reach the cap, so
// that paying and cancelling need not touch this table.
func (hs holders) forgetEnded(ctx context.Context, tx *store.Tx) error {
	var nearCap []*holder
	var ids []string
	for _, h := range hs {
		if len(h.holds)+h.wanted > h.most {
			nearCap, ids = append(nearCap, h), append(ids, h.holds...)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	pending, err := tx.OrdersStillPending(ctx, distinct(ids))
	slices.Sort(pending)
	for _, h := range nearCap {
		h.holds = slices.DeleteFunc(h.holds, func(id string) bool {
			_, isPending := slices.BinarySearch(pending, id)
			return !isPending
		})
	}
	return err
}

func (hs holders) check(caps []HoldCap) error {
	for _, c := range caps {
		if len(hs[holderPrefix+c.Holder].holds) >= c.Max {
			return &fault.Error{Code: fault.LimitExceeded, Field: "holds", Detail: "too many orders are waiting to be paid; pay or cancel one first"}
		}
	}
	return nil
}

func (hs holders) add(id string, caps []HoldCap) {
	for _, c := range caps {
		h := hs[holderPrefix+c.Holder]
		h.holds, h.changed = append(h.holds, id), true
	}
}

func (hs holders) save(ctx context.Context, tx *store.Tx) error {
	return saveBuyerRows(ctx, tx, hs, tx.Buffered.BuyerLockNoWait, func(q *dbgen.Queries, ctx context.Context, h *holder) error {
		return q.BuyerCompareAndSet(ctx, dbgen.BuyerCompareAndSetParams{Name: h.name, NextVersion: h.nextVersion(), Holds: strings.Join(h.holds, " ")})
	})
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
