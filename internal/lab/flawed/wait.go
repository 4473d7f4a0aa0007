package flawed

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

const (
	lockPatience     = time.Second
	minPoll, maxPoll = 500 * time.Microsecond, 4 * time.Millisecond
)

var errLocked = fault.Retry(fault.Busy, "another buyer has the lock", nil)

// mutexes has a mutex for each name.
type mutexes struct{ byName sync.Map }

func (m *mutexes) lock(name string) (unlock func()) {
	stored, _ := m.byName.LoadOrStore(name, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// inserted reads the outcome of an insert that others race for.
func inserted(err error) (bool, error) {
	if store.IsDuplicate(err) || store.IsDeadlock(err) {
		return false, nil
	}
	return err == nil, err
}

// pollInTurn lets one of a node's waiters ask at a time, or their inserts would
// mostly deadlock each other. The holder is not among them, so this guards nothing.
func (m *mutexes) pollInTurn(name string, try func() (took bool, err error)) error {
	defer m.lock(name)()
	return poll(try)
}

func poll(try func() (took bool, err error)) error {
	start := time.Now()
	for pause := minPoll; time.Since(start) < lockPatience; pause = min(2*pause, maxPoll) {
		if took, err := try(); took || err != nil && !store.IsDeadlock(err) {
			return err
		}
		time.Sleep(pause/2 + rand.N(pause))
	}
	return errLocked
}

// unlock outlasts contention: a lock that stayed behind would be a second fault.
func unlock(remove func() error) {
	err := remove()
	for store.IsDeadlock(err) || store.IsLockTimeout(err) {
		err = remove()
	}
}
