package webhook

import (
	"time"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
)

// An Order is the data of an order's event. It has types of its own, so that a change to the API
// or to the stored form cannot change what receivers get. A test holds it against the API's order.
type Order struct {
	Charges       []charge          `json:"charges"`
	CreatedAt     time.Time         `json:"created_at"`
	Currency      string            `json:"currency"`
	Customer      string            `json:"customer"`
	DoublePayment bool              `json:"double_payment"`
	Email         string            `json:"email,omitzero"`
	ExpiresAt     *time.Time        `json:"expires_at"`
	ID            string            `json:"id"`
	Lines         []line            `json:"lines"`
	Metadata      map[string]string `json:"metadata"`
	NeedsRefund   bool              `json:"needs_refund"`
	Number        string            `json:"number"`
	Paid          int64             `json:"paid"`
	Payments      []payment         `json:"payments"`
	Phone         string            `json:"phone,omitzero"`
	Reference     string            `json:"reference,omitzero"`
	Refunded      int64             `json:"refunded"`
	Refunds       []refund          `json:"refunds"`
	ShipTo        shipTo            `json:"ship_to,omitzero"`
	Shipments     []shipment        `json:"shipments"`
	Status        string            `json:"status"`
	Tax           int64             `json:"tax"`
	Total         int64             `json:"total"`
	Version       int64             `json:"version"`
	WrongPayment  bool              `json:"wrong_payment,omitzero"`
}

type line struct {
	SKU        string `json:"sku"`
	Quantity   int64  `json:"quantity"`
	Price      int64  `json:"price"`
	Shipped    int64  `json:"shipped"`
	Cancelled  int64  `json:"cancelled"`
	Returned   int64  `json:"returned"`
	Preorder   bool   `json:"preorder,omitzero"`
	ExpectedOn string `json:"expected_on,omitzero"`
}

type shipTo struct {
	Address  string `json:"address,omitzero"`
	City     string `json:"city,omitzero"`
	Country  string `json:"country,omitzero"`
	Line1    string `json:"line1,omitzero"`
	Line2    string `json:"line2,omitzero"`
	Name     string `json:"name,omitzero"`
	Postcode string `json:"postcode,omitzero"`
	Region   string `json:"region,omitzero"`
}

type charge struct {
	Amount int64  `json:"amount"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
}

type payment struct {
	Amount    int64     `json:"amount"`
	CreatedAt time.Time `json:"created_at"`
	Extra     bool      `json:"extra,omitzero"`
	Reference string    `json:"reference,omitzero"`
	Version   int64     `json:"version"`
}

type units struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

type shipment struct {
	Carrier   string    `json:"carrier,omitzero"`
	CreatedAt time.Time `json:"created_at"`
	Lines     []units   `json:"lines"`
	Location  string    `json:"location"`
	Tracking  string    `json:"tracking,omitzero"`
	Version   int64     `json:"version"`
}

type returned struct {
	Location string `json:"location,omitzero"`
	Quantity int64  `json:"quantity"`
	Restock  bool   `json:"restock"`
	SKU      string `json:"sku"`
}

type refund struct {
	Amount    int64      `json:"amount"`
	Cancel    []units    `json:"cancel"`
	CreatedAt time.Time  `json:"created_at"`
	Extra     bool       `json:"extra,omitzero"`
	Reason    string     `json:"reason,omitzero"`
	Reference string     `json:"reference,omitzero"`
	Return    []returned `json:"return"`
	Tax       int64      `json:"tax"`
	Version   int64      `json:"version"`
}

// OrderEvent gives the body for something that happened to an order.
func OrderEvent(a order.Announcement) Event[Order] {
	o, to := a.Order, a.Order.Address
	data := Order{
		ID: o.ID, Number: o.Number(), Version: o.Version, Status: string(o.Status), Customer: o.Customer, Currency: string(o.Currency),
		Tax: o.Tax, Total: o.Total, Paid: o.Paid, Refunded: o.Refunded, Phone: o.Phone, Email: o.Email, Reference: o.Reference, Metadata: o.Metadata,
		ShipTo:    shipTo{o.ShipAddress, to.City, to.Country, to.Line1, to.Line2, o.ShipName, to.Postcode, to.Region},
		CreatedAt: o.CreatedAt, NeedsRefund: o.NeedsRefund, DoublePayment: o.DoublePayment, WrongPayment: o.WrongPayment,
		Lines: list.Map(o.Lines, lineOf), Refunds: list.Map(o.Refunds, refundOf),
		Charges:  list.Map(o.Charges, func(c pricing.Charge) charge { return charge{c.Amount, string(c.Kind), c.Name} }),
		Payments: list.Map(o.Payments, func(p order.Payment) payment { return payment{p.Amount, p.At, p.Extra, p.Reference, p.Version} }),
		Shipments: list.Map(o.Shipments, func(s order.Shipment) shipment {
			return shipment{s.Carrier, s.At, list.Map(s.Lines, unitsOf), s.Location, s.Tracking, s.Version}
		}),
	}
	if !o.ExpiresAt.IsZero() {
		data.ExpiresAt = &o.ExpiresAt
	}
	body := Event[Order]{Type: string(event.OfOrder(a.Event.Kind)), Timestamp: a.Event.At, Version: a.Event.Version, Data: data}
	if a.Event.Refund == nil {
		body.PaymentReference = a.Event.Reference
	}
	return body
}

func lineOf(l order.Line) line {
	converted := line{l.SKU, l.Quantity, l.Price, l.Shipped, l.Cancelled, l.Returned, l.Preorder, ""}
	if !l.ExpectedOn.IsZero() {
		converted.ExpectedOn = l.ExpectedOn.Format(time.DateOnly)
	}
	return converted
}

func unitsOf(u order.Units) units { return units(u) }

func refundOf(r order.RefundRecord) refund {
	returns := list.Map(r.Returned, func(r order.Return) returned { return returned{r.Location, r.Quantity, r.Restock, r.SKU} })
	return refund{r.Amount, list.Map(r.Cancelled, unitsOf), r.At, r.Extra, r.Reason, r.Reference, returns, r.Tax, r.Version}
}
