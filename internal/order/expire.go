package order

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// expiryBatch is small enough that sales wait only milliseconds for its locks.
const expiryBatch = 500

// ExpireHolds returns the stock of every pending order whose hold has ended.
// An order that is held up is left for the next call, and does not stop the rest.
func (s *Service) ExpireHolds(ctx context.Context) error {
	var failure error
	after := dbgen.OrdersDueParams{AfterTime: store.NullTime(time.Unix(0, 0)), Limit: expiryBatch}
	for {
		due, err := s.db.OrdersDue(ctx, after)
		if err != nil || len(due) == 0 {
			return cmp.Or(err, failure)
		}
		batch := make([]*changeTask, len(due))
		deadline := time.Now().Add(maxWait)
		for i, row := range due {
			batch[i] = &changeTask{taskState: taskState{deadline: deadline}, Change: Change{ID: row.ID, Step: expire}}
		}
		s.changers.Default().pipeline.run(slices.Clone(batch)) // past the queue: this is a batch already
		for _, one := range batch {
			if code := fault.CodeOf(one.err); code != fault.InvalidTransition && code != fault.Busy { // paid just in time, or held up
				failure = cmp.Or(failure, one.err)
			}
		}
		after.AfterTime, after.AfterID = due[len(due)-1].ExpiresAt, due[len(due)-1].ID
	}
}
