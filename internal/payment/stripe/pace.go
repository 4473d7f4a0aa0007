package stripe

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/wait"
)

// throttledPause is how long an endpoint rests after Stripe has answered 429.
const throttledPause = time.Second

// A pacer spaces the calls to one endpoint. Each gap counts from when the last call
// really started, so calls that a busy machine delayed do not leave together.
type pacer struct {
	gap       time.Duration
	turn      chan struct{}
	last      time.Time // guarded by turn
	throttled atomic.Bool
}

func newPacer(perSecond int) *pacer {
	return &pacer{gap: time.Second / time.Duration(perSecond), turn: make(chan struct{}, 1)}
}

func (p *pacer) wait(ctx context.Context) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	pause := p.gap - time.Since(p.last)
	if p.throttled.Swap(false) {
		pause = throttledPause
	}
	if pause > 0 && !wait.Sleep(ctx, pause) {
		return ctx.Err()
	}
	p.last = time.Now()
	return nil
}
