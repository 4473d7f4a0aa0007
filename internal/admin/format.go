package admin

import (
	"cmp"
	"net/url"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
)

// Money writes an amount in the shop's currency.
func (r *request) Money(minor int64) string { return r.Shop.Currency.Format(minor) }

// productPath has the SKU in the query, since a browser would rewrite a path that ends in "..".
func productPath(sku string) string { return "/admin/product?sku=" + url.QueryEscape(sku) }

var statusNames = map[order.Status]string{
	order.Pending: "Awaiting payment", order.Paid: "Paid", order.Shipped: "Shipped",
	order.Refunded: "Refunded", order.Cancelled: "Cancelled", order.Expired: "Expired",
}

func statusName(s order.Status) string { return statusNames[s] }

var eventNames = map[order.EventKind]string{
	order.EventErased:         "The buyer was erased",
	order.EventEdited:         "Edited",
	order.EventPartlyShipped:  "Partly shipped",
	order.EventPartlyRefunded: "Return or refund",
	order.EventPlaced:         "Placed",
	order.EventNeedsRefund:    "A payment came too late",
	order.EventDoublePayment:  "A second payment came",
	order.EventWrongPayment:   "A payment of the wrong amount came",
	order.EventPaymentNamed:   "The payment got its reference",
	order.EventPaymentSettled: "The extra or wrong payment was settled",
	order.EventRefundFailed:   "A refund failed",

	order.EventWithdrawalRequested: "Withdrawal requested",
	order.EventWithdrawalClosed:    "Withdrawal dealt with",
}

func eventName(kind order.EventKind) string {
	return cmp.Or(eventNames[kind], statusName(order.Status(kind)), string(kind))
}

var editedNames = map[string]string{"expires_at": "hold", "ship_to": "name or address"}

func editedWords(fields []string) string {
	return joinWords(fields, func(field string) string { return cmp.Or(editedNames[field], field) })
}

var movementNames = map[stock.MovementKind]string{
	stock.Opening: "Opening stock", stock.Adjustment: "Adjusted", stock.Count: "Counted", stock.Sale: "Sold",
	stock.Release: "Back on sale", stock.Shipment: "Shipped", stock.Return: "Returned", stock.Transfer: "Transferred",
}

func movementName(m stock.Movement) string {
	switch {
	case m.Kind == stock.Adjustment && m.OnHand() > 0:
		return "Received"
	case m.Kind == stock.Adjustment && m.OnHand() == 0:
		return "Incoming changed"
	case m.Kind == stock.Release && m.Delta == 0:
		return "Released"
	case m.Kind == stock.Tracking:
		return "Made " + m.Reason
	}
	return cmp.Or(movementNames[m.Kind], string(m.Kind))
}
