package sheet

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/stock"
)

var orderHeader = []string{
	"order_id", "created_at", "status", "customer", "sku", "name", "variant", "quantity", "price", "line_total", "order_total", "currency",
	"ship_name", "ship_address", "phone", "email", "reference", "expires_at", "needs_refund", "double_payment",
}

// A line is one of an order's line_items.
type line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    int64  `json:"price"`
}

// Orders writes every order as CSV, oldest first, a row for each line.
func (e Exporter) Orders(ctx context.Context, w io.Writer, currency money.Currency) error {
	after := ""
	return e.export(ctx, w, orderHeader, func(q *dbgen.Queries, out *csv.Writer) (int, error) {
		orders, err := q.ExportOrders(ctx, dbgen.ExportOrdersParams{After: after, Limit: pageRows})
		if err != nil {
			return 0, err
		}
		lines := make([][]line, len(orders))
		labels := map[string]dbgen.ProductLabelsRow{}
		for i, o := range orders {
			if err := json.Unmarshal([]byte(o.LineItems), &lines[i]); err != nil {
				return 0, fmt.Errorf("lines of order %s: %w", o.ID, err)
			}
			for _, l := range lines[i] {
				labels[l.SKU] = dbgen.ProductLabelsRow{}
			}
			after = o.ID
		}
		if err := eachLabel(ctx, q, slices.Collect(maps.Keys(labels)), func(p dbgen.ProductLabelsRow) { labels[p.SKU] = p }); err != nil {
			return 0, err
		}
		for i := range orders {
			writeOrder(out, &orders[i], lines[i], labels, currency)
		}
		return len(orders), nil
	})
}

func writeOrder(out *csv.Writer, o *dbgen.Order, lines []line, labels map[string]dbgen.ProductLabelsRow, currency money.Currency) {
	text := escapeThroughout
	total := currency.Decimal(o.Total)
	for _, l := range lines {
		_ = out.Write([]string{
			text(o.ID), instant(o.CreatedAt), o.Status, text(o.Customer),
			text(l.SKU), text(labels[l.SKU].Name), text(labels[l.SKU].Variant),
			whole(l.Quantity), currency.Decimal(l.Price), currency.Decimal(l.Quantity * l.Price), total, string(currency),
			text(o.ShipName), text(o.ShipAddress), text(o.Phone), text(o.Email), text(o.Reference),
			instant(o.ExpiresAt.Time), strconv.FormatBool(o.NeedsRefund), strconv.FormatBool(o.DoublePayment),
		})
		total = "" // once for each order, so that the column adds up
	}
}

var movementHeader = []string{"sku", "created_at", "kind", "delta", "committed_delta", "stock_after", "order_id", "reason", "actor", "on_hand_delta", "incoming_delta"}

// Movements writes every movement as CSV, by SKU and then oldest first.
func (e Exporter) Movements(ctx context.Context, w io.Writer) error {
	after := dbgen.ExportMovementsParams{Limit: pageRows}
	withLocations := false
	header := func(v view) []string {
		if withLocations = len(v.locations) > 0; withLocations {
			return slices.Concat(movementHeader, []string{"location", "transferred", "to_location"})
		}
		return movementHeader
	}
	return e.exportView(ctx, w, header, func(q *dbgen.Queries, out *csv.Writer) (int, error) {
		rows, err := q.ExportMovements(ctx, after)
		for _, row := range rows {
			movements, err := stock.MovementsOf(row)
			if err != nil {
				return 0, err
			}
			sku, at, level := escapeThroughout(row.SKU), instant(row.CreatedAt), row.StockAfter-row.Delta
			for _, m := range movements {
				level += m.Delta
				record := []string{
					sku, at, string(m.Kind), whole(m.Delta), whole(m.Committed), whole(level),
					escapeThroughout(m.Ref), escapeThroughout(m.Reason), escapeThroughout(m.Actor), whole(m.OnHand()), whole(m.Incoming),
				}
				if withLocations {
					record = append(record, escapeThroughout(m.Location), whole(m.Transferred), escapeThroughout(m.To))
				}
				_ = out.Write(record)
			}
			after.SKU, after.Version = row.SKU, row.Version
		}
		return len(rows), err
	})
}
