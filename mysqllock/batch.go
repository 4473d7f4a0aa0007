package mysqllock

import (
	"runtime"
	"sync"
	"time"
)

const (
	maxBatch = 256
	// slowBatch is how long a batch may delay the next. It may be waiting for one locked row.
	slowBatch = 100 * time.Millisecond
)

// A batcher lets calls share a statement and its commit. It has no timer: a
// batch is the calls that arrived while the one before was running.
type batcher[Call any] struct {
	run func([]*Call)

	mu      sync.Mutex
	pending []*Call
	done    []chan struct{} // of each pending call
	running bool
}

// add queues a call. The channel is closed when the call's batch has run.
func (b *batcher[Call]) add(call *Call) <-chan struct{} {
	done := make(chan struct{})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending, b.done = append(b.pending, call), append(b.done, done)
	if !b.running {
		b.running = true
		go b.drain()
	}
	return done
}

func (b *batcher[Call]) drain() {
	for {
		runtime.Gosched() // lets callers that the last batch woke join this one
		calls, done := b.next()
		if len(calls) == 0 {
			return
		}
		successor := time.AfterFunc(slowBatch, b.drain)
		b.run(calls)
		for _, c := range done {
			close(c)
		}
		if !successor.Stop() {
			return
		}
	}
}

func (b *batcher[Call]) next() (calls []*Call, done []chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.pending), maxBatch)
	calls, done = b.pending[:n:n], b.done[:n:n]
	b.pending, b.done = b.pending[n:], b.done[n:]
	if b.running = n > 0; !b.running {
		b.pending, b.done = nil, nil
	}
	return calls, done
}
