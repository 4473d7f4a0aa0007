package audit

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
)

// An order is what the audit makes of a row and its history.
type order struct {
	dbgen.AuditOrdersRow
	lines          map[string]*line // by SKU
	paid, refunded int64            // apart from extra payments, which are returned whole
}

type line struct{ quantity, shipped, cancelled, returned, restocked int64 }

func (l *line) unshipped() int64 { return l.quantity - l.shipped - l.cancelled }

type units struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Restock  bool   `json:"restock"`
}

type eventDetails struct {
	Shipment *struct {
		Lines []units `json:"lines"`
	} `json:"shipment"`
	Refund *struct {
		Cancelled []units `json:"cancelled"`
		Returned  []units `json:"returned"`
		Amount    int64   `json:"amount"`
	} `json:"refund"`
}

func (a *auditor) checkOrders(ctx context.Context) error {
	err := scan(func(after dbgen.AuditOrdersRow) ([]dbgen.AuditOrdersRow, error) {
		return a.AuditOrders(ctx, dbgen.AuditOrdersParams{After: after.ID, Limit: pageRows})
	}, func(rows []dbgen.AuditOrdersRow) error {
		events, err := a.AuditOrderEvents(ctx, dbgen.AuditOrderEventsParams{FirstID: rows[0].ID, LastID: rows[len(rows)-1].ID})
		if err != nil {
			return err
		}
		histories := map[string][]dbgen.AuditOrderEventsRow{}
		for _, e := range events {
			histories[e.OrderID] = append(histories[e.OrderID], e)
		}
		orders := make([]*order, len(rows))
		for i, row := range rows {
			orders[i] = a.readOrder(row, histories[row.ID])
			a.checkOrder(orders[i])
		}
		return a.countTowardsLimits(ctx, orders)
	})
	for _, id := range a.taken.owners() {
		a.find("order %s has movements, but does not exist", id)
	}
	return err
}

func (a *auditor) readOrder(row dbgen.AuditOrdersRow, history []dbgen.AuditOrderEventsRow) *order {
	a.Orders++
	var stored []struct {
		SKU      string `json:"sku"`
		Quantity int64  `json:"quantity"`
		Price    int64  `json:"price"`
		Charges  int64  `json:"charges"`
	}
	if err := json.Unmarshal([]byte(row.LineItems), &stored); err != nil {
		a.find("order %s: its lines cannot be read", row.ID)
	}
	o, total := &order{AuditOrdersRow: row, lines: make(map[string]*line, len(stored))}, int64(0)
	for _, l := range stored {
		o.lines[l.SKU], total = &line{quantity: l.Quantity}, total+l.Price*l.Quantity+l.Charges
	}
	if total != row.Total {
		a.find("order %s has a total of %d, but its lines come to %d", row.ID, row.Total, total)
	}
	if int64(len(history)) != row.Version-1 {
		a.find("order %s is at version %d, but its history has %d entries", row.ID, row.Version, len(history)+1)
	}
	status := "pending"
	for _, e := range history {
		if slices.Contains([]string{"paid", "shipped", "refunded", "cancelled", "expired"}, e.Kind) {
			status = e.Kind
		}
		var details eventDetails
		if e.Details.Valid && json.Unmarshal([]byte(e.Details.String), &details) != nil {
			a.find("order %s: its history cannot be read", row.ID)
		}
		o.apply(e.Kind, details)
	}
	if status != row.Status {
		a.find("order %s is %s, but its history leaves it %s", row.ID, row.Status, status)
	}
	return o
}

// line gives a line of no units for a SKU that the order lacks, so that whatever names it is too much.
func (o *order) line(sku string) *line {
	if o.lines[sku] == nil {
		o.lines[sku] = &line{}
	}
	return o.lines[sku]
}

func (o *order) apply(kind string, d eventDetails) {
	switch {
	case d.Shipment != nil:
		for _, u := range d.Shipment.Lines {
			o.line(u.SKU).shipped += u.Quantity
		}
	case d.Refund != nil:
		o.refunded += d.Refund.Amount
		for _, u := range d.Refund.Cancelled {
			o.line(u.SKU).cancelled += u.Quantity
		}
		for _, u := range d.Refund.Returned {
			if o.line(u.SKU).returned += u.Quantity; u.Restock {
				o.line(u.SKU).restocked += u.Quantity
			}
		}
	case kind == "paid" || kind == "needs_refund":
		o.paid += o.Total
	case kind == "shipped": // this and the next have no details if they are from before orders had parts
		for _, l := range o.lines {
			l.shipped = l.quantity
		}
	case kind == "refunded":
		o.refunded = o.Total
		for _, l := range o.lines {
			l.cancelled, l.returned = l.quantity-l.shipped, l.shipped
		}
	}
}

func (a *auditor) checkOrder(o *order) {
	var ordered int64
	for sku, l := range o.lines {
		var waiting int64
		if o.Status == "pending" || o.Status == "paid" {
			waiting = l.unshipped()
			a.product(sku).committed += waiting
		} else if (o.Status == "shipped" || o.Status == "refunded") && l.unshipped() > 0 {
			a.find("order %s is %s, but %d of %q wait", o.ID, o.Status, l.unshipped(), sku)
		}
		if l.unshipped() < 0 || l.returned > l.shipped {
			a.find("order %s has %d of %q, but %d were shipped, %d cancelled and %d returned", o.ID, l.quantity, sku, l.shipped, l.cancelled, l.returned)
		}
		a.taken.add(o.ID, sku, pair{due: waiting + l.shipped - l.restocked})
		ordered += l.quantity
	}
	if o.refunded > o.paid || o.paid > o.Total || o.Status == "refunded" && o.refunded != o.Total {
		a.find("order %s is %s with a total of %d, but %d was paid for it and %d refunded", o.ID, o.Status, o.Total, o.paid, o.refunded)
	}
	var all pair
	differs := false
	for _, one := range a.taken.takeOwner(o.ID) {
		all, differs = pair{all.due + one.due, all.found + one.found}, differs || one.due != one.found
	}
	switch {
	case all.due != all.found:
		a.find("order %s is %s with %d units, but its movements keep %d out of stock", o.ID, o.Status, ordered, all.found)
	case differs:
		a.find("order %s is %s, and its movements took too much of one product and too little of another", o.ID, o.Status)
	}
}
