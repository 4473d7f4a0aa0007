package sms

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
)

// A Notice is something that happened to an order.
type Notice struct {
	OrderID string
	Event   string
	Phone   string // normalised, or empty
	Number  string // the order's, as people read it
}

// noticeTexts has the events that a buyer is told of. The event is also the message's kind.
var noticeTexts = map[string]string{
	"paid":     "sms.paid",
	"shipped":  "sms.shipped",
	"refunded": "sms.refunded",
}

// NoticeEvents lists the events that a buyer is told of.
func NoticeEvents() []string { return slices.Sorted(maps.Keys(noticeTexts)) }

// Notify queues one text for each notice, if and when tx commits. It passes over
// other events, phones that the shop does not text, and what the buyer has been told before.
func (s *Service) Notify(ctx context.Context, tx *store.Tx, notices []Notice) error {
	if !s.Enabled() {
		return nil
	}
	var rows []dbgen.SMSNoticeInsertParams
	var messages []outbox.Message
	var refunded []string
	for _, n := range notices {
		text, wanted := noticeTexts[n.Event]
		if !wanted || !s.mayText(n.Phone) {
			continue
		}
		if n.Event == "refunded" {
			refunded = append(refunded, n.OrderID)
		}
		id := outbox.NewID()
		rows = append(rows, dbgen.SMSNoticeInsertParams{OrderID: n.OrderID, Event: n.Event, MessageID: id})
		messages = append(messages, outbox.Message{ID: id, Kind: n.Event, Recipient: n.Phone, Body: s.body(text, "id", n.Number)})
	}
	inserted, err := store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).SMSNoticeInsert, rows)
	if err == nil && inserted < int64(len(rows)) {
		messages, err = dropRepeats(ctx, tx, rows, messages)
	}
	if err == nil && len(refunded) > 0 {
		err = s.supersedeEarlier(ctx, tx, refunded)
	}
	if err != nil {
		return fmt.Errorf("record notices: %w", err)
	}
	return s.outbox.Add(ctx, tx, outbox.Notices, messages...)
}

// supersedeEarlier keeps "paid" and "shipped" from reaching a buyer after "refunded".
func (s *Service) supersedeEarlier(ctx context.Context, tx *store.Tx, refunded []string) error {
	earlier, err := tx.SMSNoticeListBeforeRefund(ctx, refunded)
	if err != nil {
		return err
	}
	return s.outbox.Supersede(ctx, tx, earlier)
}

// dropRepeats keeps the messages whose rows the unique index let in.
func dropRepeats(ctx context.Context, tx *store.Tx, rows []dbgen.SMSNoticeInsertParams, messages []outbox.Message) ([]outbox.Message, error) {
	orderIDs := make([]string, len(rows))
	for i, row := range rows {
		orderIDs[i] = row.OrderID
	}
	stored, err := tx.SMSNoticeListMessageIDs(ctx, orderIDs)
	slices.Sort(stored)
	return slices.DeleteFunc(messages, func(m outbox.Message) bool {
		_, found := slices.BinarySearch(stored, m.ID)
		return !found
	}), err
}

// sendNotice counts notices as they go out, not as they are queued: one counter would make all orders wait for each other.
func (s *Service) sendNotice(ctx context.Context, m outbox.Message) error {
	quota := s.config.Caps.notices()
	daily := outbox.DailyCap{Name: quota.name, Most: quota.most, Why: "the shop had sent all its notices for the day"}
	return daily.Send(ctx, s.db, func() error { return s.config.Provider(ctx, m) })
}

func (s *Service) mayText(number string) bool {
	_, err := s.allowedPhone(number)
	return err == nil
}
