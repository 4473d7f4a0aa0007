package order

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

const (
	maxWait       = 3 * time.Second // from a request's arrival to "busy", unless its batch has begun
	maxBatchLines = 4096
	maxSmallLines = 128 // a request with more goes to the queue of large ones
	maxWaiting    = 4096
	maxRest       = 50 * time.Millisecond

	// UnbatchedSlots is how many transactions a node runs at once when batching is off.
	UnbatchedSlots = 16
)

var (
	errBusy = fault.Retry(fault.Busy, "the request waited three seconds for its turn", nil)
	// errOverweight asks for a batch to be divided, now that its tasks know their weight.
	errOverweight = errors.New("too many lines for one transaction")
)

// A taskState is one request's progress through a pipeline.
type taskState struct {
	deadline time.Time
	unlocked <-chan struct{} // closed when the row that it waits for is free, or counted
	err      error
}

func (t *taskState) state() *taskState { return t }

type task interface {
	state() *taskState
	weight() int // in lines, as far as they are known
}

func isLarge(t task) bool { return t.weight() > maxSmallLines }

// A table is one in which tasks lock rows.
type table[T task] struct {
	locked     *lockedRows
	appendKeys func(T, []string) []string // of the rows that a task would lock
}

// A pipeline commits tasks in batches. It decides which tasks share a transaction,
// so that one that meets a locked row or is rejected by the server fails no other.
type pipeline[T task] struct {
	// commit runs one transaction and leaves each task's outcome in the task.
	commit  func(context.Context, []T) error
	tables  []table[T]
	observe func(size int, took time.Duration)

	// Large requests run beside the others, which so wait for them only where they share a row.
	queue, largeQueue *batch.Queue[T]

	smallBatches atomic.Int64 // counts their starts and ends
	setAside     atomic.Int64 // at most maxWaiting
}

func newPipeline[T task](config Config, endpoint, strategy string, commit func(context.Context, []T) error, tables ...table[T]) *pipeline[T] {
	p := &pipeline[T]{commit: commit, tables: tables, observe: func(size int, took time.Duration) {
		if config.Observe != nil {
			config.Observe(BatchReport{endpoint, strategy, size, took})
		}
	}}
	limits := batch.Limits{Items: config.MaxBatch, Weight: maxBatchLines, Waiting: maxWaiting}
	p.largeQueue = batch.New(limits, p.runLarge)
	limits.Unbatched = UnbatchedSlots
	p.queue = batch.New(limits, p.runSmall)
	return p
}

// submit returns t's outcome. Once t is in a batch, ctx no longer matters: a
// caller that hangs up must not cancel the others.
func (p *pipeline[T]) submit(ctx context.Context, t T) error {
	state := t.state()
	state.deadline = time.Now().Add(maxWait)
	for {
		state.unlocked = nil
		if err := p.enter(t); err != nil {
			return err
		}
		if state.unlocked == nil {
			return state.err
		}
		if err := p.awaitRow(ctx, state); err != nil {
			return err
		}
	}
}

func (p *pipeline[T]) awaitRow(ctx context.Context, state *taskState) error {
	defer p.setAside.Add(-1)
	if p.setAside.Add(1) > maxWaiting {
		return batch.ErrFull
	}
	select {
	case <-state.unlocked:
		return nil
	case <-time.After(time.Until(state.deadline)):
		return errBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pipeline[T]) enter(t T) error {
	queue := p.queue
	if isLarge(t) {
		queue = p.largeQueue
	}
	return queue.Do(context.Background(), t, t.weight())
}

func (p *pipeline[T]) waiting() int { return p.queue.Waiting() + p.largeQueue.Waiting() }

// recordLockWait takes the time of a locking read, less what reading so many rows costs, as time spent waiting for another node.
func (p *pipeline[T]) recordLockWait(took time.Duration, rows int) {
	p.queue.Blocked(took - time.Millisecond - time.Duration(rows)*10*time.Microsecond)
}

func (p *pipeline[T]) runSmall(tasks []T) {
	p.smallBatches.Add(1)
	defer p.smallBatches.Add(1)
	p.run(tasks)
}

// runLarge leaves a fifth of the time to small requests, if there are any. Otherwise
// those that share a product with large ones would get one turn for each large batch.
func (p *pipeline[T]) runLarge(tasks []T) {
	start, before := time.Now(), p.smallBatches.Load()
	p.run(tasks)
	if p.smallBatches.Load() != before {
		p.largeQueue.Rest(min(time.Since(start)/4, maxRest))
	}
}

// run gives every task an outcome, or a locked row to wait for. The store's timeouts bound it, so it needs no context.
func (p *pipeline[T]) run(tasks []T) {
	ctx := context.Background()
	for tasks = p.ready(tasks); len(tasks) > 0; tasks = p.ready(tasks) {
		start := time.Now()
		err := p.commit(ctx, tasks)
		p.observe(len(tasks), time.Since(start))
		if store.IsLockTimeout(err) || errors.Is(err, errRowLocked) || errors.Is(err, lock.ErrHeld) {
			if err = p.findLocked(ctx, tasks); err == nil {
				continue // ready sets aside the tasks that need those rows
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

// ready drops the tasks that are out of time, and sets aside those that need a locked row.
func (p *pipeline[T]) ready(tasks []T) []T {
	now := time.Now()
	return slices.DeleteFunc(tasks, func(t T) bool {
		state := t.state()
		state.err = errBusy // until a commit says otherwise
		if now.After(state.deadline) {
			return true
		}
		for _, table := range p.tables {
			if state.unlocked == nil && table.locked.some() {
				state.unlocked = table.locked.freed(table.appendKeys(t, nil))
			}
		}
		return state.unlocked != nil
	})
}

func (p *pipeline[T]) findLocked(ctx context.Context, tasks []T) error {
	for _, table := range p.tables {
		var keys []string
		for _, t := range tasks {
			keys = table.appendKeys(t, keys)
		}
		if err := table.locked.find(ctx, keys); err != nil {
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
		t.state().err = err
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
