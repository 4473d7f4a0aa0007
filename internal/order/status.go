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
}

func (c Change) check() error {
	if !IsID(c.ID) {
		return errNotFound(c.ID)
	}
	if !slices.Contains([]Step{Pay, Cancel, Ship, Refund, Settle}, c.Step) {
		return fault.Invalid("step", "must be pay, cancel, ship, refund or settle")
	}
	return cmp.Or(fault.CheckLine("reference", c.Reference, MaxText), fault.CheckLine("actor", c.Actor, MaxText))
}

// A Stepper changes the status of orders under one strategy.
type Stepper struct {
	book     *Book
	strategy StatusStrategy
	pipeline *pipeline[*stepping]
	held     *heldRows // products
}

// A stepping is a change on its way to a result.
type stepping struct {
	ticket
	Change
	moves  []Line // whose stock the step may move; known once the order has been read
	result Order
}

func (s *stepping) weight() int { return len(s.moves) }

func newStepper(b *Book, strategy StatusStrategy, heldOrders, heldProducts *heldRows) *Stepper {
	s := &Stepper{book: b, strategy: strategy, held: heldProducts}
	s.pipeline = newPipeline(b.config, StatusEndpoint, strategy.Name, s.commit,
		claim[*stepping]{heldOrders, func(s *stepping, ids []string) []string { return append(ids, s.ID) }},
		claim[*stepping]{heldProducts, func(s *stepping, skus []string) []string { return appendSKUs(skus, s.moves) }})
	return s
}

// Strategy is the name of the stepper's strategy.
func (s *Stepper) Strategy() string { return s.strategy.Name }

// Apply takes a step and returns the order after it. Repeating a step changes nothing.
func (s *Stepper) Apply(ctx context.Context, c Change) (_ Order, err error) {
	if tell := s.book.config.Stepped; tell != nil {
		defer func() { tell(c.Step, err) }()
	}
	if err := c.check(); err != nil {
		return Order{}, err
	}
	one := &stepping{Change: c}
	if err := s.pipeline.submit(ctx, one); err != nil {
		return Order{}, err
	}
	return one.result, nil
}

// commit locks orders before products, as every writer does.
func (s *Stepper) commit(ctx context.Context, batch []*stepping) error {
	ids := make([]string, len(batch))
	for i, one := range batch {
		ids[i] = one.ID
	}
	ids = distinct(ids)
	return s.strategy.Guard.Do(ctx, prefixed("order:", ids), func(tx *store.Tx, forUpdate bool) error {
		d, err := openDocket(ctx, tx, ids, forUpdate)
		if err != nil {
			return err
		}
		if err := d.readStock(ctx, tx, s.book.inventory, s.held, batch, forUpdate); err != nil {
			return err
		}
		for _, one := range batch {
			one.err = d.decide(one)
		}
		return s.write(ctx, tx, d)
	})
}

func (s *Stepper) write(ctx context.Context, tx *store.Tx, d *docket) error {
	updates := d.updates()
	if len(updates) == 0 {
		return nil
	}
	if err := s.strategy.WriteOrders(ctx, tx, updates); err != nil {
		return err
	}
	if err := d.ledger.Save(ctx, s.strategy.Write); err != nil {
		return err
	}
	if err := d.buyers.save(ctx, tx); err != nil || s.book.config.Announce == nil {
		return err
	}
	return s.book.config.Announce(ctx, tx, d.news)
}
