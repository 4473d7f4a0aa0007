package order

import (
	"context"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/store"
)

// recordEvents is the default Config.Announce.
func recordEvents(_ context.Context, tx *store.Tx, announcements []Announcement) error {
	for i := range announcements {
		a := &announcements[i]
		event.Record(tx, event.Event{Type: event.OfOrder(a.Event.Kind), Subject: a.Order.ID, Version: a.Event.Version, Lines: len(a.Order.Lines)})
	}
	return nil
}

// OfEvents rebuilds what the orders' events among events announced, by each event's id. It leaves out an order that was deleted from the database.
func (s *Service) OfEvents(ctx context.Context, events []event.Event) (map[string]*Announcement, error) {
	var refs []Ref
	ids := make(map[Ref]string, len(events))
	for _, e := range events {
		if ref := (Ref{ID: e.Subject, Version: e.Version}); e.Type.IsOrder() {
			refs, ids[ref] = append(refs, ref), e.ID
		}
	}
	if len(refs) == 0 {
		return nil, nil
	}
	announcements, err := s.AtVersions(ctx, refs)
	byEvent := make(map[string]*Announcement, len(announcements))
	for i := range announcements {
		a := &announcements[i]
		byEvent[ids[Ref{ID: a.Order.ID, Version: a.Event.Version}]] = a
	}
	return byEvent, err
}
