package order

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// countedUnits is how many units of a line count towards a limit, in an order of that status: those that the customer has or awaits.
func countedUnits(status Status, line Line) int64 {
	if status == Cancelled || status == Expired {
		return 0
	}
	return line.Quantity - line.Cancelled - line.Returned
}

// A scope is what one limit covers: a group, or else a SKU.
type scope struct{ group, sku string }

func scopeOf(group, sku string) scope {
	if group != "" {
		sku = ""
	}
	return scope{group, sku}
}

const scopeDigits = 16

// suffix follows the customer in the name of a tally. Stored rows have it, so it never changes.
func (s scope) suffix() string {
	sum := sha256.Sum256([]byte(s.group + "\n" + s.sku))
	return " " + hex.EncodeToString(sum[:scopeDigits/2])
}

// tallyPattern matches the names of all a customer's tallies.
func tallyPattern(customer string) string {
	return store.EscapeLike(oneSpelling(customer)) + " " + strings.Repeat("_", scopeDigits)
}

// oneSpelling lets all spellings of one phone share their tallies.
func oneSpelling(customer string) string { return phone.Spellings(customer)[0] }

// A limit is a scope as one batch found it.
type limit struct {
	suffix string
	stamp  int64
}

// stampOf is one product's share of a stamp. The shares of a group are combined by XOR.
func stampOf(sku string, revision int64) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", revision, sku))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// A tally is the units that a customer has towards one limit.
//
// Orders keep it up only while the scope has a limit. So it is stored with a stamp of the revisions of
// the scope's products, and any edit of theirs voids it: it is then counted from the orders again.
type tally struct {
	buyerRow
	customer string // in oneSpelling
	limit    *limit
	units    int64
	inForce  bool
	needed   bool // the batch checks its limit
}

// next is the row that saving the tally writes.
func (t *tally) next() dbgen.Tally {
	row := dbgen.Tally{Name: t.name, Version: t.nextVersion()}
	if t.inForce {
		row.Stamp, row.Units = t.limit.stamp, t.units
	}
	return row
}

// tallies are those that one batch needs. A batch that meets no limit leaves them empty, and runs none of their queries.
type tallies struct {
	rows    map[string]*tally // by name
	limits  map[scope]*limit
	scopeOf map[string]scope // by SKU, for every product in one of those scopes
}

// want notes what load must read for an order, and gives its rows. An order that only gives units back checks no limit.
func (ts *tallies) want(ledger *stock.Ledger, customer string, lines []Line, checksLimits bool) (rows []*buyerRow) {
	for _, line := range lines {
		terms, _ := ledger.Terms(line.SKU)
		if terms.Limit == 0 {
			continue
		}
		if ts.rows == nil {
			*ts = tallies{map[string]*tally{}, map[scope]*limit{}, map[string]scope{}}
		}
		s := scopeOf(terms.Group, line.SKU)
		if ts.limits[s] == nil {
			ts.scopeOf[line.SKU], ts.limits[s] = s, &limit{s.suffix(), stampOf(line.SKU, terms.Revision)}
		}
		customer = oneSpelling(customer)
		name := customer + ts.limits[s].suffix
		t := ts.rows[name]
		if t == nil {
			t = &tally{buyerRow: buyerRow{name: name}, customer: customer, limit: ts.limits[s]}
			ts.rows[name] = t
		}
		t.needed = t.needed || checksLimits
		rows = append(rows, &t.buyerRow)
	}
	return rows
}

func (ts *tallies) load(ctx context.Context, tx *store.Tx, s *Service, cache tallyCache) error {
	if ts.rows == nil {
		return nil
	}
	if err := ts.loadGroups(ctx, tx); err != nil {
		return err
	}
	stored, err := cache.read(ctx, tx, ts.rows)
	if err != nil {
		return err
	}
	for _, found := range stored {
		t := ts.rows[found.Name]
		if t.version, t.inForce = found.Version, found.Stamp == t.limit.stamp; t.inForce {
			t.units = found.Units
		}
	}
	var uncounted []*tally
	for _, t := range ts.rows {
		t.wait = s.recounts.running(t.customer)
		if t.noteLock(s.lockedBuyers); t.wait == nil && t.needed && !t.inForce {
			uncounted = append(uncounted, t)
		}
	}
	return ts.count(ctx, tx, s.recounts, uncounted)
}

// loadGroups stamps each group with all its products, not only those that are ordered.
func (ts *tallies) loadGroups(ctx context.Context, tx *store.Tx) error {
	var groups []string
	for s, l := range ts.limits {
		if s.group != "" {
			groups, l.stamp = append(groups, s.group), 0
		}
	}
	if len(groups) == 0 {
		return nil
	}
	maps.DeleteFunc(ts.scopeOf, func(_ string, s scope) bool { return s.group != "" }) // members and stamps must come from one read
	members, err := tx.NoTx.GroupRevisions(ctx, groups)
	for _, member := range members {
		s := scope{group: member.GroupName}
		ts.limits[s].stamp ^= stampOf(member.SKU, member.Revision)
		if _, alone := ts.scopeOf[member.SKU]; alone {
			return store.ErrConflict // it has joined the group since the ledger was read
		}
		ts.scopeOf[member.SKU] = s
	}
	return err
}

func (ts *tallies) coverGroups() bool {
	for s := range ts.limits {
		if s.group != "" {
			return true
		}
	}
	return false
}

// of gives nil for a tally that the batch has not read.
func (ts *tallies) of(customer string, s scope) *tally {
	if l := ts.limits[s]; l != nil {
		return ts.rows[oneSpelling(customer)+l.suffix]
	}
	return nil
}

// unitsOf tells what a customer has in the scopes whose limits the batch checks.
func (ts *tallies) unitsOf(customer string) func(scope) int64 {
	return func(s scope) int64 {
		if t := ts.of(customer, s); t != nil {
			return t.units
		}
		return 0
	}
}

// move brings the tallies in step with a change to an order. before is nil for a new one.
func (ts *tallies) move(ledger *stock.Ledger, before, after *Order) {
	if ts.rows == nil {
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
		// There is none if this very batch has erased the order. One that is void changes too: a count that is under way must fail.
		if t := ts.of(after.Customer, s); t != nil && units != 0 {
			t.units, t.changed = t.units+units, true
		}
	}
}

func (ts *tallies) save(ctx context.Context, tx *store.Tx, mayBeLocked bool) error {
	var lockNoWait func(context.Context, []string) error
	if mayBeLocked {
		lockNoWait = tx.Buffered.TallyLockNoWait
	}
	return saveBuyerRows(ctx, tx, ts.rows, lockNoWait, func(q *dbgen.Queries, ctx context.Context, t *tally) error {
		row := t.next()
		return q.TallyCompareAndSet(ctx, dbgen.TallyCompareAndSetParams{Name: row.Name, NextVersion: row.Version, Stamp: row.Stamp, Units: row.Units})
	})
}
