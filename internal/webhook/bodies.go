package webhook

import (
	"time"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/order"
)

// An Order is the data of an order's event. It has types of its own, so that a
// change to the API or to the stored form cannot change what receivers get.
type Order struct {
	CreatedAt     time.Time  `json:"created_at"`
	Customer      string     `json:"customer"`
	DoublePayment bool       `json:"double_payment"`
	Email         string     `json:"email,omitzero"`
	ExpiresAt     *time.Time `json:"expires_at"`
	ID            string     `json:"id"`
	Lines         []Line     `json:"lines"`
	NeedsRefund   bool       `json:"needs_refund"`
	Phone         string     `json:"phone,omitzero"`
	Reference     string     `json:"reference,omitzero"`
	ShipTo        ShipTo     `json:"ship_to,omitzero"`
	Status        string     `json:"status"`
	Total         int64      `json:"total"`
	WrongPayment  bool       `json:"wrong_payment,omitzero"`
}

// A Line is part of an Order.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    int64  `json:"price"`
}

// ShipTo is part of an Order.
type ShipTo struct {
	Address string `json:"address,omitzero"`
	Name    string `json:"name,omitzero"`
}

// OrderEvent gives the body for something that happened to an order.
func OrderEvent(a order.Announcement) Event[Order] {
	o := &a.Order
	data := Order{
		ID: o.ID, Status: string(o.Status), Customer: o.Customer, Lines: make([]Line, len(o.Lines)), Total: o.Total,
		Phone: o.Phone, Email: o.Email, ShipTo: ShipTo{Name: o.ShipName, Address: o.ShipAddress}, Reference: o.Reference,
		CreatedAt: o.CreatedAt, NeedsRefund: o.NeedsRefund, DoublePayment: o.DoublePayment, WrongPayment: o.WrongPayment,
	}
	for i, line := range o.Lines {
		data.Lines[i] = Line{line.SKU, line.Quantity, line.Price}
	}
	if !o.ExpiresAt.IsZero() {
		data.ExpiresAt = &o.ExpiresAt
	}
	return Event[Order]{
		Type: string(event.OfOrder(a.Event.Kind)), Timestamp: a.Event.At, Version: a.Event.Version, PaymentReference: a.Event.Reference, Data: data,
	}
}

// A StockLevel is the data of an alert.
type StockLevel struct {
	SKU       string `json:"sku"`
	Stock     int64  `json:"stock"`
	Committed int64  `json:"committed"`
	OnHand    int64  `json:"on_hand"`
}

func stockLevelOf(e event.Event) StockLevel {
	return StockLevel{e.Subject, e.Stock.Stock, e.Stock.Committed, e.Stock.OnHand}
}

// Quantities is the data of product.stock_changed.
type Quantities struct {
	StockLevel
	Short     int64      `json:"short"`
	Incoming  int64      `json:"incoming"`
	Tracked   bool       `json:"tracked"`
	Locations []Location `json:"locations,omitempty"`
}

// A Location is part of Quantities.
type Location struct {
	Code   string `json:"location"`
	OnHand int64  `json:"on_hand"`
}

func quantitiesOf(e event.Event) Quantities {
	q := Quantities{StockLevel: stockLevelOf(e), Short: e.Stock.Short, Incoming: e.Stock.Incoming, Tracked: !e.Stock.Untracked}
	for _, l := range e.Stock.Locations {
		q.Locations = append(q.Locations, Location(l))
	}
	return q
}

func productEvent[Data any](e event.Event, data Data) Event[Data] {
	return Event[Data]{Type: string(e.Type), Timestamp: e.Stock.At, Version: e.Version, Data: data}
}
