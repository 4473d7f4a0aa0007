package upload

import (
	"context"
	"time"

	"github.com/shop/shop/internal/fault"
)

// reading lets one file at a time be read in this process, as a large one takes hundreds of megabytes.
var reading = make(chan struct{}, 1)

// maxSharedPlan is the most memory that a running import may take while another file is read. A larger one keeps its turn.
const maxSharedPlan = 32 << 20

const maxTurnWait = time.Minute

var errNoTurn = &fault.Error{Code: fault.Busy, Detail: "the shop is reading or importing another file; try again in a minute", RetryAfter: maxTurnWait}

// takeTurn waits until no other file is being read. The caller must call done.
func takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case reading <- struct{}{}:
		return func() { <-reading }, nil
	case <-time.After(maxTurnWait):
		return nil, errNoTurn
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
