package batch

import "time"

const (
	// crowd is the size from which a batch's callers, once woken, keep every core busy.
	crowd    = 16
	maxPause = 5 * time.Millisecond
)

// finish wakes or keeps b's callers, and says how long the next batch should gather.
func (q *Queue[T]) finish(b *batch[T]) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pause, q.blocked = min((q.pause+q.blocked)/2, maxPause), 0
	switch crowded := len(b.items) >= crowd; {
	case crowded && q.pause > maxPause/8 && q.waiting < q.limits.Items:
		b.wakeOne()
		return q.pause
	case crowded && q.limits.Linger > 0 && q.waiting >= crowd:
		q.kept = b
		b.timer = time.AfterFunc(q.limits.Linger, q.Wake)
	default:
		b.wakeOne()
	}
	return 0
}

// Blocked is told by run how long its batch waited for another node's locks.
// The next batch is likely to wait as long, and spends part of that time in the
// queue, where it can still grow: nodes that take turns then take fewer.
func (q *Queue[T]) Blocked(waited time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.blocked = max(waited, 0)
}

// Wake lets the last batch's callers go. run calls it just before its longest
// statement, so that the database and those callers work at the same time.
// Woken sooner, they would delay each short round trip that comes before it,
// and then leave a core idle during the long one.
func (q *Queue[T]) Wake() {
	q.mu.Lock()
	b := q.kept
	q.kept = nil
	q.mu.Unlock()
	if b != nil {
		b.timer.Stop()
		b.wakeOne()
	}
}
