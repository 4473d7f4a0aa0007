package sheet

import (
	"context"
	"encoding/csv"
	"io"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
)

var movementHeader = []string{"sku", "created_at", "kind", "delta", "committed_delta", "stock_after", "order_id", "reason", "actor", "on_hand_delta", "incoming_delta"}

// Movements writes the period's movements as CSV, by SKU and then oldest first.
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
			if after.SKU, after.Version = row.SKU, row.Version; !e.Period.has(row.CreatedAt) {
				continue
			}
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
		}
		return len(rows), err
	})
}
