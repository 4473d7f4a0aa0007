// Package outbox carries messages from the transaction that caused them to the outside.
//
//	           ┌── later ──┐
//	           ▼           │
//	Add ──▶ queued ──▶ sending ──▶ sent
//	           ▲           ├─────▶ failed    refused, out of attempts, or past its life
//	           │           └─────▶ unknown   a text or an email that may have gone out
//	           └── Retry ───────── failed, unknown
//
// A claim is committed before the send begins. So a dispatcher that dies leaves
// a claim that runs out, and the next one knows that the message may have gone:
// it sends a webhook again, and never a text or an email. A webhook comes here only once its first attempt has failed.
package outbox

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A Message is one thing to send.
type Message struct {
	ID        string // from NewID; the same on every attempt
	Kind      string
	Recipient string // a phone, or an email's order; webhooks have none
	Body      []byte
	Life      time.Duration // how long it is worth sending, in whole seconds; 0 is for ever
}

// NewID makes a message id. Ids sort by time, and do not repeat after a backup is restored.
func NewID() string {
	id := uuid.Must(uuid.NewV7())
	return "msg_" + hex.EncodeToString(id[:])
}

// An Outbox queues and sends messages. All nodes share its table.
type Outbox struct {
	db      *store.DB
	wakeups map[Channel]chan struct{}
}

// New makes an outbox. It sends nothing until Dispatch is called.
func New(db *store.DB) *Outbox {
	o := &Outbox{db: db, wakeups: map[Channel]chan struct{}{}}
	for _, channel := range channels {
		o.wakeups[channel] = make(chan struct{}, 1)
	}
	return o
}

// Add queues messages, in one statement. They are sent if and when tx commits.
func (o *Outbox) Add(ctx context.Context, tx *store.Tx, channel Channel, messages ...Message) error {
	if len(messages) == 0 {
		return nil
	}
	rows := make([]dbgen.OutboxInsertParams, len(messages))
	for i, m := range messages {
		rows[i] = dbgen.OutboxInsertParams{
			ID: m.ID, Channel: channel, Kind: m.Kind, Recipient: m.Recipient, Body: m.Body, Life: int64(m.Life / time.Second),
		}
	}
	if err := store.BufferRows(ctx, tx, (*dbgen.Queries).OutboxInsert, rows); err != nil {
		return fmt.Errorf("queue messages: %w", err)
	}
	tx.OnCommit(func() { o.wake(channel) })
	return nil
}

// Withdraw ends the life of messages that are still queued.
func (o *Outbox) Withdraw(ctx context.Context, tx *store.Tx, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	return tx.OutboxWithdraw(ctx, ids)
}

// Supersede keeps messages that are no longer true from being tried again, by a dispatcher
// or by Retry. Those that wait for their first attempt are still sent, in their turn.
func (o *Outbox) Supersede(ctx context.Context, tx *store.Tx, ids []string) error {
	return tx.OutboxSupersede(ctx, ids)
}

// wake tells this node's dispatcher that there are new messages.
func (o *Outbox) wake(channel Channel) {
	select {
	case o.wakeups[channel] <- struct{}{}:
	default:
	}
}
