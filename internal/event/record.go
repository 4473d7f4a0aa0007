package event

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// maxRowEvents lets a full batch of orders and their products share a row, and keeps a short page quick to read.
const maxRowEvents = 2048

// Record adds an event to the feed if and when tx commits. Its ID and Position are left out.
// All events of tx are written together, in the packet of its commit.
func Record(tx *store.Tx, e Event) { store.FinisherOf[recording](tx).add(e) }

// A run is an event, and those after it that differ only in their subject. Its JSON is the stored form.
type run struct {
	Type     Type     `json:"t,omitzero"` // left out for StockChanged
	Subjects []string `json:"k"`
	Version  int64    `json:"v"`
	Lines    int      `json:"n,omitzero"`
	Stock    *Stock   `json:"q,omitzero"`
	// Elapsed is the microseconds from the Stock.At of the last run that has one, and for the first from 1970.
	Elapsed int64 `json:"e,omitzero"`
}

type draftRow struct {
	runs   []run
	size   int64
	micros int64 // the last Stock.At
}

// A recording is the events of one transaction.
type recording struct{ rows []draftRow }

func (r *recording) add(e Event) {
	if len(r.rows) == 0 || r.rows[len(r.rows)-1].size == maxRowEvents {
		r.rows = append(r.rows, draftRow{})
	}
	row := &r.rows[len(r.rows)-1]
	row.size++
	next := run{Type: e.Type, Version: e.Version, Lines: e.Lines - e.Lines%linesPerWeight, Stock: e.Stock}
	if e.Type == StockChanged {
		next.Type = ""
	}
	if e.Stock != nil {
		next.Elapsed, row.micros = e.Stock.At.UnixMicro()-row.micros, e.Stock.At.UnixMicro()
	}
	if len(row.runs) == 0 || !row.runs[len(row.runs)-1].takes(&next) {
		row.runs = append(row.runs, next)
	}
	last := &row.runs[len(row.runs)-1]
	last.Subjects = append(last.Subjects, e.Subject)
}

func (r *run) takes(next *run) bool {
	return next.Stock == nil && r.Type == next.Type && r.Version == next.Version && r.Lines == next.Lines
}

// Finish makes recording a store.Finisher.
func (r *recording) Finish(ctx context.Context, tx *store.Tx) error {
	rows := make([]dbgen.EventPendingInsertParams, len(r.rows))
	for i := range r.rows {
		items, err := json.Marshal(&r.rows[i].runs)
		if err != nil {
			return fmt.Errorf("record events: %w", err)
		}
		stamp := uuid.Must(uuid.NewV7())
		rows[i] = dbgen.EventPendingInsertParams{Stamp: stamp[:], Size: r.rows[i].size, Items: items}
	}
	return store.BufferRows(ctx, tx, (*dbgen.Queries).EventPendingInsert, rows)
}

// eventsOf gives the events that a row holds.
func eventsOf(row *dbgen.Event) ([]Event, error) {
	var runs []run
	if err := json.Unmarshal(row.Items, &runs); err != nil {
		return nil, fmt.Errorf("events at position %d: %w", row.FirstPosition, err)
	}
	events := make([]Event, 0, row.Size)
	var micros int64
	for _, r := range runs {
		if r.Type == "" {
			r.Type = StockChanged
		}
		if micros += r.Elapsed; r.Stock != nil {
			r.Stock.At = time.UnixMicro(micros).UTC()
		}
		for _, subject := range r.Subjects {
			index := int64(len(events))
			events = append(events, Event{
				ID: idOf(row.Stamp, index), Position: row.FirstPosition + index,
				Type: r.Type, Subject: subject, Version: r.Version, Lines: r.Lines, Stock: r.Stock,
			})
		}
	}
	return events, nil
}

// idOf puts an event's index in place of the last two random bytes of its row's stamp.
func idOf(stamp []byte, index int64) string {
	id := [16]byte(stamp)
	binary.BigEndian.PutUint16(id[14:], uint16(index))
	return "msg_" + hex.EncodeToString(id[:])
}
