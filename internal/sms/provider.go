package sms

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
)

// A Provider takes a text to a phone. The message's body is the text.
type Provider = outbox.Sender

// Demo delivers to the table that Inbox reads.
func Demo(db *store.DB) Provider {
	db = Pool(db)
	return func(ctx context.Context, m outbox.Message) error {
		if db.SMSInboxInsert(ctx, dbgen.SMSInboxInsertParams{MessageID: m.ID, Phone: m.Recipient, Kind: m.Kind, Body: string(m.Body)}) != nil {
			return outbox.ErrNoDatabase // if it landed all the same, the next attempt changes nothing
		}
		return nil
	}
}

// Gateway hands each text, as JSON, to post: a signed POST to the operator's own service.
func Gateway(post outbox.Sender) Provider {
	return func(ctx context.Context, m outbox.Message) (err error) {
		m.Body, err = json.Marshal(struct {
			ID    string `json:"id"`
			Phone string `json:"phone"`
			Kind  string `json:"kind"`
			Text  string `json:"text"`
		}{m.ID, m.Recipient, m.Kind, string(m.Body)})
		if err != nil {
			return err
		}
		return post(ctx, m)
	}
}
