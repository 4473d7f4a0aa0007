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

// A docket is one attempt at a batch of steps: the orders, and all that deciding needs.
type docket struct {
	now    time.Time
	files  []file // sorted by id
	byID   map[string]*file
	ledger *stock.Ledger
	buyers buyers
	news   []Announcement
}

// A file is an order with its history, both as the batch has left them so far.
type file struct {
	Order
	history []Event
	read    Order
}

func openDocket(ctx context.Context, tx *store.Tx, ids []string, forUpdate bool) (*docket, error) {
	rows, err := readOrders(ctx, tx, ids, forUpdate)
	if err != nil {
		return nil, err
	}
	d := &docket{files: make([]file, len(rows)), byID: make(map[string]*file, len(rows))}
	var eventful []string
	for i := range rows {
		order, err := orderFrom(&rows[i].Order)
		if err != nil {
			return nil, err
		}
		d.files[i] = file{Order: order, read: order}
		d.byID[order.ID], d.now = &d.files[i], rows[i].Now
		if order.Version > 1 {
			eventful = append(eventful, order.ID)
		}
	}
	if len(eventful) == 0 {
		return d, nil
	}
	events, err := tx.OrderEventList(ctx, eventful)
	for _, row := range events {
		if f := d.byID[row.OrderID]; row.Version <= f.Version { // without a lock, the order may have moved on
			f.history = append(f.history, eventFrom(row))
		}
	}
	return d, err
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
func (d *docket) readStock(ctx context.Context, tx *store.Tx, inventory *stock.Inventory, held *heldRows, batch []*stepping, forUpdate bool) (err error) {
	var skus []string
	var revived []*file
	for _, one := range batch {
		f := d.byID[one.ID]
		if f == nil || one.Step == Settle || one.Step == Pay && f.Status != Expired {
			continue
		}
		one.moves, skus = f.Lines, appendSKUs(skus, f.Lines)
		if one.Step == Pay {
			revived = append(revived, f)
		}
	}
	if held.among(skus) {
		return errParks
	}
	if len(skus) > maxBatchLines && len(batch) > 1 {
		return errOverweight
	}
	skus = distinct(skus)
	if d.ledger, err = inventory.Open(ctx, tx, skus, forUpdate); err != nil {
		return err
	}
	for _, sku := range skus {
		if d.ledger.Account(sku) == nil {
			return fmt.Errorf("product %q was deleted from the database, but an order names it", sku)
		}
	}
	for _, f := range revived {
		d.buyers.want(d.ledger, f.Customer, f.Lines, nil)
	}
	return d.buyers.load(ctx, tx, d.ledger)
}

func (d *docket) decide(one *stepping) error {
	f := d.byID[one.ID]
	if f == nil {
		return errNotFound(one.ID)
	}
	defer func() { one.result = f.Order }()
	switch {
	case one.Step == Pay:
		return d.pay(f, one.Change)
	case one.Step == Settle:
		if f.DoublePayment {
			f.DoublePayment = false
			d.record(f, EventPaymentSettled, one.Change)
		}
		return nil
	case f.Allows(one.Step):
		d.advance(f, one.Change)
		return nil
	case f.hasTaken(one.Step):
		return nil
	default:
		return f.errInvalid(one.Step)
	}
}

func (d *docket) advance(f *file, c Change) {
	t := life[f.Status][c.Step]
	if !t.ifRestock || c.Restock {
		t.effect.apply(d.ledger, &f.Order, string(t.to))
	}
	f.Status, f.ExpiresAt, f.NeedsRefund = t.to, time.Time{}, false
	d.record(f, EventKind(t.to), c)
}

func (d *docket) record(f *file, kind EventKind, c Change) {
	f.Version++
	event := Event{Kind: kind, Version: f.Version, Reference: c.Reference, Actor: c.Actor, At: d.now}
	f.history = append(f.history, event)
	d.news = append(d.news, Announcement{f.Order, event})
}

// hasTaken reports whether the order has been where step leads.
func (f *file) hasTaken(step Step) bool {
	for _, transitions := range life {
		if t, ok := transitions[step]; ok {
			return slices.ContainsFunc(f.history, func(e Event) bool { return e.Kind == EventKind(t.to) })
		}
	}
	return false
}

func (f *file) errInvalid(step Step) *fault.Error {
	refusal := fault.New(fault.InvalidTransition, "cannot %s an order that is %s", step, f.Status)
	if f.NeedsRefund {
		refusal.NeedsRefund = true
		refusal.Detail += needsRefundAdvice
	}
	return refusal
}

func (d *docket) updates() []Update {
	var updates []Update
	for i := range d.files {
		if f := &d.files[i]; f.Version > f.read.Version {
			added := int(f.Version - f.read.Version)
			updates = append(updates, Update{Before: &f.read, After: &f.Order, Events: f.history[len(f.history)-added:]})
		}
	}
	return updates
}
