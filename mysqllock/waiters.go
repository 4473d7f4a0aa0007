package mysqllock

import (
	"container/list"
	"sync"
	"time"
)

// maxRun is how long a process passes a name among its own waiters before it leaves it free for others.
const maxRun = time.Second

// waiters orders a Locker's callers by arrival, name by name.
type waiters struct {
	mu     sync.Mutex
	queues map[string]*queue // only of names that somebody holds or waits for
}

type queue struct {
	list.List // of *waiter; the first holds the name, or polls for it
	// runStart is since when this process has had the name. Only the first waiter uses it.
	runStart time.Time
}

type waiter struct {
	request
	queue   *queue
	element *list.Element
	// turn receives once, when the waiter becomes first: the lease if it was handed over, or nil.
	turn chan *lease
}

func (r request) join() *waiter {
	all := &r.waiters
	all.mu.Lock()
	defer all.mu.Unlock()
	w := &waiter{request: r, queue: all.queues[r.key], turn: make(chan *lease, 1)}
	if w.queue == nil {
		if all.queues == nil {
			all.queues = map[string]*queue{}
		}
		w.queue = &queue{}
		all.queues[r.key] = w.queue
		w.turn <- nil
	}
	w.element = w.queue.PushBack(w)
	return w
}

// leaveEarly takes w out of its queue, unless its turn has come.
func (w *waiter) leaveEarly() bool {
	w.waiters.mu.Lock()
	defer w.waiters.mu.Unlock()
	if w.queue.Front() == w.element {
		return false
	}
	w.queue.Remove(w.element)
	return true
}

// leave ends the first waiter's turn.
func (w *waiter) leave() {
	w.waiters.mu.Lock()
	defer w.waiters.mu.Unlock()
	w.queue.Remove(w.element)
	if next := w.queue.Front(); next != nil {
		next.Value.(*waiter).turn <- nil
	} else {
		delete(w.waiters.queues, w.key)
	}
}

// handOver ends the first waiter's turn by giving its lease to the next, if that can use it as
// it is. This takes no statement: the name stays held, and the next token is from the reserve.
func (w *waiter) handOver(held *lease) bool {
	if w.AtLeast > 0 || time.Since(w.queue.runStart) >= maxRun || !held.reusable() {
		return false
	}
	w.waiters.mu.Lock()
	defer w.waiters.mu.Unlock()
	if w.element.Next() == nil {
		return false
	}
	next := w.element.Next().Value.(*waiter)
	if next.Kind != w.Kind || next.TTL != w.TTL || next.AtLeast > 0 {
		return false
	}
	w.noteToken(held.token.Add(1))
	w.queue.Remove(w.element)
	next.turn <- held
	return true
}
