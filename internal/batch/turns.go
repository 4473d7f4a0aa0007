package batch

import (
	"context"
	"time"
)

// Turns let costly work that cannot be shared run one call at a time, in order of
// arrival, so that it takes one processor however many ask for it.
type Turns struct{ busy chan struct{} }

// NewTurns makes turns that nobody has taken.
func NewTurns() *Turns { return &Turns{busy: make(chan struct{}, 1)} }

// Do runs work in its turn. It runs nothing if ctx ends first, or if it has waited
// as long as a read may, which gives ErrFull.
func (t *Turns) Do(ctx context.Context, work func()) error {
	select {
	case t.busy <- struct{}{}:
		defer func() { <-t.busy }()
		if ctx.Err() == nil {
			work()
			return nil
		}
	case <-time.After(maxLoadWait):
		return ErrFull
	case <-ctx.Done():
	}
	return ctx.Err()
}
