package stock

import (
	"context"
	"math"
	"slices"
)

const (
	// maxShortageSearch is the most movements that Shortage reads, and shortageRows the most rows in one query.
	maxShortageSearch = 100_000
	shortageRows      = 256
)

// A Shortage is the orders that a short product cannot fill. Units go to the earliest buyers, so these are the latest.
type Shortage struct {
	Short    int64
	Orders   []Unfilled // newest first
	Unlisted int64      // units that earlier orders lack, which a limit has left out
}

// Unfilled is an order that lacks some of the units that it waits for.
type Unfilled struct {
	OrderID string
	Lacks   int64
}

// Shortage lists up to most orders. It reads no order: a product's movements say what each has taken and given back.
func (inv *Inventory) Shortage(ctx context.Context, sku string, most int) (Shortage, error) {
	row, err := inv.levelsOf(ctx, sku)
	if err != nil {
		return Shortage{}, err
	}
	short := quantitiesOf(row).Short(row.Untracked)
	s, read := Shortage{Short: short, Unlisted: short}, 0
	settled := map[string]int64{} // by order: units that were shipped or released, whose sale is yet to be read
	for m, err := range inv.recordsBefore(ctx, sku, Record{version: row.Version, index: math.MaxInt}, shortageRows) {
		if read++; err != nil || s.Unlisted == 0 || len(s.Orders) == most || read > maxShortageSearch {
			return s, err
		}
		if waiting := m.Committed - settled[m.Ref]; waiting < 0 {
			settled[m.Ref] = -waiting
		} else {
			delete(settled, m.Ref)
			s.add(m.Ref, min(waiting, s.Unlisted))
		}
	}
	return s, nil
}

func (s *Shortage) add(orderID string, units int64) {
	if units == 0 {
		return
	}
	s.Unlisted -= units
	if i := slices.IndexFunc(s.Orders, func(u Unfilled) bool { return u.OrderID == orderID }); i >= 0 {
		s.Orders[i].Lacks += units
	} else {
		s.Orders = append(s.Orders, Unfilled{orderID, units})
	}
}
