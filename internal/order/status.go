package order

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A Changer changes orders under one strategy.
type Changer struct {
	service  *Service
	strategy StatusStrategy
	pipeline *pipeline[*changeTask]
	locked   *lockedRows // products
}

// A changeTask is a change on its way to a result.
type changeTask struct {
	taskState
	buyerUse
	Change
	moves  []Line // whose stock the step may move; known once the order has been read
	result Applied
}

func (t *changeTask) weight() int { return len(t.moves) }

func newChanger(s *Service, strategy StatusStrategy, lockedOrders, lockedProducts *lockedRows) *Changer {
	c := &Changer{service: s, strategy: strategy, locked: lockedProducts}
	c.pipeline = newPipeline(s.config, StatusEndpoint, strategy.Name, c.commit,
		table[*changeTask]{lockedOrders, func(one *changeTask, ids []string) []string { return append(ids, one.ID) }},
		table[*changeTask]{lockedProducts, func(one *changeTask, skus []string) []string { return appendSKUs(skus, one.moves) }},
		table[*changeTask]{s.lockedBuyers, (*changeTask).appendBuyers})
	return c
}

// Strategy is the name of the changer's strategy.
func (c *Changer) Strategy() string { return c.strategy.Name }

// Apply takes a step and returns the order after it. Repeating a step changes nothing.
func (c *Changer) Apply(ctx context.Context, change Change) (_ Applied, err error) {
	if report := c.service.config.Changed; report != nil {
		defer func() { report(change.Step, err) }()
	}
	if err := change.normalize(ctx, c.service.inventory); err != nil {
		return Applied{}, err
	}
	one := &changeTask{Change: change}
	if err := c.pipeline.submit(ctx, one); err != nil {
		return Applied{}, err
	}
	return one.result, nil
}

// commit locks orders before products, as every writer does.
func (c *Changer) commit(ctx context.Context, tasks []*changeTask) error {
	ids := make([]string, len(tasks))
	for i, one := range tasks {
		ids[i] = one.ID
	}
	ids = distinct(ids)
	// A return may free a limit and write no product, so no version would show that the limit was set meanwhile.
	returns := slices.ContainsFunc(tasks, func(t *changeTask) bool { return t.Step == Refund || t.Step == AddRefund || t.Step == Erase })
	return c.strategy.Guard.Do(ctx, prefixed("order:", ids), func(tx *store.Tx, forUpdate bool) error {
		forUpdate = forUpdate || returns
		b, err := readStatusBatch(ctx, tx, ids, forUpdate)
		if err != nil {
			return err
		}
		b.rates = c.service.config.Rates
		if err := b.readOverwritten(ctx, tx, tasks); err != nil {
			return err
		}
		if err := b.readStock(ctx, tx, c.service, c.locked, tasks, forUpdate); err != nil {
			return err
		}
		for _, one := range tasks {
			if !one.setAside(one.state()) {
				one.result, one.err = b.decide(&one.Change)
			}
		}
		if !forUpdate {
			if err := b.checkRefusals(ctx, tx, tasks); err != nil {
				return err
			}
		}
		return c.write(ctx, tx, b)
	})
}

// checkRefusals fails if an order that was refused for stock or a limit has changed since it was read.
// Another node may have taken the very same step, and a refusal writes nothing that would show it.
func (b *statusBatch) checkRefusals(ctx context.Context, tx *store.Tx, tasks []*changeTask) error {
	var ids []string
	for _, one := range tasks {
		if code := fault.CodeOf(one.err); code == fault.OutOfStock || code == fault.LimitExceeded {
			ids = append(ids, one.ID)
		}
	}
	if ids == nil {
		return nil
	}
	rows, err := tx.OrderGetMany(ctx, distinct(ids))
	for _, row := range rows {
		if slices.ContainsFunc(b.read, func(o Order) bool { return o.ID == row.Order.ID && o.Version != row.Order.Version }) {
			return store.ErrConflict
		}
	}
	return err
}

func (c *Changer) write(ctx context.Context, tx *store.Tx, b *statusBatch) error {
	updates := b.updates()
	if len(updates) == 0 {
		return b.tallies.save(ctx, tx, true) // a refusal may have counted a long history
	}
	if err := c.strategy.WriteOrders(ctx, tx, updates); err != nil {
		return err
	}
	if err := b.ledger.Save(ctx, c.strategy.Write); err != nil {
		return err
	}
	if err := b.tallies.save(ctx, tx, true); err != nil {
		return err
	}
	return c.service.config.Announce(ctx, tx, b.announcements)
}
