package lock

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A queue orders one process's callers by arrival, name by name. A caller joins
// the lines of all its names at once, so two can never wait for each other.
type queue struct {
	mu    sync.Mutex
	lines map[string]*line // only of names that somebody holds or wants
}

type line struct {
	tickets []*ticket
	mark    time.Time // handed from each ticket to the next
}

// A ticket is a caller's place in the lines of its names.
type ticket struct {
	queue  *queue
	names  []string
	behind int // in how many lines it is not first
	turn   chan struct{}
}

// join takes distinct names.
func (q *queue) join(names []string) *ticket {
	t := &ticket{queue: q, names: names, turn: make(chan struct{})}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines == nil {
		q.lines = map[string]*line{}
	}
	for _, name := range names {
		l := q.lines[name]
		if l == nil {
			l = &line{}
			q.lines[name] = l
		} else {
			t.behind++
		}
		l.tickets = append(l.tickets, t)
	}
	if t.behind == 0 {
		close(t.turn)
	}
	return t
}

// await waits until t is first in all its lines.
func (t *ticket) await(ctx context.Context) error {
	select {
	case <-t.turn:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// leave must be called once, whether or not t's turn came.
func (t *ticket) leave() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	for _, name := range t.names {
		l := t.queue.lines[name]
		switch at := slices.Index(l.tickets, t); {
		case len(l.tickets) == 1:
			delete(t.queue.lines, name)
		case at > 0:
			l.tickets = slices.Delete(l.tickets, at, at+1)
		default:
			l.tickets[0], l.tickets = nil, l.tickets[1:]
			next := l.tickets[0]
			if next.behind--; next.behind == 0 {
				close(next.turn)
			}
		}
	}
}

// mark leaves a time on one of t's names, for those behind it to read.
func (t *ticket) mark(name string, at time.Time) {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.queue.lines[name].mark = at
}

// unmark clears the marks on all t's names.
func (t *ticket) unmark() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	for _, name := range t.names {
		t.queue.lines[name].mark = time.Time{}
	}
}

func (t *ticket) marked(name string) time.Time {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.queue.lines[name].mark
}
