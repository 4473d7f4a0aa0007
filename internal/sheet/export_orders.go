package sheet

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
)

// A writeOrders writes the rows of one page of orders.
type writeOrders func(q *dbgen.Queries, out *csv.Writer, orders []order.Order) error

// exportOrders pages through the orders that were placed in a period, oldest first.
func (e Exporter) exportOrders(ctx context.Context, w io.Writer, header []string, placed Period, write writeOrders) error {
	first, before := "", "\x7f"
	if !placed.From.IsZero() {
		first = order.FirstID(placed.From)
	}
	if !placed.Until.IsZero() {
		before = order.FirstID(placed.Until)
	}
	return e.export(ctx, w, header, orderPages(ctx, write, func(q *dbgen.Queries, after string) ([]dbgen.Order, error) {
		return q.ExportOrders(ctx, dbgen.ExportOrdersParams{After: max(after, first), BeforeID: before, Limit: pageRows})
	}))
}

func orderPages(ctx context.Context, write writeOrders, read func(q *dbgen.Queries, after string) ([]dbgen.Order, error)) page {
	after := ""
	return func(q *dbgen.Queries, out *csv.Writer) (int, error) {
		rows, err := read(q, after)
		if err != nil || len(rows) == 0 {
			return 0, err
		}
		orders, err := order.FromRows(ctx, q, rows)
		if err != nil {
			return 0, err
		}
		after = rows[len(rows)-1].ID
		return len(rows), write(q, out, orders)
	}
}

func labelsOf(ctx context.Context, q *dbgen.Queries, orders []order.Order) (map[string]dbgen.ProductLabelsRow, error) {
	labels := map[string]dbgen.ProductLabelsRow{}
	for i := range orders {
		for _, l := range orders[i].Lines {
			labels[l.SKU] = dbgen.ProductLabelsRow{}
		}
	}
	return labels, eachLabel(ctx, q, slices.Collect(maps.Keys(labels)), func(p dbgen.ProductLabelsRow) { labels[p.SKU] = p })
}

var orderHeader = []string{
	"order_id", "created_at", "status", "customer", "sku", "name", "variant", "quantity", "price", "line_total", "order_total", "currency",
	"ship_name", "ship_address", "phone", "email", "reference", "expires_at", "needs_refund", "double_payment",
	"order_number", "shipped", "cancelled", "returned", "ship_line1", "ship_line2", "ship_city", "ship_region", "ship_postcode", "ship_country",
	"charges", "shipping", "discount", "tax", "paid", "refunded", "wrong_payment",
}

// Orders writes the orders that were placed in the period as CSV, oldest first, a row for each line.
func (e Exporter) Orders(ctx context.Context, w io.Writer, currency money.Currency) error {
	return e.exportOrders(ctx, w, orderHeader, e.Period, func(q *dbgen.Queries, out *csv.Writer, orders []order.Order) error {
		labels, err := labelsOf(ctx, q, orders)
		for i := range orders {
			writeOrder(out, &orders[i], labels, cmp.Or(orders[i].Currency, currency))
		}
		return err
	})
}

func writeOrder(out *csv.Writer, o *order.Order, labels map[string]dbgen.ProductLabelsRow, currency money.Currency) {
	text, a := escapeThroughout, o.Address
	var charges int64
	byKind := map[pricing.ChargeKind]int64{}
	for _, c := range o.Charges {
		charges, byKind[c.Kind] = charges+c.Amount, byKind[c.Kind]+c.Amount
	}
	for i, l := range o.Lines {
		once := func(amount int64) string { // for each order, so that the column adds up
			if i > 0 {
				return ""
			}
			return currency.Decimal(amount)
		}
		_ = out.Write([]string{
			text(o.ID), instant(o.CreatedAt), string(o.Status), text(o.Customer),
			text(l.SKU), text(labels[l.SKU].Name), text(labels[l.SKU].Variant),
			whole(l.Quantity), currency.Decimal(l.Price), currency.Decimal(l.Quantity * l.Price), once(o.Total), string(currency),
			text(o.ShipName), text(o.ShipAddress), text(o.Phone), text(o.Email), text(o.Reference),
			instant(o.ExpiresAt), strconv.FormatBool(o.NeedsRefund), strconv.FormatBool(o.DoublePayment),
			text(o.Number()), whole(l.Shipped), whole(l.Cancelled), whole(l.Returned),
			text(a.Line1), text(a.Line2), text(a.City), text(a.Region), text(a.Postcode), a.Country,
			once(charges), once(byKind[pricing.Shipping]), once(byKind[pricing.Discount]), once(o.Tax), once(o.Paid), once(o.Refunded),
			strconv.FormatBool(o.WrongPayment),
		})
	}
}

var paymentHeader = []string{"created_at", "kind", "amount", "tax", "currency", "reference", "order_number", "order_id", "order_reference", "country", "extra", "reason"}

// Payments writes the period's payments and refunds as CSV, by order and then oldest first. A refund is negative.
func (e Exporter) Payments(ctx context.Context, w io.Writer, currency money.Currency) error {
	// An order of any age may have been refunded in the period.
	return e.exportOrders(ctx, w, paymentHeader, Period{Until: e.Period.Until}, func(_ *dbgen.Queries, out *csv.Writer, orders []order.Order) error {
		for i := range orders {
			o, text := &orders[i], escapeThroughout
			currency := cmp.Or(o.Currency, currency)
			for _, b := range bookingsOf(o) {
				if b.Amount != 0 && e.Period.has(b.At) {
					_ = out.Write([]string{
						instant(b.At), b.kind, currency.Decimal(b.Amount), currency.Decimal(b.tax), string(currency), text(b.Reference),
						text(o.Number()), text(o.ID), text(o.Reference), o.Address.Country, strconv.FormatBool(b.Extra), text(b.reason),
					})
				}
			}
		}
		return nil
	})
}

// A booking is money that came or went.
type booking struct {
	order.Payment
	kind, reason string
	tax          int64
}

func bookingsOf(o *order.Order) (bookings []booking) {
	for _, p := range o.Payments {
		b := booking{Payment: p, kind: "payment"}
		if !p.Extra {
			b.tax = o.Tax
		}
		bookings = append(bookings, b)
	}
	for _, r := range o.Refunds {
		back := order.Payment{Version: r.Version, At: r.At, Amount: -r.Amount, Reference: r.Reference, Extra: r.Extra}
		bookings = append(bookings, booking{back, "refund", r.Reason, -r.Tax})
	}
	slices.SortFunc(bookings, func(a, b booking) int { return cmp.Compare(a.Version, b.Version) })
	return bookings
}

var toShipHeader = []string{
	"order_number", "order_id", "created_at", "name", "address_line1", "address_line2", "city", "region", "postcode", "country", "full_address",
	"phone", "email", "items", "units", "preorder", "carrier", "tracking", "location",
}

// ToShip writes the paid orders that have units waiting as CSV, oldest first, a row for each. ReadTracking takes the file back.
func (e Exporter) ToShip(ctx context.Context, w io.Writer) error {
	write := func(q *dbgen.Queries, out *csv.Writer, orders []order.Order) error {
		labels, err := labelsOf(ctx, q, orders)
		for i := range orders {
			if o := &orders[i]; o.Waiting() != nil && !o.WithdrawalOpen() {
				_ = out.Write(toShipRecord(o, labels))
			}
		}
		return err
	}
	return e.export(ctx, w, toShipHeader, orderPages(ctx, write, func(q *dbgen.Queries, after string) ([]dbgen.Order, error) {
		return q.ExportPaidOrders(ctx, dbgen.ExportPaidOrdersParams{After: after, Limit: pageRows})
	}))
}

func toShipRecord(o *order.Order, labels map[string]dbgen.ProductLabelsRow) []string {
	var items []string
	var units int64
	for _, u := range o.Waiting() {
		name := strings.TrimSpace(labels[u.SKU].Name + " " + labels[u.SKU].Variant)
		items, units = append(items, fmt.Sprintf("%d x %s (%s)", u.Quantity, name, u.SKU)), units+u.Quantity
	}
	text, a := escapeFormulas, o.Address
	return []string{
		o.Number(), o.ID, instant(o.CreatedAt), text(o.ShipName),
		text(a.Line1), text(a.Line2), text(a.City), text(a.Region), text(a.Postcode), a.Country, text(o.ShipAddress),
		o.Phone, // a plus and digits, which runs nothing
		text(o.Email), text(strings.Join(items, ", ")), whole(units), strconv.FormatBool(slices.ContainsFunc(o.Lines, o.AwaitsPreorder)), "", "", "",
	}
}
