package order

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A StatusStrategy is a way to change orders, and the products behind them, without losing an update.
type StatusStrategy struct {
	stock.Strategy
	// WriteOrders saves all of updates, which are sorted by id, or makes tx fail with store.ErrConflict.
	WriteOrders func(ctx context.Context, tx *store.Tx, updates []Update) error
}

// An Update is what a batch did to one order.
type Update struct {
	Before, After *Order
	Events        []Event
}

// StatusStrategies lists the safe strategies for changing status, the default first.
func StatusStrategies(locker *lock.Locker, db *store.DB) []StatusStrategy {
	var strategies []StatusStrategy
	for _, kind := range []lock.Kind{lock.ForUpdate, lock.CAS, lock.UniqueIndex} {
		strategies = append(strategies, StatusStrategy{
			stock.Strategy{Name: string(kind), Guard: locker.Guard(kind, db), Write: stock.CompareAndSet}, CompareAndSet,
		})
	}
	return strategies
}

// CompareAndSet saves orders that still have the version that was read, and their history.
func CompareAndSet(ctx context.Context, tx *store.Tx, updates []Update) error {
	for _, alike := range groupAlike(updates) {
		if err := tx.Buffered.OrderCompareAndSet(ctx, *alike); err != nil {
			return err
		}
		if err := tx.Expect(ctx, int64(len(alike.IDs))); err != nil {
			return err
		}
	}
	var events []dbgen.OrderEventInsertParams
	for _, u := range updates {
		for _, e := range u.Events {
			row, err := e.Row(u.After.ID)
			if err != nil {
				return err
			}
			events = append(events, row)
		}
		if err := saveEdits(ctx, tx, u); err != nil {
			return err
		}
		if err := saveErasure(ctx, tx, u); err != nil {
			return err
		}
	}
	if err := store.BufferRows(ctx, tx, (*dbgen.Queries).OrderEventInsert, events); err != nil {
		return err
	}
	return saveLists(ctx, tx, updates)
}

// groupAlike gathers the orders that change in the same way into one UPDATE. Most batches need only one.
func groupAlike(updates []Update) []*dbgen.OrderCompareAndSetParams {
	type way struct {
		status                                   Status
		needsRefund, doublePayment, wrongPayment bool
		from, to                                 int64
	}
	var statements []*dbgen.OrderCompareAndSetParams
	byWay := map[way]*dbgen.OrderCompareAndSetParams{}
	for _, u := range updates {
		w := way{u.After.Status, u.After.NeedsRefund, u.After.DoublePayment, u.After.WrongPayment, u.Before.Version, u.After.Version}
		if byWay[w] == nil {
			byWay[w] = &dbgen.OrderCompareAndSetParams{
				Status: string(w.status), NeedsRefund: w.needsRefund, DoublePayment: w.doublePayment, WrongPayment: w.wrongPayment,
				ReadVersion: w.from, NextVersion: w.to,
			}
			statements = append(statements, byWay[w])
		}
		byWay[w].IDs = append(byWay[w].IDs, u.After.ID)
	}
	return statements
}

// saveLists keeps the tables that list the few orders in a rare state.
func saveLists(ctx context.Context, tx *store.Tx, updates []Update) error {
	if err := saveList(ctx, tx, updates, (*Order).refundDue, (*dbgen.Queries).RefundDueInsert, tx.Buffered.RefundDueDelete); err != nil {
		return err
	}
	if err := saveList(ctx, tx, updates, (*Order).nothingToShip, (*dbgen.Queries).NothingToShipInsert, tx.Buffered.NothingToShipDelete); err != nil {
		return err
	}
	return saveList(ctx, tx, updates, (*Order).WithdrawalOpen, (*dbgen.Queries).WithdrawalOpenInsert, tx.Buffered.WithdrawalOpenDelete)
}

func saveList(ctx context.Context, tx *store.Tx, updates []Update, listed func(*Order) bool,
	insert func(*dbgen.Queries, context.Context, string) error, remove func(context.Context, []string) error,
) error {
	var added, removed []string
	for _, u := range updates {
		switch was, is := listed(u.Before), listed(u.After); {
		case is && !was:
			added = append(added, u.After.ID)
		case was && !is:
			removed = append(removed, u.After.ID)
		}
	}
	if err := store.BufferRows(ctx, tx, insert, added); err != nil || len(removed) == 0 {
		return err
	}
	return remove(ctx, removed)
}

func saveEdits(ctx context.Context, tx *store.Tx, u Update) error {
	if !slices.ContainsFunc(u.Events, func(e Event) bool { return e.Kind == EventEdited || e.Kind == EventErased || e.changesLines }) {
		return nil
	}
	id, was, is := u.After.ID, u.Before.Reference, u.After.Reference
	content, err := u.After.content()
	if err == nil {
		err = tx.Buffered.OrderSaveContent(ctx, content.saveParams(id))
	}
	if err == nil && was != is && was != "" {
		err = tx.Buffered.OrderReferenceDelete(ctx, dbgen.OrderReferenceDeleteParams{Reference: was, OrderID: id})
	}
	if err == nil && was != is && is != "" {
		err = store.BufferRows(ctx, tx, (*dbgen.Queries).OrderReferenceInsert, []dbgen.OrderReferenceInsertParams{{Reference: is, OrderID: id}})
	}
	return err
}
