package order

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

const (
	patience       = 3 * time.Second // from a request's arrival to "busy", unless its batch has begun
	maxBatchLines  = 4096
	maxWaiting     = 4096
	unbatchedSlots = 16
)

var (
	errBusy = fault.Retry(fault.Busy, "the request waited three seconds for its turn", nil)
	// errOverweight asks for a batch to be divided, now that its tasks know their weight.
	errOverweight = errors.New("too many lines for one transaction")
)

// A ticket is one request's progress through a pipeline.
type ticket struct {
	deadline time.Time
	parked   <-chan struct{} // closed when the held row that stopped it comes free
	err      error
}

func (t *ticket) progress() *ticket { return t }

type task interface {
	progress() *ticket
	weight() int // in lines, as far as they are known
}

// A claim names the rows of one table that a task would lock.
type claim[T task] struct {
	held *heldRows
	keys func(T, []string) []string // appends
}

// A pipeline brings tasks to commit in batches, and keeps one task's trouble from its neighbours.
type pipeline[T task] struct {
	// commit runs one transaction and leaves each task's outcome in the task.
	commit  func(context.Context, []T) error
	claims  []claim[T]
	observe func(size int, took time.Duration)

	queue *batch.Queue[T]
	slots chan struct{} // in place of the queue, when batching is off
}

func newPipeline[T task](config Config, endpoint, strategy string, commit func(context.Context, []T) error, claims ...claim[T]) *pipeline[T] {
	p := &pipeline[T]{commit: commit, claims: claims, observe: func(size int, took time.Duration) {
		if config.Observe != nil {
			config.Observe(BatchReport{endpoint, strategy, size, took})
		}
	}}
	if config.MaxBatch == 1 {
		p.slots = make(chan struct{}, unbatchedSlots)
	} else {
		p.queue = batch.New(batch.Limits{Items: config.MaxBatch, Weight: maxBatchLines, Waiting: maxWaiting}, p.run)
	}
	return p
}

// submit returns t's outcome. Once t is in a batch, ctx no longer matters: a
// caller that hangs up must not cancel its neighbours.
func (p *pipeline[T]) submit(ctx context.Context, t T) error {
	ticket := t.progress()
	ticket.deadline = time.Now().Add(patience)
	for {
		ticket.parked = nil
		if err := p.enter(t); err != nil {
			return err
		}
		if ticket.parked == nil {
			return ticket.err
		}
		select {
		case <-ticket.parked:
		case <-time.After(time.Until(ticket.deadline)):
			return errBusy
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *pipeline[T]) enter(t T) error {
	if p.queue != nil {
		return p.queue.Do(t, t.weight())
	}
	select {
	case p.slots <- struct{}{}:
	case <-time.After(time.Until(t.progress().deadline)):
		return errBusy
	}
	defer func() { <-p.slots }()
	p.run([]T{t})
	return nil
}

func (p *pipeline[T]) waiting() int {
	if p.queue == nil {
		return 0
	}
	return p.queue.Waiting()
}

// lockedIn notes how long a locking read took. What so many rows do not explain was spent waiting.
func (p *pipeline[T]) lockedIn(took time.Duration, rows int) {
	if p.queue != nil {
		p.queue.Blocked(took - time.Millisecond - time.Duration(rows)*10*time.Microsecond)
	}
}

// run settles or parks every task. The store's timeouts bound it, so it needs no context.
func (p *pipeline[T]) run(tasks []T) {
	ctx := context.Background()
	for tasks = p.ready(tasks); len(tasks) > 0; tasks = p.ready(tasks) {
		start := time.Now()
		err := p.commit(ctx, tasks)
		p.observe(len(tasks), time.Since(start))
		if errors.Is(err, errParks) {
			continue
		}
		if store.IsLockTimeout(err) || errors.Is(err, lock.ErrHeld) {
			if err = p.findHeld(ctx, tasks); err == nil {
				continue
			}
		}
		if errors.Is(err, errOverweight) {
			p.runInParts(tasks)
		} else if err != nil {
			p.fail(tasks, err)
		}
		return
	}
}

func (p *pipeline[T]) runInParts(tasks []T) {
	from, lines := 0, 0
	for i, t := range tasks {
		if lines += t.weight(); lines > maxBatchLines && i > from {
			p.run(tasks[from:i])
			from, lines = i, t.weight()
		}
	}
	p.run(tasks[from:])
}

// ready drops the tasks that are out of time, and parks those that would wait for a held row.
func (p *pipeline[T]) ready(tasks []T) []T {
	now := time.Now()
	return slices.DeleteFunc(tasks, func(t T) bool {
		ticket := t.progress()
		ticket.err = errBusy // until a commit says otherwise
		if now.After(ticket.deadline) {
			return true
		}
		for _, c := range p.claims {
			if ticket.parked == nil && c.held.some() {
				ticket.parked = c.held.freed(c.keys(t, nil))
			}
		}
		return ticket.parked != nil
	})
}

func (p *pipeline[T]) findHeld(ctx context.Context, tasks []T) error {
	for _, c := range p.claims {
		var keys []string
		for _, t := range tasks {
			keys = c.keys(t, keys)
		}
		if err := c.held.find(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// fail gives err to the tasks, unless one of them may be its cause: then it halves the batch until that one is alone.
func (p *pipeline[T]) fail(tasks []T, err error) {
	if len(tasks) > 1 && store.Refusal(err).Code == fault.Internal {
		p.run(tasks[:len(tasks)/2])
		p.run(tasks[len(tasks)/2:])
		return
	}
	for _, t := range tasks {
		t.progress().err = err
	}
}

// distinct sorts keys in place and drops repeats.
func distinct(keys []string) []string {
	slices.Sort(keys)
	return slices.Compact(keys)
}

func prefixed(prefix string, keys []string) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = prefix + key
	}
	return names
}
