package batch

import (
	"context"
	"time"
)

// maxLoadWait is how long a read may queue before it is refused.
const maxLoadWait = 3 * time.Second

// A Loader lets one read serve many waiting readers. It is no cache: each
// reader's value is read after it asked, so a reader sees its own writes.
type Loader[K comparable, V any] struct {
	queue *Queue[*load[K, V]]
	read  func(context.Context, []K) (map[K]V, error)
}

type load[K comparable, V any] struct {
	ctx   context.Context
	key   K
	asked time.Time
	value V
	found bool
	err   error
}

// NewLoader makes a loader. read gets distinct keys, and leaves out those that have no value.
func NewLoader[K comparable, V any](read func(context.Context, []K) (map[K]V, error)) *Loader[K, V] {
	const items = 512
	l := &Loader[K, V]{read: read}
	l.queue = New(Limits{Items: items, Weight: items, Waiting: 8 * items}, l.run)
	return l
}

// Load reads one key. Readers of the same key share the value, and must not change it.
func (l *Loader[K, V]) Load(ctx context.Context, key K) (value V, found bool, err error) {
	one := &load[K, V]{ctx: ctx, key: key, asked: time.Now()}
	if err := l.queue.Do(ctx, one, 1); err != nil {
		return value, false, err
	}
	return one.value, one.found, one.err
}

// run reads nothing for callers who have left. The read is shared, so no one caller's context may cancel it.
func (l *Loader[K, V]) run(loads []*load[K, V]) {
	var keys []K
	seen := map[K]bool{}
	for _, one := range loads {
		if one.err = one.ctx.Err(); one.err == nil && !seen[one.key] {
			seen[one.key], keys = true, append(keys, one.key)
		}
	}
	var values map[K]V
	err := ErrFull
	if newest := loads[len(loads)-1]; len(keys) > 0 && time.Since(newest.asked) < maxLoadWait {
		values, err = l.read(context.Background(), keys)
	}
	for _, one := range loads {
		if one.err == nil {
			one.value, one.found = values[one.key]
			one.err = err
		}
	}
}
