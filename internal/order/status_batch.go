package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A statusBatch is one attempt at a batch of changes: the orders, and all that deciding needs.
type statusBatch struct {
	now           time.Time
	orders        []orderState // sorted by id
	byID          map[string]*orderState
	ledger        *stock.Ledger
	buyers        buyers
	announcements []Announcement
}

// An orderState is an order with its history, both as the batch has left them so far.
type orderState struct {
	Order
	history []Event
	read    Order
}

func readStatusBatch(ctx context.Context, tx *store.Tx, ids []string, forUpdate bool) (*statusBatch, error) {
	rows, err := readOrders(ctx, tx, ids, forUpdate)
	if err != nil {
		return nil, err
	}
	b := &statusBatch{orders: make([]orderState, len(rows)), byID: make(map[string]*orderState, len(rows))}
	var withHistory []string
	for i := range rows {
		order, err := orderFrom(&rows[i].Order)
		if err != nil {
			return nil, err
		}
		b.orders[i] = orderState{Order: order, read: order}
		b.byID[order.ID], b.now = &b.orders[i], rows[i].Now
		if order.Version > 1 {
			withHistory = append(withHistory, order.ID)
		}
	}
	if len(withHistory) == 0 {
		return b, nil
	}
	events, err := tx.OrderEventList(ctx, withHistory)
	for _, row := range events {
		if o := b.byID[row.OrderID]; row.Version <= o.Version { // without a lock, the order may have moved on
			o.history = append(o.history, eventFrom(row))
		}
	}
	return b, err
}

func readOrders(ctx context.Context, tx *store.Tx, ids []string, forUpdate bool) ([]dbgen.OrderGetManyRow, error) {
	if !forUpdate {
		return tx.OrderGetMany(ctx, ids)
	}
	locked, err := tx.OrderGetManyForUpdate(ctx, ids)
	rows := make([]dbgen.OrderGetManyRow, len(locked))
	for i := range locked {
		rows[i] = dbgen.OrderGetManyRow(locked[i])
	}
	return rows, err
}

// readStock reads the products that the batch may move. Paying in time moves
// none, so it never waits for a sale.
func (b *statusBatch) readStock(ctx context.Context, tx *store.Tx, s *Service, locked *lockedRows, tasks []*changeTask, forUpdate bool) (err error) {
	var skus []string
	for _, one := range tasks {
		o := b.byID[one.ID]
		one.moves, one.buyerRows = nil, nil
		if o == nil || one.Step == Settle || one.Step == Pay && o.Status != Expired {
			continue
		}
		one.moves, skus = o.Lines, appendSKUs(skus, o.Lines)
		// A refund may free a limit and write no product, so no version would show that the limit was set meanwhile.
		forUpdate = forUpdate || one.Step == Refund && o.Status != Paid
	}
	if locked.among(skus) {
		return errRowLocked
	}
	if len(skus) > maxBatchLines && len(tasks) > 1 {
		return errOverweight
	}
	skus = distinct(skus)
	if b.ledger, err = s.inventory.Open(ctx, tx, skus, forUpdate); err != nil {
		return err
	}
	for _, sku := range skus {
		if b.ledger.Account(sku) == nil {
			return fmt.Errorf("product %q was deleted from the database, but an order names it", sku)
		}
	}
	var shipped []string
	for _, one := range tasks {
		if one.Step == Ship {
			shipped = appendSKUs(shipped, one.moves)
		}
	}
	if err := b.ledger.ReadLocations(ctx, shipped); err != nil {
		return err
	}
	for _, one := range tasks {
		if one.moves != nil && one.Step != Ship { // shipped units count as paid ones do
			one.buyerRows = b.buyers.want(b.ledger, b.byID[one.ID].Customer, one.moves, nil, one.Step == Pay)
		}
	}
	return b.buyers.load(ctx, tx, s)
}

func (b *statusBatch) decide(one *changeTask) error {
	o := b.byID[one.ID]
	if o == nil {
		return errNotFound(one.ID)
	}
	known := len(o.history)
	err := b.take(o, one.Change)
	if one.result = (Applied{Order: o.Order}); len(o.history) > known {
		one.result.Recorded = o.history[known].Kind
	}
	return err
}

func (b *statusBatch) take(o *orderState, c Change) error {
	switch {
	case c.Version != 0 && c.Version != o.Version:
		return fault.New(fault.Stale, "the order has changed since you looked at it, and is now %s; nothing was done", o.Status)
	case c.Step == Pay:
		return b.pay(o, c)
	case c.Step == Settle:
		if o.Allows(Settle) {
			o.DoublePayment, o.WrongPayment = false, false
			b.record(o, c.event(EventPaymentSettled))
		}
		return nil
	case o.Allows(c.Step):
		if c.Step == Ship {
			if err := b.checkOnHand(o.Lines, c.Location); err != nil {
				return err
			}
		}
		b.advance(o, c)
		return nil
	case o.hasTaken(c.Step):
		return o.checkRepeat(c)
	default:
		return o.errInvalid(c.Step)
	}
}

func (b *statusBatch) advance(o *orderState, c Change) {
	from, t := o.Status, transitions[o.Status][c.Step]
	event := c.event(EventKind(t.to))
	if event.Restocked = t.ifRestock && c.Restock; t.effect != "" && (event.Restocked || !t.ifRestock) {
		moveLines(b.ledger, &o.Order, stock.Movement{Kind: t.effect, Location: c.Location, Reason: string(t.to), Actor: c.Actor})
	}
	o.Status, o.ExpiresAt, o.NeedsRefund = t.to, time.Time{}, false
	b.buyers.move(b.ledger, &o.Order, from)
	b.record(o, event)
}

func (c Change) event(kind EventKind) Event {
	return Event{Kind: kind, Reference: c.Reference, Actor: c.Actor}
}

func (b *statusBatch) record(o *orderState, event Event) {
	o.Version++
	event.Version, event.At = o.Version, b.now
	o.history = append(o.history, event)
	b.announcements = append(b.announcements, Announcement{o.Order, event})
}

// checkRepeat refuses the repeat of a step that asks for something else than the step did.
func (o *orderState) checkRepeat(c Change) error {
	restocked := slices.ContainsFunc(o.history, func(e Event) bool { return e.Restocked })
	unknown := slices.ContainsFunc(o.history, func(e Event) bool { return e.Kind == EventKind(Refunded) && e.restockUnknown })
	switch {
	case c.Step != Refund || !o.hasTaken(Ship) || unknown || c.Restock == restocked:
		return nil
	case restocked:
		return fault.New(fault.InvalidTransition, "the order was refunded already, and its goods were put back on sale; adjust the stock if they did not come back")
	default:
		return fault.New(fault.InvalidTransition, "the order was refunded already, and this has put nothing back on sale; adjust the stock if the goods came back")
	}
}

// hasTaken reports whether the order has had a status that step leads to.
func (o *orderState) hasTaken(step Step) bool {
	for _, byStep := range transitions {
		if t, ok := byStep[step]; ok && slices.ContainsFunc(o.history, func(e Event) bool { return e.Kind == EventKind(t.to) }) {
			return true
		}
	}
	return false
}

func (o *orderState) errInvalid(step Step) *fault.Error {
	refusal := fault.New(fault.InvalidTransition, "cannot %s an order that is %s", step, o.Status)
	if o.NeedsRefund {
		refusal.NeedsRefund = true
		refusal.Detail += needsRefundAdvice
	}
	return refusal
}

func (b *statusBatch) updates() []Update {
	var updates []Update
	for i := range b.orders {
		if o := &b.orders[i]; o.Version > o.read.Version {
			added := int(o.Version - o.read.Version)
			updates = append(updates, Update{Before: &o.read, After: &o.Order, Events: o.history[len(o.history)-added:]})
		}
	}
	return updates
}

func (b *statusBatch) checkOnHand(lines []Line, location string) error {
	var short []fault.Shortage
	for _, line := range lines {
		if a := b.ledger.Account(line.SKU); !a.Untracked() && a.OnHandAt(location) < line.Quantity {
			short = append(short, fault.Shortage{SKU: line.SKU, Requested: line.Quantity, Available: a.OnHandAt(location)})
		}
	}
	if short != nil {
		return stock.OutOfStockAt(location, short)
	}
	return nil
}
