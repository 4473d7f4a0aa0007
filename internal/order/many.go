package order

import (
	"context"
	"slices"
	"sync"

	"github.com/shop/shop/internal/fault"
)

// MaxMany is the most orders that take a step together.
const MaxMany = 200

// chosenIDs gives the well-formed among ids, once each and oldest first.
func chosenIDs(ids []string) ([]string, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !IsID(id) })
	if len(ids) == 0 || len(ids) > MaxMany {
		return nil, fault.New(fault.InvalidRequest, "choose from 1 to %d orders first", MaxMany)
	}
	return distinct(ids), nil
}

// GetSeveral reads the orders that exist among ids, oldest first.
func (s *Service) GetSeveral(ctx context.Context, ids []string) ([]Order, error) {
	ids, err := chosenIDs(ids)
	if err != nil {
		return nil, err
	}
	found, err := s.getMany(ctx, ids)
	var orders []Order
	for _, id := range ids {
		if o, ok := found[id]; ok {
			orders = append(orders, o)
		}
	}
	return orders, err
}

// An Outcome is what became of one of several orders.
type Outcome struct {
	ID       string
	Recorded EventKind // as in Applied
	Err      error
}

// ApplyMany takes c's step on each order, and all at once, so that they share a batch. One refusal stops no other.
// versions has the Version of each change, by id.
func (s *Service) ApplyMany(ctx context.Context, ids []string, versions map[string]int64, c Change) ([]Outcome, error) {
	ids, err := chosenIDs(ids)
	outcomes := make([]Outcome, len(ids))
	var all sync.WaitGroup
	for i, id := range ids {
		all.Go(func() {
			one := c
			one.ID, one.Version = id, versions[id]
			applied, refusal := s.Apply(ctx, one)
			outcomes[i] = Outcome{id, applied.Recorded, refusal}
		})
	}
	all.Wait()
	return outcomes, err
}
