package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

// What is unfinished is looked at this often, even if no notice of it comes.
const (
	recheckOpen    = 5 * time.Minute
	recheckPending = time.Hour
)

// sync brings an order and the provider into step, whatever has changed on either side.
// It says when to look again, or 0. One session's or payment's trouble does not stop the others.
func (s *Service) sync(ctx context.Context, orderID string) (next time.Duration, err error) {
	sessions, err := s.sessionsOf(ctx, orderID)
	if err != nil {
		return 0, err
	}
	o, err := s.orders.Get(ctx, orderID)
	if err != nil {
		return 0, err
	}
	var errs []error
	var payments []dbgen.PaymentSession
	for i := range sessions {
		errs = append(errs, s.syncSession(ctx, &o, &sessions[i]))
		switch SessionState(sessions[i].State) {
		case SessionNew, SessionOpen:
			next = recheckOpen
		case SessionProcessing:
			next = cmp.Or(next, recheckPending)
		case SessionPaid:
			payments = append(payments, sessions[i])
		case SessionFailed, SessionExpired, SessionRefused:
		}
	}
	errs = append(errs, s.giveUpUnwanted(ctx, &o, payments))
	for _, paid := range payments {
		pending, err := s.syncPayment(ctx, &o, paid)
		if errs = append(errs, err); pending {
			next = cmp.Or(next, recheckPending)
		}
	}
	return next, cmp.Or(errs...)
}

// syncSession reads a session from the provider, and closes it there if the order no longer wants it.
func (s *Service) syncSession(ctx context.Context, o *order.Order, row *dbgen.PaymentSession) error {
	state, read := SessionState(row.State), s.provider.Session
	switch {
	case state == SessionNew && !payable(o, row.Amount):
		return s.moveSession(ctx, row, SessionExpired)
	case state != SessionOpen && state != SessionProcessing:
		return nil
	case state == SessionOpen && !payable(o, row.Amount):
		read = s.provider.Expire
	}
	return s.handleNotices(ctx, row.ProviderID, func(bool) error {
		session, err := read(ctx, row.ProviderID)
		if isRefusal(err) {
			return s.flagSession(ctx, row, "its payment page can no longer be read, so see at the provider whether it was paid: %v", err)
		} else if err != nil {
			return err
		}
		return s.takeSession(ctx, o, row, session)
	})
}

// takeSession stores what the provider says of a session. The order comes first, so a crash between the two repeats both.
func (s *Service) takeSession(ctx context.Context, o *order.Order, row *dbgen.PaymentSession, session Session) error {
	if session.State == SessionState(row.State) {
		return nil
	}
	if session.State != SessionPaid {
		return s.moveSession(ctx, row, session.State)
	}
	if session.Currency != o.Currency {
		return s.flagSession(ctx, row, "payment %s came in %s, so it does not pay for the order; return it at the provider", session.PaymentID, session.Currency)
	}
	if err := s.pay(ctx, o, session); err != nil {
		return err
	}
	row.PaymentID, row.Amount = session.PaymentID, session.Amount
	if slices.ContainsFunc(o.Events, func(e order.Event) bool { return e.Kind == order.EventPaymentNamed && e.Reference == session.PaymentID }) {
		row.Flagged, row.Problem = true, "the order was marked paid by hand before this payment came; if the buyer also paid another way, return that money"
	}
	return s.moveSession(ctx, row, SessionPaid)
}

// pay records a payment. An order refuses one that is late or of another amount, but records it all the same.
func (s *Service) pay(ctx context.Context, o *order.Order, session Session) error {
	if hasReference(o, session.PaymentID) {
		return nil
	}
	err := s.apply(ctx, o, order.Change{Step: order.Pay, ByProvider: true, Reference: session.PaymentID, Amount: &session.Amount})
	if hasReference(o, session.PaymentID) {
		return nil
	}
	return cmp.Or(err, errors.New("the order did not record its payment"))
}

// apply takes a step in the provider's name, and leaves o as the order then is, even after a refusal.
func (s *Service) apply(ctx context.Context, o *order.Order, change order.Change) error {
	change.ID, change.Actor = o.ID, s.provider.Name()
	applied, err := s.orders.Apply(ctx, change)
	if err == nil {
		*o = applied.Order
	} else if fresh, unread := s.orders.Get(ctx, o.ID); unread == nil {
		*o = fresh
	}
	return err
}

// versionOf gives the version at which an order first heard of a payment or a refund, or 0.
func versionOf(o *order.Order, reference string) int64 {
	if i := slices.IndexFunc(o.Events, func(e order.Event) bool { return e.Reference == reference }); i >= 0 {
		return o.Events[i].Version
	}
	return 0
}

func hasReference(o *order.Order, reference string) bool { return versionOf(o, reference) > 0 }

func (s *Service) flagSession(ctx context.Context, row *dbgen.PaymentSession, format string, args ...any) error {
	row.Flagged, row.Problem = true, problemOf(fmt.Errorf(format, args...))
	return s.moveSession(ctx, row, SessionFailed)
}

// moveSession saves a row in another state. It fails with errMoved if the row has left the state that was read.
func (s *Service) moveSession(ctx context.Context, row *dbgen.PaymentSession, to SessionState) error {
	if to != SessionOpen {
		row.URL = ""
	}
	err := s.db.Transact(ctx, func(tx *store.Tx) error {
		if to == SessionOpen {
			if err := tx.PaymentOrderSchedule(ctx, dbgen.PaymentOrderScheduleParams{OrderID: row.OrderID, AfterMicros: recheckOpen.Microseconds()}); err != nil {
				return err
			}
		}
		changed, err := tx.PaymentSessionUpdate(ctx, dbgen.PaymentSessionUpdateParams{
			OrderID: row.OrderID, Attempt: row.Attempt, FromState: row.State, State: string(to),
			Amount: row.Amount, ProviderID: row.ProviderID, PaymentID: row.PaymentID, URL: row.URL, Problem: row.Problem, Flagged: row.Flagged,
		})
		if err == nil && changed == 0 {
			return errMoved
		}
		return err
	})
	if err == nil {
		row.State = string(to)
	}
	return err
}

var errMoved = errors.New("another node has just changed this payment")
