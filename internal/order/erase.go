package order

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/store"
)

// erasedPrefix and its own id make the customer of an erased order, so that nothing links it to the buyer's others.
const erasedPrefix = "erased:"

// Unfinished says why the shop still needs to know the order's buyer, or is empty.
func (o *Order) Unfinished() string {
	switch {
	case o.Status == Pending:
		return "waits to be paid"
	case o.Waiting() != nil:
		return "waits to be shipped"
	case o.refundDue():
		return "has a payment to return"
	case o.WithdrawalOpen():
		return "has an open withdrawal"
	}
	return ""
}

// CheckErasable refuses an order that is Unfinished.
func (o *Order) CheckErasable() error {
	if why := o.Unfinished(); why != "" {
		return fault.New(fault.InvalidTransition, "order %s %s; finish or cancel it before you erase its buyer", o.Number(), why)
	}
	return nil
}

// readOverwritten gives the orders that are to be erased what their events overwrote.
func (b *statusBatch) readOverwritten(ctx context.Context, tx *store.Tx, tasks []*changeTask) error {
	var orders []*Order
	for _, one := range tasks {
		if o := b.byID[one.ID]; o != nil && one.Step == Erase {
			orders = append(orders, o)
		}
	}
	return fillPrevious(ctx, tx.Queries, orders)
}

func fillPrevious(ctx context.Context, q *dbgen.Queries, orders []*Order) error {
	if len(orders) == 0 {
		return nil
	}
	rows, err := q.OrderEventListPrevious(ctx, list.Map(orders, func(o *Order) string { return o.ID }))
	previous := make(map[Ref]string, len(rows))
	for _, row := range rows {
		previous[Ref{row.OrderID, row.Version}] = row.Previous.String
	}
	for _, o := range orders {
		for i := range o.Events { // the caller has just read them, so nobody shares them yet
			o.Events[i].previous = previous[Ref{o.ID, o.Events[i].Version}]
		}
	}
	return err
}

// earlierVersions gives the order as it was before each edit, by the edit's version.
func (o *Order) earlierVersions() (map[int64]*Order, error) {
	earlier := map[int64]*Order{}
	for _, e := range o.Events {
		if e.Kind != EventEdited {
			continue
		}
		var previous storedPrevious
		if err := json.Unmarshal([]byte(e.previous), &previous); err != nil {
			return nil, err
		}
		if previous.Content.LineItems == "" {
			previous.Content.LineItems = "[]"
		}
		then, err := asPlaced(&dbgen.Order{ID: o.ID}, *previous.Content)
		if err != nil {
			return nil, err
		}
		earlier[e.Version] = &then
	}
	return earlier, nil
}

// erase takes the buyer out of an order and out of its history.
func (b *statusBatch) erase(o *Order, c *Change) error {
	if err := o.CheckErasable(); err != nil {
		return err
	}
	earlier, err := o.earlierVersions()
	if err != nil {
		return err
	}
	who, after := identityOf(o, earlier), *o
	who.removeFromContent(&after)
	who.removeFromHistory(&after)
	for i, e := range after.Events {
		if then := earlier[e.Version]; then != nil {
			who.removeFromContent(then)
			if after.Events[i].previous, err = then.asPrevious(); err != nil {
				return err
			}
		}
	}
	after.Customer = erasedPrefix + o.ID
	*o = after
	return b.record(o, c.event(EventErased))
}

// asPrevious gives what an edit stores of the order before it. It has no lines if the edit kept them.
func (o *Order) asPrevious() (string, error) {
	content, err := o.content()
	if err != nil {
		return "", err
	}
	if len(o.Lines) == 0 {
		content.LineItems = ""
	}
	previous, err := json.Marshal(&storedPrevious{Content: &content})
	return string(previous), err
}

// saveErasure follows saveEdits, and comes before the batch's own events are inserted.
func saveErasure(ctx context.Context, tx *store.Tx, u Update) error {
	if u.Before.Erased || !u.After.Erased {
		return nil
	}
	o := u.After
	for _, e := range o.Events[:len(u.Before.Events)] {
		if e.implied {
			e.Shipment, e.Refund = nil, nil
		}
		row, err := e.Row(o.ID)
		if err == nil {
			err = tx.Buffered.OrderEventRewrite(ctx, dbgen.OrderEventRewriteParams{
				OrderID: o.ID, Version: e.Version, Reference: row.Reference, Details: row.Details, Previous: row.Previous,
			})
		}
		if err != nil {
			return err
		}
	}
	key, _ := (&Request{Customer: o.Customer}).digests() // the old digests would confirm a guess of who it was
	return tx.Buffered.OrderSaveCustomer(ctx, dbgen.OrderSaveCustomerParams{ID: o.ID, Customer: o.Customer, RequestKey: key[:]})
}
