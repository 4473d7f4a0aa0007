package outbox

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A Backlog is how far behind a channel is, on all nodes together.
type Backlog struct {
	Channel Channel
	Lag     time.Duration // how long the message at the front has been due
	// Queued includes the messages that wait out a back-off. Each count stops at MaxCount.
	Queued, Failed, Unknown int64
}

// MaxCount keeps Backlogs quick however many messages there are.
const MaxCount = 100_000

// Backlogs describes every channel.
func (o *Outbox) Backlogs(ctx context.Context) ([]Backlog, error) {
	backlogs := make([]Backlog, len(channels))
	for i, channel := range channels {
		b := &backlogs[i]
		b.Channel = channel
		front, err := o.db.OutboxGetFront(ctx, dbgen.OutboxGetFrontParams{Channel: channel, DueSince: queueStart})
		if store.UnlessNoRows(err) != nil {
			return nil, err
		}
		b.Lag = time.Duration(front.LagMicros) * time.Microsecond
		for state, count := range map[State]*int64{Queued: &b.Queued, Failed: &b.Failed, Unknown: &b.Unknown} {
			if *count, err = o.db.OutboxCount(ctx, dbgen.OutboxCountParams{State: state, Channel: channel, Limit: MaxCount}); err != nil {
				return nil, err
			}
		}
	}
	return backlogs, nil
}

// Queued counts a channel's messages that are on their way or wait out a back-off, up to most.
func (o *Outbox) Queued(ctx context.Context, channel Channel, most int32) (int64, error) {
	return o.db.OutboxCount(ctx, dbgen.OutboxCountParams{State: Queued, Channel: channel, Limit: most})
}

// Problem says why the queued message that is due last has not arrived, if it has been tried.
func (o *Outbox) Problem(ctx context.Context, channel Channel) (string, error) {
	problem, err := o.db.OutboxGetLastProblem(ctx, channel)
	return problem, store.UnlessNoRows(err)
}

// keepDays has no entry for Queued: a node that is set up to send those may start later.
var keepDays = map[State]int64{Sent: 7, Failed: 30, Unknown: 30}

// Prune deletes the messages that ended long ago.
func (o *Outbox) Prune(ctx context.Context) error {
	for _, channel := range channels {
		for state, days := range keepDays {
			err := store.ChangeInBatches(ctx, func(ctx context.Context, limit int32) (int64, error) {
				return o.prune(ctx, dbgen.OutboxLockOldParams{State: state, Channel: channel, Days: days, Limit: limit})
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Outbox) prune(ctx context.Context, old dbgen.OutboxLockOldParams) (deleted int64, err error) {
	err = o.db.Transact(ctx, func(tx *store.Tx) error {
		ids, err := tx.OutboxLockOld(ctx, old)
		if deleted = int64(len(ids)); err != nil || deleted == 0 {
			return err
		}
		return tx.OutboxDelete(ctx, ids)
	})
	return deleted, err
}
