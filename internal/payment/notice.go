package payment

import (
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

const (
	// pollOverlap is read again by each poll, since a provider may list an event some time after its date.
	pollOverlap = time.Minute
	// After pollQuiet without an event, the overlap is read no more.
	pollQuiet = 5 * time.Minute
)

// Receive has the order that a notice is about looked at soon. The notice is stored before the
// order is sought, and a payment before its notices, so one that overtakes its payment is not lost.
func (s *Service) Receive(ctx context.Context, n Notice) error {
	if n.Subject == "" {
		return nil
	}
	if err := s.db.PaymentNoticeInsert(ctx, dbgen.PaymentNoticeInsertParams{ID: n.ID, Subject: n.Subject}); err != nil {
		return err
	}
	unhandled, err := s.db.PaymentNoticeListUnhandled(ctx, n.Subject)
	if err != nil || !slices.Contains(unhandled, n.ID) {
		return err
	}
	ids, err := s.db.PaymentSessionOrders(ctx, dbgen.PaymentSessionOrdersParams{Subject: n.Subject})
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.db.PaymentOrderWake(ctx, dbgen.PaymentOrderWakeParams{IDs: ids, Urgent: 1})
}

// handleNotices runs read, and if it succeeds marks the notices about a subject that came before it.
func (s *Service) handleNotices(ctx context.Context, subject string, read func(noticed bool) error) error {
	ids, err := s.db.PaymentNoticeListUnhandled(ctx, subject)
	if err != nil {
		return err
	}
	if err := read(len(ids) > 0); err != nil || len(ids) == 0 {
		return err
	}
	return s.db.PaymentNoticeMarkHandled(ctx, ids)
}

// Poll fetches the notices that the webhook should have brought.
func (s *Service) Poll(ctx context.Context) error {
	name := s.provider.Name()
	if err := s.db.PaymentPollStart(ctx, name); err != nil {
		return err
	}
	since, err := s.db.PaymentPollGet(ctx, name)
	if err != nil {
		return err
	}
	var latest time.Time
	err = s.provider.Notices(ctx, since.Add(-pollOverlap), func(n Notice) error {
		if n.At.After(latest) {
			latest = n.At
		}
		return s.Receive(ctx, n)
	})
	if err != nil || latest.IsZero() {
		return err
	}
	if !latest.After(since) && time.Since(latest) > pollQuiet {
		latest = latest.Add(pollOverlap + time.Second)
	}
	return s.db.PaymentPollSet(ctx, dbgen.PaymentPollSetParams{Provider: name, LatestAt: latest})
}

// Prune forgets notices that are too old to come again.
func (s *Service) Prune(ctx context.Context) error {
	return store.ChangeInBatches(ctx, s.db.PaymentNoticePrune)
}

// EventTypes are the changes of an order that may leave a page to close or money to return.
func EventTypes() []event.Type {
	return []event.Type{
		event.OfOrder(order.Paid), event.OfOrder(order.Cancelled), event.OfOrder(order.Expired), event.OfOrder(order.EventEdited),
		event.OfOrder(order.Refunded), event.OfOrder(order.EventPartlyRefunded),
		event.OfOrder(order.Shipped), // a refund that cancels the last waiting units leads there
	}
}

// OrdersChanged is the feed's event.Handler. It is one statement, and orders that never came to the provider match no row.
func OrdersChanged(ctx context.Context, tx *store.Tx, events []event.Event) error {
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e.Subject
	}
	return tx.PaymentOrderWake(ctx, dbgen.PaymentOrderWakeParams{IDs: ids})
}

// CatchUp wakes the orders that have changed since they were last compared with the provider.
// The feed forgets a reader that no node has run for a day, as when the shop ran without its key.
func (s *Service) CatchUp(ctx context.Context) error {
	for after := ""; ; {
		rows, err := s.db.PaymentOrderListChanged(ctx, dbgen.PaymentOrderListChangedParams{After: after, Limit: 1000})
		if err != nil || len(rows) == 0 {
			return err
		}
		var changed []string
		for _, row := range rows {
			if after = row.OrderID; row.Changed != 0 {
				changed = append(changed, row.OrderID)
			}
		}
		if len(changed) == 0 {
			continue
		}
		if err := s.db.PaymentOrderWake(ctx, dbgen.PaymentOrderWakeParams{IDs: changed}); err != nil {
			return err
		}
	}
}
