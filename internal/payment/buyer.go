package payment

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

// With the storefront's caps on orders, these bound what one visitor can make the shop ask of the provider.
const (
	// MaxSessions is the most payment pages that one order can have.
	MaxSessions = 10
	// returnRest is the least time between two looks at a session that its buyer can cause.
	returnRest = 10 * time.Second
)

// Progress is what a buyer is told of paying through the provider.
type Progress struct {
	State        SessionState // of the session that counts; empty if there is none
	URL          string       // where to pay, if the order can be paid there now
	Exhausted    bool         // the order has had MaxSessions, and all are over
	Unconfirmed  bool         // a page was opened, and the provider has yet to say how it ended
	RefundFailed bool
}

// Underway reports whether a new session would be one too many.
func (p Progress) Underway() bool {
	return p.State == SessionNew || p.State == SessionOpen || p.State == SessionProcessing
}

// payable reports whether the order wants that amount now.
func payable(o *order.Order, amount int64) bool {
	return o.Status == order.Pending && o.Total == amount
}

func progressOf(o *order.Order, sessions []dbgen.PaymentSession) (p Progress) {
	if len(sessions) == 0 {
		return p
	}
	last := sessions[len(sessions)-1]
	switch state := SessionState(last.State); {
	case slices.ContainsFunc(sessions, func(s dbgen.PaymentSession) bool { return SessionState(s.State) == SessionProcessing }):
		p.State = SessionProcessing
	case (state == SessionNew || state == SessionOpen) && !payable(o, last.Amount):
		p.State = SessionExpired // it soon will be
	default:
		p.State, p.URL = state, last.URL
	}
	p.Unconfirmed = slices.ContainsFunc(sessions, func(s dbgen.PaymentSession) bool { return SessionState(s.State) == SessionOpen })
	p.Exhausted = len(sessions) >= MaxSessions && !p.Underway()
	return p
}

// Progress says how paying for an order stands.
func (s *Service) Progress(ctx context.Context, o *order.Order) (Progress, error) {
	if s.provider == nil {
		return Progress{}, nil
	}
	sessions, err := s.sessionsOf(ctx, o.ID)
	p := progressOf(o, sessions)
	if err != nil || len(sessions) == 0 || o.Refunded == 0 {
		return p, err
	}
	refunds, err := s.db.PaymentRefundList(ctx, o.ID)
	p.RefundFailed = slices.ContainsFunc(refunds, func(r dbgen.PaymentRefund) bool { return RefundState(r.State) == RefundFailed })
	return p, err
}

// Start asks for a payment page, unless the order has one or cannot be paid. So all of a buyer's tabs lead to the same page.
func (s *Service) Start(ctx context.Context, o *order.Order) error {
	if s.provider == nil {
		return errNoProvider
	}
	sessions, err := s.sessionsOf(ctx, o.ID)
	if p := progressOf(o, sessions); err != nil || o.Status != order.Pending || o.Total == 0 || p.Underway() || p.Exhausted {
		return err
	}
	// A session is saved as paid after its order, so o is out of date if it lacks that payment.
	if slices.ContainsFunc(sessions, func(s dbgen.PaymentSession) bool { return s.PaymentID != "" && !hasReference(o, s.PaymentID) }) {
		return nil
	}
	row := dbgen.PaymentSession{OrderID: o.ID, Attempt: int64(len(sessions) + 1), State: string(SessionNew), Amount: o.Total}
	err = s.db.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.PaymentOrderInsert(ctx, o.ID); err != nil {
			return err
		}
		return tx.PaymentSessionInsert(ctx, dbgen.PaymentSessionInsertParams{OrderID: o.ID, Attempt: row.Attempt, Amount: row.Amount})
	})
	if _, local := s.provider.(Demo); err != nil || !local {
		return err
	}
	// The demo makes no call, so it need not wait for its turn.
	if err := s.open(ctx, row); err != nil {
		return err
	}
	if _, err := s.sync(ctx, o.ID); !errors.Is(err, errMoved) {
		return err
	}
	return nil
}

// Returned has an order's sessions looked at soon, because its buyer says that they have paid.
func (s *Service) Returned(ctx context.Context, orderID string) error {
	return s.db.PaymentOrderWakeIfRested(ctx, dbgen.PaymentOrderWakeIfRestedParams{OrderID: orderID, RestMicros: returnRest.Microseconds()})
}
