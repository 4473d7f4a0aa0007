package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// An Entry is what may be shown of a message.
type Entry struct {
	ID        string
	Channel   Channel
	Kind      string
	Recipient string
	Text      string // only in SentTo, and never for a code
	State     State
	Attempts  int64
	Problem   string // of the last attempt
	CreatedAt time.Time
	EndedAt   time.Time // zero while it is queued or sending
	Expires   bool      // it has a limited life, or was superseded
}

// Retryable reports whether Retry would take the message.
func (e Entry) Retryable() bool {
	return (e.State == Failed || e.State == Unknown) && !e.Expires && !policies[e.Channel].secret
}

// A Page is part of a list, newest first.
type Page = store.Page[Entry]

// AfterEveryID sorts after every message id.
const AfterEveryID = "~"

var (
	idCursor   = regexp.MustCompile(`^msg_[0-9a-f]{32}$`)
	timeCursor = regexp.MustCompile(`^[0-9]{1,16}\.msg_[0-9a-f]{32}$`)
)

func rowsFor(cursor string, shape *regexp.Regexp, limit int) (int32, error) {
	if cursor != "" && !shape.MatchString(cursor) {
		return 0, store.ErrBadCursor
	}
	return store.RowsFor(limit)
}

// SentTo lists the messages for one recipient, in every state.
func (o *Outbox) SentTo(ctx context.Context, recipient, cursor string, limit int) (Page, error) {
	count, err := rowsFor(cursor, idCursor, limit)
	if err != nil {
		return Page{}, err
	}
	rows, err := o.db.OutboxListByRecipient(ctx, dbgen.OutboxListByRecipientParams{
		Recipient: recipient, BeforeID: cmp.Or(cursor, AfterEveryID), Limit: count,
	})
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		e := Entry{
			ID: row.ID, Channel: row.Channel, Kind: row.Kind, Recipient: row.Recipient,
			State: row.State, Attempts: row.Attempts, Problem: row.Problem, CreatedAt: row.CreatedAt, Expires: row.Life != 0,
		}
		if !policies[row.Channel].secret {
			e.Text = string(row.Body)
		}
		if row.State != Queued {
			e.EndedAt = row.DueAt
		} else if row.ClaimedBy != 0 {
			e.State = Sending
		}
		entries[i] = e
	}
	return store.PageOf(entries, limit, func(e Entry) string { return e.ID }), err
}

// Failed lists the failed and unknown messages of all channels, by when they ended.
func (o *Outbox) Failed(ctx context.Context, cursor string, limit int) (Page, error) {
	count, err := rowsFor(cursor, timeCursor, limit)
	if err != nil {
		return Page{}, err
	}
	params := dbgen.OutboxListEndedParams{EndedAt: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), Limit: count}
	if digits, id, ok := strings.Cut(cursor, "."); ok {
		micros, _ := strconv.ParseInt(digits, 10, 64) // its shape is checked
		params.EndedAt, params.BeforeID = time.UnixMicro(micros), id
	}
	// Read each channel and state from the dispatchers' index and merge them: an index for this list would slow every insert.
	var entries []Entry
	for _, params.Channel = range channels {
		for _, params.State = range []State{Failed, Unknown} {
			rows, err := o.db.OutboxListEnded(ctx, params)
			if err != nil {
				return Page{}, err
			}
			for _, row := range rows {
				entries = append(entries, Entry{
					ID: row.ID, Channel: params.Channel, Kind: row.Kind, Recipient: row.Recipient, State: params.State,
					Attempts: row.Attempts, Problem: row.Problem, CreatedAt: row.CreatedAt, EndedAt: row.DueAt, Expires: row.Life != 0,
				})
			}
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.EndedAt.Compare(a.EndedAt), cmp.Compare(b.ID, a.ID)) })
	return store.PageOf(entries, limit, func(e Entry) string { return fmt.Sprintf("%d.%s", e.EndedAt.UnixMicro(), e.ID) }), nil
}

// Retry queues a failed or unknown message again, under the same id. An unknown
// SMS may then arrive twice. A message that is on its way or sent stays as it is.
func (o *Outbox) Retry(ctx context.Context, id string) error {
	row, err := o.db.OutboxGetChannel(ctx, id)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return fault.New(fault.NotFound, "no such message: it was delivered or pruned")
	case err != nil:
		return err
	case policies[row.Channel].secret:
		return fault.New(fault.InvalidTransition, "a code is never sent again; the shopper can ask for a new one")
	case row.Life != 0:
		return fault.New(fault.InvalidTransition, "this message is out of date, so it is not sent again")
	}
	defer o.wake(row.Channel)
	return o.db.OutboxRetry(ctx, id)
}

// LastSent gives a channel's latest messages that arrived, newest first.
func (o *Outbox) LastSent(ctx context.Context, channel Channel, limit int32) ([]Message, error) {
	rows, err := o.db.OutboxListSent(ctx, dbgen.OutboxListSentParams{Channel: channel, Limit: limit})
	messages := make([]Message, len(rows))
	for i, row := range rows {
		messages[i] = Message{ID: row.ID, Kind: row.Kind, Recipient: row.Recipient, Body: row.Body}
	}
	return messages, err
}
