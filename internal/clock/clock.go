// Package clock notices when the database's clock is set back, and corrects the times that were
// written while it was ahead. They would otherwise make everything last longer by the size of the step.
package clock

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

// lateWrites is how long after a step a transaction can still commit a time that was read before it.
const lateWrites = 10 * time.Second

// A Watcher follows the database's clock. Leases are not its concern: whoever finds one from the future corrects it.
type Watcher struct {
	DB     *store.DB
	Orders *order.Service
	Outbox *outbox.Outbox
}

// Check is a job for each second. After a failure the next call finds the same step.
func (w Watcher) Check(ctx context.Context) error {
	read, err := w.DB.ClockRead(ctx)
	if err != nil {
		return err
	}
	if step := read.SeenAt.Sub(read.Now); step > 0 {
		slog.Warn("the database's clock was set back; correcting the times that lie in the future", "by", step.Round(time.Second))
		if err := w.Correct(ctx, read.SeenAt, step); err != nil {
			return err
		}
		if !wait.Sleep(ctx, lateWrites) {
			return ctx.Err()
		}
		if err := w.Correct(ctx, read.SeenAt, step); err != nil {
			return err
		}
	}
	return w.DB.ClockNote(ctx, read.Now)
}

// Correct changes what was written in the future, given that the clock was set back from a time by step.
func (w Watcher) Correct(ctx context.Context, from time.Time, step time.Duration) error {
	return errors.Join(
		w.Outbox.MoveBack(ctx),
		update(ctx, w.DB.ClockMoveCodes, step),
		update(ctx, w.DB.ClockMoveFlows, step),
		update(ctx, w.DB.ClockMoveCounts, step),
		update(ctx, w.DB.ClockMovePolls, step),
		update(ctx, w.DB.ClockCapSessions, auth.SessionLife),
		update(ctx, w.DB.ClockCapAdminSessions, auth.AdminSessionLife),
		update(ctx, w.DB.ClockCapAdminLinks, auth.AdminLinkLife),
		store.ChangeInBatches(ctx, w.DB.ClockWakePaymentOrders),
		store.ChangeInBatches(ctx, w.DB.ClockWakePaymentSessions),
		w.Orders.MoveHoldsBack(ctx, from),
	)
}

// params is what sqlc makes, under many names, for a query with a duration and a limit.
type params interface {
	~struct {
		Micros int64
		Limit  int32
	}
}

func update[P params](ctx context.Context, query func(context.Context, P) (int64, error), d time.Duration) error {
	return store.ChangeInBatches(ctx, func(ctx context.Context, limit int32) (int64, error) {
		return query(ctx, P{Micros: d.Microseconds(), Limit: limit})
	})
}
