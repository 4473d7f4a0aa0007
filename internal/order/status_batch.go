package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// MaxEvents bounds the history that edits and parts can give an order, since it is read whole.
const MaxEvents = 500

// A statusBatch is one attempt at a batch of changes: the orders, and all that deciding needs.
type statusBatch struct {
	now           time.Time
	read, orders  []Order // sorted by id: as they were read, and as the batch has left them so far
	byID          map[string]*Order
	ledger        *stock.Ledger
	tallies       tallies
	rates         RatesFor
	announcements []Announcement
}

func readStatusBatch(ctx context.Context, tx *store.Tx, ids []string, forUpdate bool) (*statusBatch, error) {
	rows, err := readOrders(ctx, tx, ids, forUpdate)
	if err != nil {
		return nil, err
	}
	read, err := FromRows(ctx, tx, orderRows(rows))
	b := &statusBatch{read: read, orders: slices.Clone(read), byID: make(map[string]*Order, len(read))}
	for i := range b.orders {
		b.byID[b.orders[i].ID], b.now = &b.orders[i], rows[i].Now
	}
	return b, err
}

func readOrders(ctx context.Context, tx *store.Tx, ids []string, forUpdate bool) ([]dbgen.OrderGetManyRow, error) {
	if !forUpdate {
		return tx.OrderGetMany(ctx, ids)
	}
	locked, err := tx.OrderGetManyForUpdate(ctx, ids)
	return list.Map(locked, func(row dbgen.OrderGetManyForUpdateRow) dbgen.OrderGetManyRow { return dbgen.OrderGetManyRow(row) }), err
}

// noteMoves tells each task the lines whose stock it may move. Paying in time moves none, so it never waits for a sale.
func (b *statusBatch) noteMoves(tasks []*changeTask) {
	added := map[string][]Line{} // by order: what earlier edits in this batch may add
	for _, one := range tasks {
		one.moves, one.buyerRows = nil, nil
		switch o := b.byID[one.ID]; {
		case o == nil, one.Step == Settle, one.Step == FailRefund, one.Step == Withdraw, one.Step == CloseWithdrawal,
			one.Step == Pay && o.Status != Expired, one.Step == Edit && one.Edit.Lines == nil:
		case one.Step == Edit:
			added[o.ID] = append(added[o.ID], one.Edit.Lines...)
			fallthrough
		default:
			one.moves = slices.Concat(o.Lines, added[o.ID])
		}
	}
}

// readStock reads the products, locations and buyers that the batch may change.
func (b *statusBatch) readStock(ctx context.Context, tx *store.Tx, s *Service, locked *lockedRows, tasks []*changeTask, forUpdate bool) (err error) {
	b.noteMoves(tasks)
	var skus, shipped []string
	for _, one := range tasks {
		skus = appendSKUs(skus, one.moves)
		if one.Step == Ship || one.Step == AddShipment {
			shipped = appendSKUs(shipped, one.moves)
		}
	}
	if locked.among(skus) {
		return errRowLocked
	}
	if len(skus) > maxBatchLines && len(tasks) > 1 {
		return errOverweight
	}
	if b.ledger, err = s.inventory.Open(ctx, tx, distinct(skus), forUpdate); err != nil {
		return err
	}
	for _, one := range tasks {
		if one.moves == nil {
			continue
		}
		o := b.byID[one.ID]
		if i := slices.IndexFunc(o.Lines, func(l Line) bool { return b.ledger.Account(l.SKU) == nil }); i >= 0 {
			return fmt.Errorf("product %q was deleted from the database, but an order names it", o.Lines[i].SKU)
		}
		if one.Step != Ship && one.Step != AddShipment { // shipped units count as paid ones do
			one.buyerRows = b.tallies.want(b.ledger, o.Customer, one.moves, one.Step == Pay || one.Step == Edit)
		}
	}
	if err := b.ledger.ReadLocations(ctx, shipped); err != nil {
		return err
	}
	return b.tallies.load(ctx, tx, s, nil)
}

// decide takes one step in memory. A step that is refused changes nothing, except that a payment is still recorded.
func (b *statusBatch) decide(c *Change) (Applied, error) {
	o := b.byID[c.ID]
	if o == nil {
		return Applied{}, errNotFound(c.ID)
	}
	before := *o
	err := b.take(o, c)
	if o.Version == before.Version {
		return Applied{Order: *o}, err
	}
	if o.Customer == before.Customer {
		b.tallies.move(b.ledger, &before, o)
	} else { // erased: its units leave the customer
		b.tallies.move(b.ledger, &before, &Order{Customer: before.Customer})
	}
	return Applied{*o, o.Events[len(o.Events)-1].Kind}, err
}

func (b *statusBatch) take(o *Order, c *Change) error {
	if i := slices.IndexFunc(o.Events, func(e Event) bool { return e.key == c.Key }); c.Key != "" && i >= 0 {
		if o.Events[i].fingerprint != c.fingerprint() {
			return fault.New(fault.IdempotencyMismatch, "this Idempotency-Key made a different change to this order; use a new key")
		}
		return nil
	}
	if err := o.CheckVersion(c.Version); err != nil {
		return err
	}
	switch {
	case c.Step == Pay:
		return b.pay(o, c)
	case !o.Allows(c.Step):
		return o.checkRepeat(c)
	case len(o.Events) >= MaxEvents && (c.Step == Edit || c.Step == AddShipment || c.Step == AddRefund):
		return fault.New(fault.LimitExceeded, "an order can be changed at most %d times; it can still be shipped or refunded whole", MaxEvents)
	}
	switch c.Step {
	case Ship, AddShipment:
		return b.ship(o, c)
	case Refund, AddRefund:
		return b.refund(o, c)
	case Edit:
		return b.edit(o, c)
	case Settle:
		return b.record(o, c.event(EventPaymentSettled))
	case FailRefund:
		e := c.event(EventRefundFailed)
		e.Amount = *c.Amount
		return b.record(o, e)
	case Erase:
		return b.erase(o, c)
	case Withdraw:
		return b.record(o, c.event(EventWithdrawalRequested))
	case CloseWithdrawal:
		return b.record(o, c.event(EventWithdrawalClosed))
	default:
		return b.release(o, c)
	}
}

// release cancels or expires a pending order.
func (b *statusBatch) release(o *Order, c *Change) error {
	if c.Step == expire && o.ExpiresAt.After(b.now) {
		return fault.New(fault.InvalidTransition, "the hold has been extended")
	}
	to := rules[c.Step].repeats
	b.move(o, o.Waiting(), stock.Movement{Kind: stock.Release, Reason: string(to), Actor: c.Actor})
	return b.record(o, c.event(EventKind(to)))
}

// checkRepeat answers a step that the order does not allow. Only a repeat that asks for what was done is no error.
func (o *Order) checkRepeat(c *Change) error {
	if c.Step == Settle || c.Step == Erase || c.Step == CloseWithdrawal || c.Step == Withdraw && !o.WithdrawnAt.IsZero() {
		return nil
	}
	if !o.hasTaken(c.Step) {
		return o.errInvalid(c.Step)
	}
	if c.Step != Refund || len(o.Shipments) == 0 {
		return nil
	}
	restocked, moot := slices.ContainsFunc(o.Events, Event.Restocked), false
	// A whole refund, which has no key, is repeated by the same call, whatever other returns did.
	if i := slices.IndexFunc(o.Events, func(e Event) bool { return e.Kind == EventKind(Refunded) && e.Refund != nil && e.key == "" }); i >= 0 {
		whole := o.Events[i]
		// Whether a refund without details restocked is not known.
		restocked, moot = whole.Restocked(), whole.implied || len(whole.Refund.Returned) == 0
	}
	switch {
	case moot || c.Restock == restocked:
		return nil
	case restocked:
		return fault.New(fault.InvalidTransition, "the order was refunded already, and its goods were put back on sale; adjust the stock if they did not come back")
	default:
		return fault.New(fault.InvalidTransition, "the order was refunded already, and this has put nothing back on sale; adjust the stock if the goods came back")
	}
}

func (b *statusBatch) move(o *Order, units []Units, m stock.Movement) {
	m.Ref = o.ID
	for _, u := range units {
		b.ledger.Account(u.SKU).MoveForOrder(m, u.Quantity)
	}
}

func (c *Change) event(kind EventKind) Event {
	e := Event{Kind: kind, Reference: c.Reference, Actor: c.Actor}
	if c.Key != "" {
		e.key, e.fingerprint = c.Key, c.fingerprint()
	}
	return e
}

// record appends an event to an order.
func (b *statusBatch) record(o *Order, e Event) error {
	e.At = b.now
	if err := o.record(e); err != nil {
		return err
	}
	b.announcements = append(b.announcements, Announcement{new(*o), o.Events[len(o.Events)-1]})
	return nil
}

func (o *Order) record(e Event) error {
	if e.Version = o.Version + 1; o.Status == Pending && slices.Contains(Statuses, Status(e.Kind)) {
		previous, err := json.Marshal(&storedPrevious{ExpiresAt: o.ExpiresAt})
		if err != nil {
			return err
		}
		e.previous = string(previous)
	}
	o.apply(e)
	return nil
}

// kindAfter is the kind of a shipment's or a refund's event: the status that it leads to, if that is another.
func (o *Order) kindAfter(e Event) EventKind {
	after := *o
	if after.apply(e); after.dueStatus() != o.Status {
		return EventKind(after.dueStatus())
	}
	return e.Kind
}

func (b *statusBatch) updates() []Update {
	var updates []Update
	for i := range b.orders {
		if before, after := &b.read[i], &b.orders[i]; after.Version > before.Version {
			updates = append(updates, Update{Before: before, After: after, Events: after.Events[len(before.Events):]})
		}
	}
	return updates
}
