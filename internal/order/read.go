package order

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// Get reads one order as it is now. Concurrent calls share a query.
func (s *Service) Get(ctx context.Context, id string) (Order, error) {
	if !IsID(id) {
		return Order{}, errNotFound(id)
	}
	order, found, err := s.reader.Load(ctx, id)
	if err == nil && !found {
		err = errNotFound(id)
	}
	return order, err
}

func (s *Service) getMany(ctx context.Context, ids []string) (map[string]Order, error) {
	rows, err := s.db.OrderGetMany(ctx, ids)
	if err != nil {
		return nil, err
	}
	found, err := FromRows(ctx, s.db, orderRows(rows))
	orders := make(map[string]Order, len(rows))
	for i, order := range found {
		order.HoldLeft = max(0, order.ExpiresAt.Sub(rows[i].Now))
		orders[order.ID] = order
	}
	return orders, err
}

// A Filter narrows a list of orders. The zero Filter lists all.
type Filter struct {
	Customer  string
	Status    Status
	Reference string // goes with no other filter
	RefundDue bool   // only those with NeedsRefund, DoublePayment or WrongPayment; goes with no other filter
}

func (f Filter) check() error {
	if f.Status != "" && !slices.Contains(Statuses, f.Status) {
		return fault.Invalid("status", "must be one of %v", Statuses)
	}
	if f.RefundDue && f != (Filter{RefundDue: true}) {
		return fault.Invalid("refund_due", "cannot be combined with customer or status")
	}
	if f.Reference != "" && f != (Filter{Reference: f.Reference}) {
		return fault.Invalid("reference", "cannot be combined with another filter")
	}
	return cmp.Or(fault.CheckLine("customer", f.Customer, MaxText), fault.CheckLine("reference", f.Reference, MaxText))
}

// List pages through orders, newest first. All pending orders are listed by the end of their hold, latest first.
func (s *Service) List(ctx context.Context, filter Filter, cursor string, limit int) (store.Page[Order], error) {
	if err := filter.check(); err != nil {
		return store.Page[Order]{}, err
	}
	return s.listPage(ctx, cursor, limit, func(before Order, count int32) ([]dbgen.Order, error) { return s.listRows(ctx, filter, before, count) })
}

// ListToShip pages through the paid orders of which a unit waits, newest first.
func (s *Service) ListToShip(ctx context.Context, cursor string, limit int) (store.Page[Order], error) {
	return s.listPage(ctx, cursor, limit, func(before Order, count int32) ([]dbgen.Order, error) {
		return s.db.OrderListToShip(ctx, dbgen.OrderListToShipParams{BeforeID: before.ID, Limit: count})
	})
}

func (s *Service) listPage(ctx context.Context, cursor string, limit int, read func(before Order, count int32) ([]dbgen.Order, error)) (store.Page[Order], error) {
	count, badLimit := store.RowsFor(limit)
	before, badCursor := parseCursor(cursor)
	if err := cmp.Or(badLimit, badCursor); err != nil {
		return store.Page[Order]{}, err
	}
	rows, err := read(before, count)
	if err != nil {
		return store.Page[Order]{}, err
	}
	return s.pageOf(ctx, rows, limit)
}

func (s *Service) pageOf(ctx context.Context, rows []dbgen.Order, limit int) (store.Page[Order], error) {
	orders, err := FromRows(ctx, s.db, rows)
	return store.PageOf(orders, limit, cursorAfter), err
}

func (s *Service) listRows(ctx context.Context, f Filter, before Order, count int32) ([]dbgen.Order, error) {
	switch {
	case f.RefundDue:
		return s.db.OrderListRefundDue(ctx, dbgen.OrderListRefundDueParams{BeforeID: before.ID, Limit: count})
	case f.Reference != "":
		return s.db.OrderListByReference(ctx, dbgen.OrderListByReferenceParams{Reference: f.Reference, BeforeID: before.ID, Limit: count})
	case f.Customer != "":
		return s.customersRows(ctx, []string{f.Customer}, f.Status, before.ID, count)
	case f.Status == Pending:
		return s.db.OrderListPending(ctx, dbgen.OrderListPendingParams{BeforeTime: store.NullTime(before.ExpiresAt), BeforeID: before.ID, Limit: count})
	case f.Status != "":
		return s.db.OrderListByStatus(ctx, dbgen.OrderListByStatusParams{Status: string(f.Status), BeforeID: before.ID, Limit: count})
	default:
		return s.db.OrderList(ctx, dbgen.OrderListParams{BeforeID: before.ID, Limit: count})
	}
}

func cursorAfter(o Order) string {
	if o.ExpiresAt.IsZero() {
		return o.ID
	}
	return o.ID + "." + strconv.FormatInt(o.ExpiresAt.UnixMicro(), 10)
}

func parseCursor(cursor string) (Order, error) {
	before := Order{ID: afterEveryID, ExpiresAt: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	if cursor == "" {
		return before, nil
	}
	id, end, timed := strings.Cut(cursor, ".")
	micros, err := strconv.ParseUint(end, 10, 55)
	if !IsID(id) || timed && err != nil {
		return before, store.ErrBadCursor
	}
	if before.ID = id; timed {
		before.ExpiresAt = time.UnixMicro(int64(micros))
	}
	return before, nil
}

// HasOrders reports whether an order was ever placed.
func (s *Service) HasOrders(ctx context.Context) (bool, error) {
	id, err := s.idBefore(ctx, afterEveryID, 1)
	return id != "", err
}
