package payment

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

// stuckAfter failures in a row, the merchant is told. The shop goes on trying.
const stuckAfter = 3

// A Record is all that has passed between an order and the provider.
type Record struct {
	OrderID  string
	Sessions []dbgen.PaymentSession
	Refunds  []dbgen.PaymentRefund
	Disputes []dbgen.PaymentDispute
	Stuck    string // why the order cannot be compared with the provider at present
	// MovesMoney says that the provider took the order's payment, so a refund of the order goes back through it.
	MovesMoney bool
}

// RecordOf reads an order's record. It has no sessions if the buyer never pressed Pay.
func (s *Service) RecordOf(ctx context.Context, o *order.Order) (r Record, err error) {
	row, err := s.db.PaymentOrderGet(ctx, o.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if r.OrderID = o.ID; row.Failures >= stuckAfter {
		r.Stuck = row.Problem
	}
	if r.Sessions, err = s.sessionsOf(ctx, o.ID); err != nil {
		return r, err
	}
	r.MovesMoney = slices.ContainsFunc(r.Sessions, func(s dbgen.PaymentSession) bool { return s.PaymentID != "" && paysFor(o, s.PaymentID) })
	if r.Refunds, err = s.db.PaymentRefundList(ctx, o.ID); err != nil {
		return r, err
	}
	r.Disputes, err = s.db.PaymentDisputeList(ctx, o.ID)
	return r, err
}

// A Problem is something about an order's money that the merchant should look at.
type Problem struct{ OrderID, What, Detail string }

// Problems lists up to limit problems of each kind.
func (s *Service) Problems(ctx context.Context, limit int32) ([]Problem, error) {
	var problems []Problem
	refunds, badRefunds := s.db.PaymentRefundListFailed(ctx, limit)
	for _, row := range refunds {
		problems = append(problems, Problem{row.OrderID, "A refund failed", row.Problem})
	}
	disputes, badDisputes := s.db.PaymentDisputeListFlagged(ctx, limit)
	for _, row := range disputes {
		problems = append(problems, Problem{row.OrderID, "A payment is disputed", row.Status})
	}
	flagged, badFlagged := s.db.PaymentSessionListFlagged(ctx, limit)
	for _, row := range flagged {
		problems = append(problems, Problem{row.OrderID, "A payment needs a look", row.Problem})
	}
	refused, badRefused := s.db.PaymentSessionListRefused(ctx)
	for _, row := range refused {
		problems = append(problems, Problem{row.OrderID, "A buyer could not start to pay", row.Problem})
	}
	stuck, badStuck := s.db.PaymentOrderListStuck(ctx, dbgen.PaymentOrderListStuckParams{Failures: stuckAfter, Limit: limit})
	for _, row := range stuck {
		problems = append(problems, Problem{row.OrderID, "A payment or refund is delayed", row.Problem})
	}
	return problems, errors.Join(badRefunds, badDisputes, badFlagged, badRefused, badStuck)
}

// RetryRefund asks again for a refund whose given attempt failed. Sent twice, it asks once.
func (s *Service) RetryRefund(ctx context.Context, orderID, name string, attempt int64) error {
	return s.db.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.PaymentOrderWake(ctx, dbgen.PaymentOrderWakeParams{IDs: []string{orderID}}); err != nil {
			return err
		}
		return tx.PaymentRefundRetry(ctx, dbgen.PaymentRefundRetryParams{OrderID: orderID, Name: name, Attempt: attempt})
	})
}

// ReplaceRefund notes that the money of a failed refund went back another way.
func (s *Service) ReplaceRefund(ctx context.Context, orderID, name string, attempt int64) error {
	return s.db.PaymentRefundReplace(ctx, dbgen.PaymentRefundReplaceParams{OrderID: orderID, Name: name, Attempt: attempt})
}

// DismissSession takes a session's problem off the dashboard.
func (s *Service) DismissSession(ctx context.Context, orderID string, attempt int64) error {
	return s.db.PaymentSessionUnflag(ctx, dbgen.PaymentSessionUnflagParams{OrderID: orderID, Attempt: attempt})
}

// DismissDispute takes a dispute off the dashboard for as long as it has that status.
func (s *Service) DismissDispute(ctx context.Context, orderID, id, status string) error {
	return s.db.PaymentDisputeUnflag(ctx, dbgen.PaymentDisputeUnflagParams{OrderID: orderID, ProviderID: id, Status: status})
}
