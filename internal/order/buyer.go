package order

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

const (
	customerPrefix, holderPrefix = "customer:", "hold:"
	// maxTallies is how many tallies a row keeps before it drops those that are not in use.
	maxTallies = 64
)

// buyers enforces the rules that span products: limits and hold caps. A batch
// that neither applies to leaves it empty, and runs none of its queries.
//
// A buyer's row is read before any of their orders, and its version is checked after.
type buyers struct {
	rows    map[string]*buyer
	scopeOf map[string]scope // by SKU, for every product in a scope that the batch touches
	stamps  map[scope]uint64
}

type buyer struct {
	name    string
	version int64 // 0 while it has no row
	changed bool
	wait    <-chan struct{} // if set, the row cannot be used until this closes

	tallies map[scope]tally
	needed  []scope // whose limits the batch checks

	holds    []string
	maxHolds int
	wanted   int // holds that the batch asks for
}

func (b *buyers) row(name string) *buyer {
	if b.rows == nil {
		b.rows, b.scopeOf, b.stamps = map[string]*buyer{}, map[string]scope{}, map[scope]uint64{}
	}
	if b.rows[name] == nil {
		b.rows[name] = &buyer{name: name, tallies: map[scope]tally{}}
	}
	return b.rows[name]
}

// want notes what load must read for an order, and gives its rows. An order that only gives units back checks no limit.
func (b *buyers) want(ledger *stock.Ledger, customer string, lines []Line, caps []HoldCap, checksLimits bool) (rows []*buyer) {
	for _, line := range lines {
		terms, _ := ledger.Terms(line.SKU)
		if terms.Limit == 0 {
			continue
		}
		if rows == nil {
			rows = append(rows, b.row(customerRow(customer)))
		}
		s := scopeOf(terms.Group, line.SKU)
		if _, known := b.scopeOf[line.SKU]; !known {
			b.scopeOf[line.SKU], b.stamps[s] = s, stampOf(line.SKU, terms.Revision)
		}
		if checksLimits {
			rows[0].needed = append(rows[0].needed, s)
		}
	}
	for _, c := range caps {
		row := b.row(holderPrefix + c.Holder)
		row.maxHolds = c.Max
		row.wanted++
		rows = append(rows, row)
	}
	return rows
}

func (b *buyers) load(ctx context.Context, tx *store.Tx, s *Service) error {
	if b.rows == nil {
		return nil
	}
	if err := b.loadGroups(ctx, tx); err != nil {
		return err
	}
	stored, err := tx.BuyerGetMany(ctx, slices.Collect(maps.Keys(b.rows)))
	if err != nil {
		return err
	}
	for _, found := range stored {
		if err := b.rows[found.Name].fill(found); err != nil {
			return err
		}
	}
	var uncounted []*buyer
	for name, row := range b.rows {
		b.dropVoidTallies(row)
		if row.wait = s.recounts.running(name); row.wait == nil && s.lockedBuyers.some() {
			row.wait = s.lockedBuyers.freed([]string{name})
		}
		if row.wait == nil && len(row.missing()) > 0 {
			uncounted = append(uncounted, row)
		}
	}
	if err := b.forgetEndedHolds(ctx, tx); err != nil {
		return err
	}
	return b.count(ctx, tx, s.recounts, uncounted)
}

// loadGroups stamps each group with all its products, not only those that are ordered.
func (b *buyers) loadGroups(ctx context.Context, tx *store.Tx) error {
	var groups []string
	for s := range b.stamps {
		if s.group != "" {
			groups, b.stamps[s] = append(groups, s.group), 0
		}
	}
	if len(groups) == 0 {
		return nil
	}
	maps.DeleteFunc(b.scopeOf, func(_ string, s scope) bool { return s.group != "" }) // members and stamps must come from one read
	members, err := tx.GroupRevisions(ctx, groups)
	for _, member := range members {
		s := scope{group: member.GroupName}
		b.stamps[s] ^= stampOf(member.SKU, member.Revision)
		if _, alone := b.scopeOf[member.SKU]; alone {
			return store.ErrConflict // it has joined the group since the ledger was read
		}
		b.scopeOf[member.SKU] = s
	}
	return err
}

func (r *buyer) fill(stored dbgen.BuyerGetManyRow) error {
	r.version, r.holds = stored.Version, strings.Fields(stored.HoldIds)
	return decodeTallies(stored.Tallies, r.tallies)
}

func (b *buyers) dropVoidTallies(row *buyer) {
	crowded := len(row.tallies) > maxTallies
	maps.DeleteFunc(row.tallies, func(s scope, t tally) bool {
		stamp, touched := b.stamps[s]
		return touched && stamp != t.stamp || !touched && crowded
	})
}

// missing lists the scopes whose limit cannot be checked without counting.
func (r *buyer) missing() (scopes []scope) {
	for _, s := range r.needed {
		if _, ok := r.tallies[s]; !ok {
			scopes = append(scopes, s)
		}
	}
	return scopes
}

// talliesOf gives what a customer has in the scopes whose limits the batch checks.
func (b *buyers) talliesOf(customer string) map[scope]tally {
	if b.rows == nil {
		return nil
	}
	if row := b.rows[customerRow(customer)]; row != nil {
		return row.tallies
	}
	return nil
}

// move brings the tallies in step with a change to an order. before is nil for a new one.
func (b *buyers) move(ledger *stock.Ledger, before, after *Order) {
	if b.rows == nil {
		return
	}
	more := map[scope]int64{}
	add := func(o *Order, sign int64) {
		for _, line := range o.Lines {
			if terms, _ := ledger.Terms(line.SKU); terms.Limit > 0 {
				more[scopeOf(terms.Group, line.SKU)] += sign * countedUnits(o.Status, line)
			}
		}
	}
	if add(after, +1); before != nil {
		add(before, -1)
	}
	for s, units := range more {
		if units == 0 {
			continue
		}
		row := b.rows[customerRow(after.Customer)]
		if row == nil { // this very batch has erased the order, and its new customer has no tally
			continue
		}
		row.changed = true // even without a tally: a count that is under way must fail
		if t, ok := row.tallies[s]; ok {
			row.tallies[s] = tally{t.stamp, t.units + units}
		}
	}
}

func (b *buyers) save(ctx context.Context, tx *store.Tx) error {
	var names []string
	for name, row := range b.rows {
		if row.changed {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	rows := make([]dbgen.BuyerCompareAndSetParams, len(names))
	for i, name := range names {
		row := b.rows[name]
		tallies, err := encodeTallies(row.tallies)
		if err != nil {
			return err
		}
		rows[i] = dbgen.BuyerCompareAndSetParams{Name: name, NextVersion: row.version + 1, Holds: strings.Join(row.holds, " "), Tallies: tallies}
	}
	// The products are locked by now, so waiting for one buyer would stop their sales.
	if err := tx.Buffered.BuyerLockNoWait(ctx, names); err != nil {
		return err
	}
	return store.CompareAndSetRows(ctx, tx, (*dbgen.Queries).BuyerCompareAndSet, rows, func(row dbgen.BuyerCompareAndSetParams) int64 {
		if row.NextVersion == 1 {
			return store.Inserted
		}
		return store.Updated
	})
}

// A buyerUse is the buyer rows that a task needs. They are known once its products have been read.
type buyerUse struct{ buyerRows []*buyer }

func (u *buyerUse) appendBuyers(names []string) []string {
	for _, row := range u.buyerRows {
		names = append(names, row.name)
	}
	return names
}

// setAside makes a task wait outside the batch if one of its rows cannot be used, and reports whether it must.
func (u *buyerUse) setAside(t *taskState) bool {
	t.unlocked = nil
	for _, row := range u.buyerRows {
		if row.wait != nil {
			t.unlocked, t.err = row.wait, errBusy
		}
	}
	return t.unlocked != nil
}

// buyerRowLocks probes the locks on buyers' rows. A row that is being inserted is locked before
// it can be read, so every name counts as existing.
type buyerRowLocks struct{ db *store.DB }

func (buyerRowLocks) Existing(_ context.Context, names []string) ([]string, error) { return names, nil }

func (r buyerRowLocks) Free(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if err := r.db.BuyerLockNoWait(ctx, names); !store.IsLockTimeout(err) {
		return slices.Clone(names), err
	} else if len(names) == 1 {
		return nil, nil
	}
	first, err := r.Free(ctx, names[:len(names)/2])
	if err != nil {
		return nil, err
	}
	second, err := r.Free(ctx, names[len(names)/2:])
	return append(first, second...), err
}

func (r buyerRowLocks) Await(ctx context.Context, name string) error {
	return r.db.BuyerLock(ctx, name)
}
