package outbox

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// Slots is how many messages of a channel one sender should have under way at once.
func Slots(channel Channel) int { return policies[channel].slots }

// An Undelivered is a webhook whose first attempt, which needs no row, has failed.
type Undelivered struct {
	Message
	outcome
}

// Problem says why the attempt failed.
func (u *Undelivered) Problem() string { return u.problem }

// TryWebhook makes one attempt at a webhook, and gives nil if it arrived.
func TryWebhook(ctx context.Context, send Sender, m Message) *Undelivered {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if result := policies[Webhooks].outcomeOf(send(ctx, m), 1); result != delivered {
		return &Undelivered{m, result}
	}
	return nil
}

// AddUndelivered queues webhooks for their second attempt.
func (o *Outbox) AddUndelivered(ctx context.Context, tx *store.Tx, webhooks []*Undelivered) error {
	rows := make([]dbgen.OutboxInsertFailedParams, len(webhooks))
	for i, u := range webhooks {
		rows[i] = dbgen.OutboxInsertFailedParams{
			ID: u.ID, Channel: Webhooks, Kind: u.Kind, Recipient: u.Recipient, Body: u.Body, Problem: u.problem, DelayMicros: u.jitteredDelay().Microseconds(),
		}
	}
	return store.BufferRows(ctx, tx, (*dbgen.Queries).OutboxInsertFailed, rows)
}

// longWait is what a webhook must have left of its back-off to count as waiting. The others are soon tried anyway.
const longWait = 10 * time.Second

func (o *Outbox) waitingWebhooks(ctx context.Context, since time.Time, limit int32) ([]string, error) {
	return o.db.OutboxListWaiting(ctx, dbgen.OutboxListWaitingParams{
		Channel: Webhooks, Seconds: int64(longWait / time.Second), AgeSeconds: int64(time.Since(since) / time.Second), Limit: limit,
	})
}

// ProbeWaiting sends one of the webhooks that wait out a long back-off, without counting an attempt, and reports whether it arrived.
func (o *Outbox) ProbeWaiting(ctx context.Context, send Sender) (bool, error) {
	ids, err := o.waitingWebhooks(ctx, queueStart, 1000)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	row, err := o.db.OutboxGetMessage(ctx, ids[rand.N(len(ids))])
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil || TryWebhook(ctx, send, Message{ID: row.ID, Kind: row.Kind, Recipient: row.Recipient, Body: row.Body}) != nil {
		return false, err
	}
	return true, o.db.OutboxDelete(ctx, []string{row.ID})
}

// HastenWebhooks ends the long back-offs of those that first failed after since, for a receiver that has come back.
func (o *Outbox) HastenWebhooks(ctx context.Context, since time.Time) error {
	defer o.wake(Webhooks)
	// Those that fail again return to the list, so the count at the start bounds the steps.
	const step = 1000
	left, err := o.Queued(ctx, Webhooks, math.MaxInt32)
	for ; err == nil && left > 0; left -= step {
		var ids []string
		if ids, err = o.waitingWebhooks(ctx, since, step); err != nil || len(ids) == 0 {
			break
		}
		err = o.db.OutboxHasten(ctx, ids)
	}
	return err
}
