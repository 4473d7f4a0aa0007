package stock

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A MovementKind says why quantities changed.
type MovementKind string

// The kinds of movement.
const (
	Opening    MovementKind = "opening"    // a new product's first stock
	Adjustment MovementKind = "adjustment" // stock was added or written off
	Count      MovementKind = "count"      // the shelf was counted
	Sale       MovementKind = "sale"       // from stock to committed
	Release    MovementKind = "release"    // from committed back to stock
	Shipment   MovementKind = "shipment"   // from committed off the shelf
	Return     MovementKind = "return"     // shipped units came back to stock
	Transfer   MovementKind = "transfer"   // from one location to another
	Tracking   MovementKind = "tracking"   // the product became tracked or untracked
)

// A Movement is one change to a product's quantities. Its JSON is the stored form.
type Movement struct {
	Kind      MovementKind `json:"kind"`
	Ref       string       `json:"ref,omitzero"` // the order that caused it
	Delta     int64        `json:"delta"`        // to stock
	Deficit   int64        `json:"deficit,omitzero"`
	Committed int64        `json:"committed,omitzero"`
	Incoming  int64        `json:"incoming,omitzero"`
	// Location is where what is on hand changed. Movements from before there were locations have none, and mean main.
	Location    string `json:"location,omitzero"`
	Transferred int64  `json:"transferred,omitzero"` // from Location to To
	To          string `json:"to,omitzero"`
	// Uncounted is the returned units of an untracked product, which change no quantity.
	Uncounted int64  `json:"uncounted,omitzero"`
	Reason    string `json:"reason,omitzero"`
	Actor     string `json:"actor,omitzero"`
}

// OnHand is the change to what is on the shelves.
func (m Movement) OnHand() int64 { return m.Delta - m.Deficit + m.Committed - m.Incoming }

// A run is a movement and those after it that differ only in their Ref. In a
// sale most do, and stored this way they take a third of the bytes.
type run struct {
	Movement
	Also []string `json:"also,omitzero"`
}

func appendMovement(runs []run, m Movement) []run {
	if len(runs) > 0 {
		last, alike := &runs[len(runs)-1], m
		if alike.Ref = last.Ref; alike == last.Movement {
			last.Also = append(last.Also, m.Ref)
			return runs
		}
	}
	return append(runs, run{Movement: m})
}

// MovementsOf gives the movements that a row holds, oldest first.
func MovementsOf(row dbgen.Movement) ([]Movement, error) {
	var runs []run
	if err := json.Unmarshal([]byte(row.Items), &runs); err != nil {
		return nil, fmt.Errorf("movements of %q at version %d: %w", row.SKU, row.Version, err)
	}
	var movements []Movement
	for _, r := range runs {
		if r.OnHand() != 0 {
			r.Location = cmp.Or(r.Location, MainLocation)
		}
		movements = append(movements, r.Movement)
		for _, r.Ref = range r.Also {
			movements = append(movements, r.Movement)
		}
	}
	return movements, nil
}

// A Record is a movement that has been saved.
type Record struct {
	Movement
	StockAfter int64
	At         time.Time

	version int64
	index   int // among the movements of that version
}

// ID is unique among a product's movements, and is the cursor of those before it.
func (r Record) ID() string { return fmt.Sprintf("%d.%d", r.version, r.index) }

func (l *Ledger) saveMovements(ctx context.Context, changes []Change) error {
	rows := make([]dbgen.MovementInsertParams, len(changes))
	for i, c := range changes {
		entries, err := json.Marshal(&l.bySKU[c.SKU].movements)
		if err != nil {
			return err
		}
		rows[i] = dbgen.MovementInsertParams{
			SKU: c.SKU, Version: c.After.Version, Delta: c.After.Stock - c.Before.Stock,
			StockAfter: c.After.Stock, CreatedAt: l.Now, Items: string(entries),
		}
	}
	return store.BufferRows(ctx, l.tx, (*dbgen.Queries).MovementInsert, rows)
}

// Movements pages through a product's movements, newest first.
func (inv *Inventory) Movements(ctx context.Context, sku, cursor string, limit int) (store.Page[Record], error) {
	var none store.Page[Record]
	wanted, err := store.RowsFor(limit)
	if err != nil {
		return none, err
	}
	from := Record{version: math.MaxInt64}
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor, "%d.%d", &from.version, &from.index); err != nil || from.ID() != cursor {
			return none, store.ErrBadCursor
		}
	}
	if _, err := inv.levelsOf(ctx, sku); err != nil {
		return none, err
	}
	var records []Record
	for record, err := range inv.recordsBefore(ctx, sku, from, wanted) {
		if err != nil {
			return none, err
		}
		if records = append(records, record); len(records) == int(wanted) {
			break
		}
	}
	return store.PageOf(records, limit, Record.ID), nil
}

// recordsBefore walks a product's movements that came before from, newest first, reading at most mostRows at a time.
func (inv *Inventory) recordsBefore(ctx context.Context, sku string, from Record, mostRows int32) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		// A row holds one movement or hundreds, so start with few rows and ask for more.
		for count := int32(4); ; count = min(4*count, mostRows) {
			rows, err := inv.db.MovementList(ctx, dbgen.MovementListParams{SKU: sku, Version: from.version, Limit: count})
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, row := range rows {
				if !yieldRecords(row, from, yield) {
					return
				}
			}
			if len(rows) < int(count) {
				return
			}
			from = Record{version: rows[len(rows)-1].Version - 1, index: math.MaxInt}
		}
	}
}

// yieldRecords yields the movements of row that came before from, newest first, and reports whether to go on.
func yieldRecords(row dbgen.Movement, from Record, yield func(Record, error) bool) bool {
	movements, err := MovementsOf(row)
	if err != nil {
		yield(Record{}, err)
		return false
	}
	stockAfter := row.StockAfter
	for i, movement := range slices.Backward(movements) {
		if (row.Version < from.version || i < from.index) && !yield(Record{movement, stockAfter, row.CreatedAt, row.Version, i}, nil) {
			return false
		}
		stockAfter -= movement.Delta
	}
	return true
}
