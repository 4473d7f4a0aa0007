package payment

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/dbgen"
)

const (
	// workers keep a queue at the provider's rate limit while a call takes up to a second and a half.
	workers   = 32
	queuePoll = 100 * time.Millisecond

	maxOpenPause = 15 * time.Second
	maxSyncPause = 10 * time.Minute
)

// Work makes the calls to the provider that are due, until ctx ends or the database fails.
// Pages are opened from a queue of their own, so that a crowd of buyers delays no payment.
func (s *Service) Work(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return drain(ctx, s.db.PaymentSessionListDue, func(row dbgen.PaymentSession) string { return row.OrderID }, s.open)
	})
	group.Go(func() error {
		return drain(ctx, s.db.PaymentOrderListDue, func(row dbgen.PaymentOrder) string { return row.OrderID }, s.syncAndReschedule)
	})
	return group.Wait()
}

// drain runs do for the rows that are due, on one row of an order at a time. Unless it fails, do leaves its row no longer due.
func drain[Row any](ctx context.Context, due func(context.Context, int32) ([]Row, error), orderOf func(Row) string, do func(context.Context, Row) error) error {
	type outcome struct {
		orderID string
		err     error
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	busy, ended := map[string]bool{}, make(chan outcome, workers)
	for {
		rows, err := due(ctx, workers)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if id := orderOf(row); !busy[id] && len(busy) < workers {
				busy[id] = true
				running.Go(func() { ended <- outcome{id, do(ctx, row)} })
			}
		}
		for poll := time.After(queuePoll); poll != nil || len(ended) > 0; poll = nil {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-poll:
			case one := <-ended:
				if delete(busy, one.orderID); one.err != nil {
					return one.err
				}
			}
		}
	}
}

// afterFailure counts a failure, and says how long to pause. Being throttled does not count: the provider works.
func afterFailure(failures int64, err error, most time.Duration) (int64, time.Duration) {
	if !errors.Is(err, ErrThrottled) {
		failures++
	}
	pause := min(time.Second/2<<min(failures, 20), most)
	return failures, pause/2 + rand.N(pause/2)
}

func (s *Service) syncAndReschedule(ctx context.Context, row dbgen.PaymentOrder) error {
	next, err := s.sync(ctx, row.OrderID)
	var failures int64
	if err != nil {
		if failures, next = afterFailure(row.Failures, err, maxSyncPause); failures == stuckAfter && ctx.Err() == nil {
			slog.Warn("an order cannot be compared with the payment provider; still trying", "order", row.OrderID, "error", err)
		}
	}
	return s.db.PaymentOrderFinish(ctx, dbgen.PaymentOrderFinishParams{
		OrderID: row.OrderID, Wakes: row.Wakes, AfterMicros: next.Microseconds(), Failures: failures, Problem: problemOf(err),
	})
}
