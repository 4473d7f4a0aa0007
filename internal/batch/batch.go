// Package batch gathers concurrent calls into batches.
//
// A batch is whatever arrived while the last one ran: a lone call runs at once,
// and batches grow by themselves as the load does. Only large ones that wait for
// another node are paced.
package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// Limits bound a queue.
type Limits struct {
	Items   int // in one batch
	Weight  int // of one batch; a heavier item goes alone
	Waiting int // items in the queue, past which Do refuses
	// Unbatched is how many run at once if Items is 1, which turns batching off.
	Unbatched int
}

// ErrFull is Do's quick refusal.
var ErrFull = errors.New("too many requests are waiting")

// A Queue runs one batch at a time, or several lone items, in order of arrival. Idle, it has no goroutine.
type Queue[T any] struct {
	limits Limits
	run    func([]T)
	most   int // batches that run at once

	mu                   sync.Mutex
	batches              []*batch[T]
	waiting              int
	running              int
	blocked, pause, rest time.Duration
}

type batch[T any] struct {
	items  []T
	weight int
	done   chan struct{}
	err    error // from a panic
}

// wakeOne wakes one caller, who wakes the next. All at once they would fill Go's
// run queues, and the database's answer to the next batch would wait behind them.
func (b *batch[T]) wakeOne() { b.done <- struct{}{} }

// New makes a queue. run leaves each item's result in the item, and must return in bounded time.
func New[T any](limits Limits, run func([]T)) *Queue[T] {
	q := &Queue[T]{limits: limits, run: run, most: 1}
	if limits.Items == 1 {
		q.most = max(limits.Unbatched, 1)
	}
	return q
}

// Do returns when a batch that holds item has run. That batch starts after Do was called.
// If it panics, its callers get an error, and later batches run as usual.
// If ctx ends first, Do returns at once, and the batch still runs with item.
func (q *Queue[T]) Do(ctx context.Context, item T, weight int) error {
	b, err := q.add(item, weight)
	if err != nil {
		return err
	}
	select {
	case <-b.done:
		b.wakeOne()
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Waiting is the number of items whose batch has not begun.
func (q *Queue[T]) Waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting
}

func (q *Queue[T]) add(item T, weight int) (*batch[T], error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting >= q.limits.Waiting {
		return nil, ErrFull
	}
	last := len(q.batches) - 1
	if last < 0 || len(q.batches[last].items) >= q.limits.Items || q.batches[last].weight+weight > q.limits.Weight {
		q.batches = append(q.batches, &batch[T]{done: make(chan struct{}, 1)})
		last++
	}
	b := q.batches[last]
	b.items = append(b.items, item)
	b.weight += weight
	q.waiting++
	if q.running < q.most {
		q.running++
		go q.drain()
	}
	return b, nil
}

func (q *Queue[T]) drain() {
	for b := q.next(); b != nil; b = q.next() {
		q.runOne(b)
		b.wakeOne()
		time.Sleep(q.pauseAfter(len(b.items)))
	}
}

func (q *Queue[T]) next() *batch[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.batches) == 0 {
		q.running--
		return nil
	}
	b := q.batches[0]
	q.batches[0], q.batches = nil, q.batches[1:]
	q.waiting -= len(b.items)
	return b
}

func (q *Queue[T]) runOne(b *batch[T]) {
	defer func() {
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	q.run(b.items)
}
