package order

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// ListOf pages through the orders of several customers as one list, newest first.
func (s *Service) ListOf(ctx context.Context, customers []string, cursor string, limit int) (store.Page[Order], error) {
	return listPage(cursor, limit, func(before Order, count int32) ([]dbgen.Order, error) {
		return s.customersRows(ctx, customers, "", before.ID, count)
	})
}

// customersRows sorts all the customers' ids, and fetches only the orders that it
// keeps. Without a status, the index alone gives those ids.
func (s *Service) customersRows(ctx context.Context, customers []string, status Status, beforeID string, count int32) ([]dbgen.Order, error) {
	var ids []string
	for _, customer := range customers {
		newest, err := s.customerIDs(ctx, customer, status, beforeID, count)
		if err != nil {
			return nil, err
		}
		ids = append(ids, newest...)
	}
	if ids = distinct(ids); len(ids) == 0 {
		return nil, nil
	}
	found, err := s.db.OrderGetMany(ctx, ids[max(0, len(ids)-int(count)):])
	var rows []dbgen.Order
	for _, row := range slices.Backward(found) {
		if slices.Contains(customers, row.Order.Customer) { // two customers could share a digest
			rows = append(rows, row.Order)
		}
	}
	return rows, err
}

func (s *Service) customerIDs(ctx context.Context, customer string, status Status, beforeID string, count int32) ([]string, error) {
	first, last := keysOf(customer)
	if status == "" {
		return s.db.OrderIDsByCustomer(ctx, dbgen.OrderIDsByCustomerParams{FirstKey: first, LastKey: last, BeforeID: beforeID, Limit: count})
	}
	return s.db.OrderIDsByCustomerAndStatus(ctx, dbgen.OrderIDsByCustomerAndStatusParams{
		FirstKey: first, LastKey: last, BeforeID: beforeID, Status: string(status), Limit: count,
	})
}
