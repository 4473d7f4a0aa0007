package sheet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A count is one product's quantity at one of the shop's locations, at one time.
type count struct {
	quantity
	of   *outcome
	asOf time.Time
	was  int64 // on hand there before it
}

// count sends the products' quantities to the inventory, in one request for each location and time.
func (d *decider) count(ctx context.Context, inventory *stock.Inventory, tx *store.Tx, outcomes []*outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	balances, err := d.balances(ctx, inventory, tx, outcomes)
	if err != nil {
		return err
	}
	var counts []count
	for _, o := range outcomes {
		counts = append(counts, d.countsOf(o, balances[o.after.SKU].Locations)...)
	}
	// Main comes last: units that move out of it must not make a product sold out on the way.
	isMain := map[string]int{stock.MainLocation: 1}
	byRequest := func(a, b count) int {
		return cmp.Or(isMain[a.location]-isMain[b.location], cmp.Compare(a.location, b.location), a.asOf.Compare(b.asOf))
	}
	slices.SortStableFunc(counts, byRequest)
	for len(counts) > 0 {
		request := stock.CountRequest{Location: counts[0].location, AsOf: counts[0].asOf, Reason: importReason, Actor: d.Actor}
		for i := 0; i < len(counts) && byRequest(counts[0], counts[i]) == 0; i++ {
			request.Counts = append(request.Counts, stock.ProductCount{SKU: counts[i].of.after.SKU, OnHand: max(counts[i].units, 0)})
		}
		var results []stock.Counted
		if tx == nil {
			results, err = inventory.PreviewCount(ctx, request)
		} else {
			results, err = inventory.CountIn(ctx, tx, request)
		}
		if err != nil {
			return err
		}
		for i, result := range results {
			d.recordCount(counts[i], result)
		}
		counts = counts[len(results):]
	}
	return nil
}

// balances needs no query in a shop with one location.
func (d *decider) balances(ctx context.Context, inventory *stock.Inventory, tx *store.Tx, outcomes []*outcome) (map[string]stock.Balance, error) {
	skus, balances := make([]string, len(outcomes)), make(map[string]stock.Balance, len(outcomes))
	for i, o := range outcomes {
		skus[i] = o.after.SKU
		balances[o.after.SKU] = stock.Balance{Locations: []stock.LocationStock{{Location: stock.MainLocation, OnHand: o.before.OnHand()}}}
	}
	switch {
	case !d.severalLocations:
		return balances, nil
	case tx == nil:
		return inventory.Balances(ctx, skus)
	}
	return stock.ReadBalances(ctx, tx.Queries, skus)
}

// countsOf says what is to be counted of a product, given where its units lie. Main is the first of those.
func (d *decider) countsOf(o *outcome, shelves []stock.LocationStock) (counts []count) {
	e, inMain := o.entry, shelves[0].OnHand
	countsMain := false
	for _, q := range o.quantities {
		isTotal := q.location == "" && d.Location == "" && (d.plan.isExport || !d.plan.format.own)
		c := count{quantity: q, of: o, asOf: cmp.Or(d.AsOf, e.exportedAt, d.ConfirmedAt, d.now)}
		c.location = d.codes[q.location]
		countsMain = countsMain || c.location == stock.MainLocation
		if i := slices.IndexFunc(shelves, func(l stock.LocationStock) bool { return l.Location == c.location }); i >= 0 {
			c.was = shelves[i].OnHand
		}
		if !q.edited() {
			c.asOf = e.exportedAt
		}
		switch {
		case !q.edited() && q.units != c.was:
			d.note(e, &o.after, "its count of %d%s was not edited, so on hand stays at %d", q.units, d.where(c.location), c.was)
		case c.asOf.IsZero(), d.tooOld(c.asOf): // only if it was not edited
		case isTotal && inMain != o.before.OnHand():
			d.refuseCount(c, "the file gives its total, and its units lie in several locations: choose the one that was counted")
		default:
			if c.asOf.After(d.now) {
				c.asOf = d.now
			}
			counts = append(counts, c)
		}
	}
	switch {
	case !d.plan.format.stockOnly || countsMain || inMain == 0:
	case len(d.plan.locations) > 1 && len(shelves) == 1:
		// An import of the products put their total in main, and this file says where those same units lie.
		counts = append(counts, count{quantity: quantity{location: stock.MainLocation}, of: o, asOf: d.now, was: inMain})
		d.summary.LeftMain += inMain
	default:
		d.note(e, &o.after, "the %d at main stay, as the file does not count that location", inMain)
	}
	return counts
}

func (d *decider) recordCount(c count, result stock.Counted) {
	if result.Result == stock.CountStale {
		if c.edited() {
			d.refuseCount(c, "it is from "+c.asOf.Format("2006-01-02 15:04:05 UTC")+", and the shop has a later one: count again")
		}
		return
	}
	if result.Delta != 0 {
		c.of.movements = append(c.of.movements, stock.Movement{Kind: stock.Count, Delta: result.Delta, Location: c.location})
	}
	if now := c.was + result.Delta; now != max(c.units, 0) {
		d.note(c.of.entry, &c.of.after, "units came or went since its count of %d%s, so on hand is %d", c.units, d.where(c.location), now)
	}
}

func (d *decider) refuseCount(c count, why string) {
	c.of.refusal = cmp.Or(c.of.refusal, fmt.Sprintf("its count of %d%s was not used: %s", c.units, d.where(c.location), why))
}

// where names a location, unless the shop has only that one.
func (d *decider) where(location string) string {
	if !d.severalLocations {
		return ""
	}
	return " at " + location
}
