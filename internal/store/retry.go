package store

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	retryBudget = 3 * time.Second
	maxBackOff  = 20 * time.Millisecond
)

// Stats counts why transactions did not commit at the first attempt.
type Stats struct {
	Conflicts    atomic.Int64 // a version had moved
	Deadlocks    atomic.Int64
	LockTimeouts atomic.Int64
	Retries      atomic.Int64
}

// Retry calls try again for as long as again accepts its error, for up to three
// seconds. The first retry is immediate, and later ones wait a little.
func (db *DB) Retry(try func() error, again func(error) bool) error {
	start := time.Now()
	for attempt := 0; ; attempt++ {
		err := try()
		db.Stats.record(err)
		if err == nil || !again(err) || time.Since(start) > retryBudget {
			return err
		}
		db.Stats.Retries.Add(1)
		if attempt > 0 {
			time.Sleep(rand.N(min(time.Duration(attempt)*time.Millisecond, maxBackOff)))
		}
	}
}

// IsLostRace reports whether a transaction was undone in favour of another: by a version check, or as a deadlock.
func IsLostRace(err error) bool { return errors.Is(err, ErrConflict) || IsDeadlock(err) }

func (s *Stats) record(err error) {
	switch {
	case errors.Is(err, ErrConflict):
		s.Conflicts.Add(1)
	case IsDeadlock(err):
		s.Deadlocks.Add(1)
	case IsLockTimeout(err):
		s.LockTimeouts.Add(1)
	}
}
