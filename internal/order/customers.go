package order

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

// ListOf pages through the orders of several customers as one list, newest first.
func (s *Service) ListOf(ctx context.Context, customers []string, cursor string, limit int) (store.Page[Order], error) {
	return s.listPage(ctx, cursor, limit, func(before Order, count int32) ([]dbgen.Order, error) {
		return s.customersRows(ctx, customers, "", before.ID, count)
	})
}

// customersRows sorts all the customers' ids, and fetches only the orders that it
// keeps. Without a status, the index alone gives those ids.
func (s *Service) customersRows(ctx context.Context, customers []string, status Status, beforeID string, count int32) ([]dbgen.Order, error) {
	var ids, spellings []string
	for _, customer := range customers {
		spellings = append(spellings, phone.Spellings(customer)...)
	}
	for _, customer := range spellings {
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
		if slices.Contains(spellings, row.Order.Customer) { // two customers could share a digest
			rows = append(rows, row.Order)
		}
	}
	return rows, err
}

// longList is the number of orders from which a customer's are sorted on connections of their own.
const longList = 1000

func (s *Service) customerIDs(ctx context.Context, customer string, status Status, beforeID string, count int32) (ids []string, err error) {
	first, last := keysOf(customer)
	orders, err := s.db.OrderCountInKeyRange(ctx, dbgen.OrderCountInKeyRangeParams{FirstKey: first, LastKey: last, Limit: longList})
	if err != nil || orders == 0 {
		return nil, err
	}
	db := s.db
	if orders == longList {
		db = s.longLists
	}
	err = db.Try(ctx, func(tx *store.Tx) (err error) {
		ctx := context.WithoutCancel(ctx) // the server would go on with a cancelled query while the pool started another
		if status == "" {
			ids, err = tx.NoTx.OrderIDsByCustomer(ctx, dbgen.OrderIDsByCustomerParams{FirstKey: first, LastKey: last, BeforeID: beforeID, Limit: count})
			return err
		}
		ids, err = tx.NoTx.OrderIDsByCustomerAndStatus(ctx, dbgen.OrderIDsByCustomerAndStatusParams{
			FirstKey: first, LastKey: last, BeforeID: beforeID, Status: string(status), Limit: count,
		})
		return err
	})
	return ids, err
}
