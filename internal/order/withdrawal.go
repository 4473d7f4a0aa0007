package order

import "context"

// WithdrawalOpen reports whether the buyer has withdrawn, and the merchant has neither refunded the order nor closed the request.
func (o Order) WithdrawalOpen() bool {
	return !o.WithdrawnAt.IsZero() && !o.withdrawalClosed && o.Status != Refunded
}

// OpenWithdrawals lists up to most of the orders that have WithdrawalOpen, oldest first.
func (s *Service) OpenWithdrawals(ctx context.Context, most int32) ([]Order, error) {
	rows, err := s.db.OrderListWithdrawn(ctx, most)
	if err != nil {
		return nil, err
	}
	return FromRows(ctx, s.db, rows)
}
