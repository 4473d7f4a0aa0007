package sms

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/phone"
)

// Messages lists what was queued for a phone, newest first. A code has no Text, except in a demo.
func (s *Service) Messages(ctx context.Context, number, cursor string, limit int) (outbox.Page, error) {
	number, err := phone.Normalize(number)
	if err != nil {
		return outbox.Page{}, err
	}
	page, err := s.outbox.SentTo(ctx, number, cursor, limit)
	if err != nil || !s.config.ShowCodes || len(page.Items) == 0 {
		return page, err
	}
	rows, err := s.db.SMSInboxListByPhone(ctx, dbgen.SMSInboxListByPhoneParams{Phone: number, NewestID: page.Items[0].ID, Limit: int32(limit)})
	delivered := make(map[string]string, len(rows))
	for _, row := range rows {
		delivered[row.MessageID] = row.Body
	}
	for i, entry := range page.Items {
		if text, ok := delivered[entry.ID]; ok {
			page.Items[i].Text = text
		}
	}
	return page, err
}

// A Text is what the demo provider delivered.
type Text struct {
	MessageID string
	Phone     string
	Kind      string // KindCode, or an order's event
	Body      string
	At        time.Time
}

const inboxSize = 100

// Inbox gives the demo provider's latest texts, newest first: to one phone, or to all if phone is empty.
func (s *Service) Inbox(ctx context.Context, number string) (texts []Text, err error) {
	if !s.config.ShowCodes {
		return nil, fault.New(fault.NotFound, "only a demo has an inbox")
	}
	var rows []dbgen.SMSInbox
	if number == "" {
		rows, err = s.db.SMSInboxList(ctx, inboxSize)
	} else if number, err = phone.Normalize(number); err == nil {
		rows, err = s.db.SMSInboxListByPhone(ctx, dbgen.SMSInboxListByPhoneParams{Phone: number, NewestID: outbox.AfterEveryID, Limit: inboxSize})
	}
	for _, row := range rows {
		texts = append(texts, Text{MessageID: row.MessageID, Phone: row.Phone, Kind: row.Kind, Body: row.Body, At: row.CreatedAt})
	}
	return texts, err
}
