package event

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// Latest is the cursor that skips all that has happened so far.
const Latest = "latest"

const (
	maxPageWeight = 4096
	// maxScan is the most events that one page passes over in search of its types.
	maxScan = 16384
)

var errExpired = fault.New(fault.CursorExpired,
	"the events after this cursor are gone: they were over %d days old, or a backup was restored; start again with cursor=%s, and read what you mirror afresh", KeepDays, Latest)

// A cursor is the last event that was read. Its id tells it from another that took its position after a backup was restored.
type cursor struct {
	position int64
	id       string // empty at position 0, and in a stored cursor, which is restored along with the feed
}

var cursorShape = regexp.MustCompile(`^([1-9][0-9]{0,17})\.(msg_[0-9a-f]{32})$`)

func cursorAfter(firstPosition, size int64, stamp []byte) cursor {
	return cursor{firstPosition + size - 1, idOf(stamp, size-1)}
}

func (c cursor) String() string {
	if c.position == 0 {
		return "0"
	}
	return fmt.Sprintf("%d.%s", c.position, c.id)
}

// A Page is part of the feed, oldest first.
type Page struct {
	Events []Event
	Next   string // never empty
	More   bool   // reading on at once may give more, even if this page is empty
}

// CheckTypes refuses a name that is no type's.
func CheckTypes(field string, types []Type) error {
	for _, t := range types {
		if !slices.Contains(Types, t) {
			return fault.Invalid(field, "must be among %v, not %.64q", Types, t)
		}
	}
	return nil
}

// Read gives the events after a cursor, which is a page's Next, Latest, or "" for the oldest that is kept. No types means all.
func (f *Feed) Read(ctx context.Context, from string, limit int, types ...Type) (Page, error) {
	if _, err := store.RowsFor(limit); err != nil {
		return Page{}, err
	}
	if err := CheckTypes("type", types); err != nil {
		return Page{}, err
	}
	end, err := f.publishedEnd(ctx)
	if err != nil {
		return Page{}, err
	}
	after, err := f.resolve(ctx, from, end)
	if err != nil {
		return Page{}, err
	}
	events, next, err := f.scan(ctx, after, limit, types)
	return Page{Events: events, Next: next.String(), More: next.position < end.position}, err
}

func (f *Feed) resolve(ctx context.Context, text string, end cursor) (cursor, error) {
	switch text {
	case Latest:
		return end, nil
	case "0":
		return cursor{}, nil
	case "":
		first, err := f.db.EventGetFirst(ctx)
		if err != nil || len(first.Items) > 0 {
			return cursor{}, store.UnlessNoRows(err)
		}
		return cursorAfter(first.FirstPosition, first.Size, first.Stamp), nil
	}
	parts := cursorShape.FindStringSubmatch(text)
	if parts == nil {
		return cursor{}, store.ErrBadCursor
	}
	position, err := strconv.ParseInt(parts[1], 10, 64)
	return cursor{position, parts[2]}, err
}

// scan gives up to limit events of some types, and the cursor after all that it has looked at.
func (f *Feed) scan(ctx context.Context, after cursor, limit int, types []Type) (events []Event, next cursor, err error) {
	next, weight := after, 0
	for span := int64(limit); next.position-after.position < maxScan; span = min(4*span, maxRowEvents) {
		found, err := f.eventsAfter(ctx, next, span)
		if err != nil {
			return nil, after, err
		}
		for _, e := range found {
			if next = (cursor{e.Position, e.ID}); len(types) > 0 && !slices.Contains(types, e.Type) {
				continue
			}
			if events, weight = append(events, e), weight+e.weight(); len(events) == limit || weight >= maxPageWeight {
				return events, next, nil
			}
		}
		if int64(len(found)) < span {
			break
		}
	}
	return events, next, nil
}

// eventsAfter gives at least count events, unless the feed ends first.
func (f *Feed) eventsAfter(ctx context.Context, after cursor, count int64) ([]Event, error) {
	at, err := f.db.EventGetAt(ctx, after.position)
	if store.UnlessNoRows(err) != nil {
		return nil, err
	}
	rows, err := f.db.EventList(ctx, dbgen.EventListParams{FromPosition: at.FirstPosition, ToPosition: after.position + count})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 && after.position == 0 {
		return nil, f.checkNothingPruned(ctx)
	}
	if len(rows) == 0 || !after.leadsInto(&rows[0]) {
		return nil, errExpired
	}
	var events []Event
	for i := range rows {
		skipped := max(0, after.position+1-rows[i].FirstPosition)
		if skipped == rows[i].Size {
			continue
		}
		if len(rows[i].Items) == 0 {
			return nil, errExpired
		}
		all, err := eventsOf(&rows[i])
		if err != nil {
			return nil, err
		}
		events = append(events, all[skipped:]...)
	}
	return events, nil
}

// leadsInto reports whether row holds the cursor's event, or is the very first.
func (c cursor) leadsInto(row *dbgen.Event) bool {
	if c.position == 0 {
		return row.FirstPosition == 1
	}
	index := c.position - row.FirstPosition
	return index >= 0 && index < row.Size && (c.id == "" || c.id == idOf(row.Stamp, index))
}

func (f *Feed) checkNothingPruned(ctx context.Context) error {
	first, err := f.db.EventGetFirst(ctx)
	if err == nil && len(first.Items) == 0 {
		return errExpired
	}
	return store.UnlessNoRows(err)
}
