package order

import (
	"cmp"
	"context"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A Change asks for a step on an order.
type Change struct {
	ID        string
	Step      Step
	Actor     string // who asks, for the history
	Reference string // of the payment, with Pay
	Amount    *int64 // with Pay; if set, it must be the order's total
	Restock   bool   // with Refund: shipped goods came back
	Location  string // with Ship and Refund; "" is main
	Version   int64  // if set, the version of the order that the caller saw; any other is refused as Stale
}

// Applied is an order after a step.
type Applied struct {
	Order
	Recorded EventKind // what the step added to the history; empty if it changed nothing
}

func (c Change) check() error {
	if !IsID(c.ID) {
		return errNotFound(c.ID)
	}
	if !slices.Contains([]Step{Pay, Cancel, Ship, Refund, Settle}, c.Step) {
		return fault.Invalid("step", "must be pay, cancel, ship, refund or settle")
	}
	if c.Amount != nil && *c.Amount < 0 {
		return fault.Invalid("amount", "must not be negative")
	}
	return cmp.Or(fault.CheckBytes("reference", c.Reference, MaxText), fault.CheckLine("actor", c.Actor, MaxText))
}

// A Changer changes the status of orders under one strategy.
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
	if err := cmp.Or(change.check(), c.service.inventory.CheckLocation(ctx, "location", change.Location)); err != nil {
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
	return c.strategy.Guard.Do(ctx, prefixed("order:", ids), func(tx *store.Tx, forUpdate bool) error {
		b, err := readStatusBatch(ctx, tx, ids, forUpdate)
		if err != nil {
			return err
		}
		if err := b.readStock(ctx, tx, c.service, c.locked, tasks, forUpdate); err != nil {
			return err
		}
		for _, one := range tasks {
			if !one.setAside(one.state()) {
				one.err = b.decide(one)
			}
		}
		return c.write(ctx, tx, b)
	})
}

func (c *Changer) write(ctx context.Context, tx *store.Tx, b *statusBatch) error {
	updates := b.updates()
	if len(updates) == 0 {
		return b.buyers.save(ctx, tx) // a refusal may have counted a long history
	}
	if err := c.strategy.WriteOrders(ctx, tx, updates); err != nil {
		return err
	}
	if err := b.ledger.Save(ctx, c.strategy.Write); err != nil {
		return err
	}
	if err := b.buyers.save(ctx, tx); err != nil || c.service.config.Announce == nil {
		return err
	}
	return c.service.config.Announce(ctx, tx, b.announcements)
}
