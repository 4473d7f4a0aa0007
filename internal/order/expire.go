package order

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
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
		expiries := list.Map(due, func(row dbgen.OrdersDueRow) Change { return Change{ID: row.ID, Step: expire} })
		failure = cmp.Or(failure, s.applyAsBatch(expiries, fault.InvalidTransition, fault.Busy)) // paid just in time, or held up
		after.AfterTime, after.AfterID = due[len(due)-1].ExpiresAt, due[len(due)-1].ID
	}
}

// applyAsBatch takes steps past the queue, since they are a batch already. It gives the first error whose code is not expected.
func (s *Service) applyAsBatch(changes []Change, expected ...fault.Code) error {
	deadline := time.Now().Add(maxWait)
	batch := list.Map(changes, func(c Change) *changeTask { return &changeTask{taskState: taskState{deadline: deadline}, Change: c} })
	s.changers.Default().pipeline.run(slices.Clone(batch))
	for _, one := range batch {
		if one.err != nil && !slices.Contains(expected, fault.CodeOf(one.err)) {
			return one.err
		}
	}
	return nil
}
