package order

import (
	"context"
	"slices"
	"time"
)

// A Ref names one version of an order.
type Ref struct {
	ID      string
	Version int64
}

// AtVersions rebuilds each order as that version's event left it. It leaves out orders that do not exist.
func (s *Service) AtVersions(ctx context.Context, refs []Ref) ([]Announcement, error) {
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	ids = distinct(ids)
	orders, err := s.getMany(ctx, ids)
	if err != nil {
		return nil, err
	}
	rows, err := s.db.OrderEventList(ctx, ids)
	histories := map[string][]Event{}
	for _, row := range rows {
		histories[row.OrderID] = append(histories[row.OrderID], eventFrom(row))
	}
	var announcements []Announcement
	for _, ref := range refs {
		if o, found := orders[ref.ID]; found {
			announcements = append(announcements, replayTo(o, histories[ref.ID], ref.Version, s.config.Hold()))
		}
	}
	return announcements, err
}

func replayTo(o Order, history []Event, version int64, hold time.Duration) Announcement {
	last := o.placedEvent()
	o.Status, o.Version, o.HoldLeft, o.NeedsRefund, o.DoublePayment, o.WrongPayment = Pending, version, 0, false, false, false
	if o.ExpiresAt.IsZero() { // the row has forgotten it
		o.ExpiresAt = o.CreatedAt.Add(hold)
	}
	for _, e := range history {
		if e.Version > version {
			break
		}
		switch last = e; {
		case slices.Contains(Statuses, Status(e.Kind)):
			o.Status, o.ExpiresAt, o.NeedsRefund = Status(e.Kind), time.Time{}, false
		case e.Kind == EventNeedsRefund:
			o.NeedsRefund = true
		case e.Kind == EventDoublePayment:
			o.DoublePayment = true
		case e.Kind == EventWrongPayment:
			o.WrongPayment = true
		case e.Kind == EventPaymentSettled:
			o.DoublePayment, o.WrongPayment = false, false
		}
	}
	return Announcement{o, last}
}
