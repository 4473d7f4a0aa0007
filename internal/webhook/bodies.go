package webhook

import (
	"time"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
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
		Type: "order." + string(a.Event.Kind), Timestamp: a.Event.At, Version: a.Event.Version, PaymentReference: a.Event.Reference, Data: data,
	}
}

// A StockLevel is the data of a product's event.
type StockLevel struct {
	SKU       string `json:"sku"`
	Stock     int64  `json:"stock"`
	Committed int64  `json:"committed"`
	OnHand    int64  `json:"on_hand"`
}

// StockEvent gives the body for an alert.
func StockEvent(a stock.Alert) Event[StockLevel] {
	return Event[StockLevel]{
		Type: "product." + string(a.Kind), Timestamp: a.At, Version: a.Version, Data: StockLevel{a.SKU, a.Stock, a.Committed, a.OnHand()},
	}
}
