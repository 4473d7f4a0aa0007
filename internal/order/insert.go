package order

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// insertOrders writes the rows of granted placements, in the order given.
func insertOrders(ctx context.Context, tx *store.Tx, granted []*placeTask) error {
	rows, allBare := make([]dbgen.OrderInsertParams, len(granted)), true
	for i, one := range granted {
		o := one.asPlaced()
		c, err := o.content()
		if err != nil {
			return err
		}
		rows[i] = dbgen.OrderInsertParams{
			ID: o.ID, RequestKey: one.key[:], RequestDigest: one.fingerprint, Customer: o.Customer, Currency: string(o.Currency), Total: c.Total,
			CreatedAt: o.CreatedAt, ExpiresAt: store.NullTime(c.ExpiresAt), Phone: c.Phone, Email: c.Email,
			ShipName: c.ShipName, ShipAddress: c.ShipAddress, Reference: c.Reference, LineItems: c.LineItems, Details: nullIfEmpty(c.Details),
		}
		allBare = allBare && c == storedContent{Total: c.Total, ExpiresAt: c.ExpiresAt, LineItems: c.LineItems}
	}
	if !allBare {
		return store.BufferRows(ctx, tx, (*dbgen.Queries).OrderInsert, rows)
	}
	// An empty value takes as long to send and to parse as any other.
	return store.BufferRows(ctx, tx, func(q *dbgen.Queries, ctx context.Context, r dbgen.OrderInsertParams) error {
		return q.OrderInsertBare(ctx, dbgen.OrderInsertBareParams{
			ID: r.ID, RequestKey: r.RequestKey, RequestDigest: r.RequestDigest, Customer: r.Customer, Currency: r.Currency,
			Total: r.Total, CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt, LineItems: r.LineItems,
		})
	}, rows)
}
