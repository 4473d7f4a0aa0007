package batch

import "time"

const (
	minPacedBatch = 16 // a smaller batch is never held back
	maxPause      = 5 * time.Millisecond
)

// Blocked is told by run how long its batch waited for another node's locks.
// The next batch is likely to wait as long, and spends most of that time in the
// queue, where it can still grow: nodes that take turns then take fewer.
func (q *Queue[T]) Blocked(waited time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.blocked = max(waited, 0)
}

// Rest is told by run how long the next batch must wait, so that other work gets its turn.
func (q *Queue[T]) Rest(length time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.rest = length
}

// pauseAfter says how long the batch after one of this size should gather.
func (q *Queue[T]) pauseAfter(size int) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if rest := q.rest; rest > 0 {
		q.rest = 0
		return rest
	}
	// This settles at three quarters of the whole wait, and dies away when nothing blocks.
	q.pause, q.blocked = min((q.pause+q.blocked)*3/4, maxPause), 0
	if size < minPacedBatch || q.pause < maxPause/4 || q.waiting >= q.limits.Items {
		return 0
	}
	return q.pause
}
