package outbox

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// MoveBack treats the messages that were queued in the future as queued now.
// After the database's clock is set back, they would otherwise wait for it to catch up.
func (o *Outbox) MoveBack(ctx context.Context) error {
	for _, channel := range channels {
		err := store.ChangeInBatches(ctx, func(ctx context.Context, limit int32) (int64, error) {
			ids, err := o.db.OutboxListFuture(ctx, dbgen.OutboxListFutureParams{Channel: channel, Limit: limit})
			if err != nil || len(ids) == 0 {
				return 0, err
			}
			return o.db.OutboxMoveBack(ctx, ids)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
