package api

import (
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
)

func renderOrder(o order.Order) Order {
	a := o.Address
	return Order{
		ID: o.ID, Number: o.Number(), Version: o.Version, Status: Status(o.Status), Customer: o.Customer, Currency: string(o.Currency),
		Lines: list.Map(o.Lines, renderLine), Tax: o.Tax, Total: o.Total, Paid: o.Paid, Refunded: o.Refunded,
		Charges:  list.Map(o.Charges, func(c pricing.Charge) Charge { return Charge{Kind: ChargeKind(c.Kind), Name: c.Name, Amount: c.Amount} }),
		Payments: list.Map(o.Payments, renderPayment), Shipments: list.Map(o.Shipments, renderShipment), Refunds: list.Map(o.Refunds, renderRefund),
		Phone: o.Phone, Email: o.Email, Reference: o.Reference, Metadata: o.Metadata,
		ShipTo: ShipTo{
			Name: o.ShipName, Address: o.ShipAddress, Line1: a.Line1, Line2: a.Line2, City: a.City, Region: a.Region, Postcode: a.Postcode, Country: a.Country,
		},
		CreatedAt: o.CreatedAt, ExpiresAt: orNull(o.ExpiresAt), NeedsRefund: o.NeedsRefund, DoublePayment: o.DoublePayment, WrongPayment: o.WrongPayment,
	}
}

func renderLine(l order.Line) Line {
	return Line{
		SKU: l.SKU, Quantity: l.Quantity, Price: l.Price, Shipped: l.Shipped, Cancelled: l.Cancelled, Returned: l.Returned,
		Preorder: l.Preorder, ExpectedOn: formatDate(l.ExpectedOn),
	}
}

func renderUnits(u order.Units) Units { return Units(u) }

func renderPayment(p order.Payment) PaymentRecord {
	return PaymentRecord{Version: p.Version, Amount: p.Amount, Reference: p.Reference, Extra: p.Extra, CreatedAt: p.At}
}

func renderShipment(s order.Shipment) Shipment {
	return Shipment{Version: s.Version, Lines: list.Map(s.Lines, renderUnits), Location: s.Location, Carrier: s.Carrier, Tracking: s.Tracking, CreatedAt: s.At}
}

func renderRefund(r order.RefundRecord) RefundRecord {
	return RefundRecord{
		Version: r.Version, Cancel: list.Map(r.Cancelled, renderUnits), Amount: r.Amount, Tax: r.Tax,
		Reason: r.Reason, Reference: r.Reference, Extra: r.Extra, CreatedAt: r.At,
		Return: list.Map(r.Returned, func(r order.Return) Return {
			return Return{SKU: r.SKU, Quantity: r.Quantity, Restock: &r.Restock, Location: r.Location}
		}),
	}
}
