package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
)

// A Ref names one event of one order.
type Ref struct {
	ID      string
	Version int64
}

// AtVersions gives each event of refs, with the order as that event left it.
// It leaves out orders that have been deleted by hand.
func (s *Service) AtVersions(ctx context.Context, refs []Ref) ([]Announcement, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	found, err := s.db.OrderGetMany(ctx, distinct(list.Map(refs, func(r Ref) string { return r.ID })))
	if err != nil {
		return nil, err
	}
	rows := orderRows(found)
	events, err := readEvents(ctx, s.db, rows)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]*dbgen.Order, len(rows))
	for i := range rows {
		byID[rows[i].ID] = &rows[i]
	}
	overwritten, err := s.readOverwritten(ctx, refs, byID)
	if err != nil {
		return nil, err
	}
	announcements := make([]Announcement, 0, len(refs))
	for _, ref := range refs {
		row := byID[ref.ID]
		if row == nil {
			continue
		}
		content, err := contentAt(row, ref.Version, overwritten[ref.ID])
		if err != nil {
			return nil, fmt.Errorf("order %s at version %d: %w", ref.ID, ref.Version, err)
		}
		o, err := asPlaced(row, content)
		if err != nil {
			return nil, err
		}
		o.applyUpTo(ref.Version, events[ref.ID])
		last := o.placedEvent()
		if len(o.Events) > 0 {
			last = o.Events[len(o.Events)-1]
		}
		announcements = append(announcements, Announcement{&o, last})
	}
	return announcements, nil
}

// readOverwritten reads nothing while every order is still at the version that is asked for.
func (s *Service) readOverwritten(ctx context.Context, refs []Ref, rows map[string]*dbgen.Order) (map[string][]dbgen.OrderEventListPreviousRow, error) {
	var ids []string
	for _, ref := range refs {
		if row := rows[ref.ID]; row != nil && row.Version > ref.Version {
			ids = append(ids, ref.ID)
		}
	}
	if ids == nil {
		return nil, nil
	}
	found, err := s.db.OrderEventListPrevious(ctx, distinct(ids))
	byID := map[string][]dbgen.OrderEventListPreviousRow{}
	for _, row := range found {
		byID[row.OrderID] = append(byID[row.OrderID], row)
	}
	return byID, err
}

// contentAt undoes the events after version, the latest first.
func contentAt(row *dbgen.Order, version int64, overwritten []dbgen.OrderEventListPreviousRow) (storedContent, error) {
	content := contentOf(row)
	for _, e := range slices.Backward(overwritten) {
		if e.Version <= version || e.Version > row.Version {
			continue
		}
		var previous storedPrevious
		if err := json.Unmarshal([]byte(e.Previous.String), &previous); err != nil {
			return content, err
		}
		content.LineItems = cmp.Or(previous.LineItems, content.LineItems)
		if content.ExpiresAt = previous.ExpiresAt; previous.Content != nil {
			previous.Content.LineItems = cmp.Or(previous.Content.LineItems, content.LineItems)
			content = *previous.Content
		}
	}
	return content, nil
}
