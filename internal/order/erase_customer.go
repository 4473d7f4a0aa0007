package order

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

// EachOf visits all of a customer's orders, in no order, with every phone that each has had.
func (s *Service) EachOf(ctx context.Context, customer string, visit func(o *Order, phones []string)) error {
	first, last := keysOf(customer)
	return eachPageOfKeys(ctx, s.db, keyRange{FirstKey: first, LastKey: last}, func(found []dbgen.OrdersInKeyRangesRow) error {
		for rows := range slices.Chunk(found, MaxMany) {
			ids := list.Map(rows, func(row dbgen.OrdersInKeyRangesRow) string { return row.ID })
			if err := s.visitWithPhones(ctx, customer, ids, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) visitWithPhones(ctx context.Context, customer string, ids []string, visit func(*Order, []string)) error {
	rows, err := s.db.OrderGetMany(ctx, ids)
	if err != nil {
		return err
	}
	found, err := FromRows(ctx, s.db, orderRows(rows))
	if err != nil {
		return err
	}
	var orders []*Order
	for i := range found {
		if found[i].Customer == customer { // two customers could share a digest
			orders = append(orders, &found[i])
		}
	}
	if err := fillPrevious(ctx, s.db.Queries, orders); err != nil {
		return err
	}
	for _, o := range orders {
		earlier, err := o.earlierVersions()
		if err != nil {
			return err
		}
		visit(o, identityOf(o, earlier).phones)
	}
	return nil
}

// FreeHolderPrefix makes of a holder the one that counts its orders that cost nothing.
const FreeHolderPrefix = "free "

// ForgetCustomers deletes what is kept of customers beside their orders: their tallies and their holds.
// Give each spelling of a phone, since old data has a holder for each.
func (s *Service) ForgetCustomers(ctx context.Context, customers []string) error {
	var names []string
	for _, c := range customers {
		names = append(names, holderPrefix+c, holderPrefix+FreeHolderPrefix+c)
	}
	return s.db.Transact(ctx, func(tx *store.Tx) error {
		for _, c := range customers {
			if err := tx.TallyDeleteLike(ctx, tallyPattern(c)); err != nil {
				return err
			}
		}
		return tx.BuyerDelete(ctx, names)
	})
}

// IsPhone reports whether a customer is named by their phone, as those who sign in are.
func IsPhone(customer string) bool {
	normal, err := phone.Normalize(customer)
	return err == nil && normal == customer
}
