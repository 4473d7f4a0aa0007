package sms

import (
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/fault"
)

const (
	maxWait    = 3 * time.Second // from a request's arrival to "busy", unless its batch has begun
	maxWaiting = 4096
)

var errBusy = fault.Retry(fault.Busy, "too many codes are being asked for or tried; try again", nil)

// A call is one request's place in a queue, and its answer.
type call struct {
	caller  context.Context
	arrived time.Time
	err     error
}

func (c *call) state() *call { return c }

type request interface{ state() *call }

// A queue lets the requests that wait share a transaction.
type queue[R request] struct {
	// commit leaves each refusal in its request. Its own error answers them all.
	commit  func(context.Context, []R) error
	batches *batch.Queue[R]
}

func newQueue[R request](maxBatch int, commit func(context.Context, []R) error) *queue[R] {
	q := &queue[R]{commit: commit}
	q.batches = batch.New(batch.Limits{Items: maxBatch, Weight: maxBatch, Waiting: maxWaiting, Unbatched: PoolSize}, q.run)
	return q
}

func (q *queue[R]) do(ctx context.Context, r R) error {
	*r.state() = call{caller: ctx, arrived: time.Now()}
	if err := q.batches.Do(ctx, r, 1); err != nil {
		return err
	}
	return r.state().err
}

// run spends no text and no try on a caller who has left. The store's timeouts bound it, so it needs no context.
func (q *queue[R]) run(requests []R) {
	for _, r := range requests {
		c := r.state()
		if c.err = c.caller.Err(); c.err == nil && time.Since(c.arrived) > maxWait {
			c.err = errBusy
		}
	}
	if requests = unanswered(requests); len(requests) == 0 {
		return
	}
	if err := q.commit(context.Background(), requests); err != nil {
		for _, r := range requests {
			r.state().err = err
		}
	}
}

func unanswered[R request](requests []R) []R {
	return slices.DeleteFunc(slices.Clone(requests), func(r R) bool { return r.state().err != nil })
}
