package batch

import (
	"context"
	"time"
)

// loadPatience is how long a read may queue before its caller is better served by a refusal.
const loadPatience = 3 * time.Second

// A Loader lets one read serve many waiting readers. It is no cache: each
// reader's value is read after it asked, so a reader sees its own writes.
type Loader[K comparable, V any] struct {
	queue *Queue[*load[K, V]]
}

type load[K comparable, V any] struct {
	key   K
	asked time.Time
	value V
	found bool
	err   error
}

// NewLoader makes a loader. read gets distinct keys, and leaves out those that have no value.
func NewLoader[K comparable, V any](read func(context.Context, []K) (map[K]V, error)) *Loader[K, V] {
	const items = 512
	return &Loader[K, V]{New(Limits{Items: items, Weight: items, Waiting: 8 * items}, func(loads []*load[K, V]) {
		var keys []K
		seen := map[K]bool{}
		for _, l := range loads {
			if !seen[l.key] {
				seen[l.key], keys = true, append(keys, l.key)
			}
		}
		var values map[K]V
		err := ErrFull
		if newest := loads[len(loads)-1]; time.Since(newest.asked) < loadPatience {
			values, err = read(context.Background(), keys)
		}
		for _, l := range loads {
			l.value, l.found = values[l.key]
			l.err = err
		}
	})}
}

// Load reads one key. Readers of the same key share the value, and must not change it.
func (l *Loader[K, V]) Load(key K) (value V, found bool, err error) {
	one := &load[K, V]{key: key, asked: time.Now()}
	if err := l.queue.Do(one, 1); err != nil {
		return value, false, err
	}
	return one.value, one.found, one.err
}
