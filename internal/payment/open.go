package payment

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/shop/shop/internal/dbgen"
)

// maxOpenFailures take about a minute. The buyer is then told, and can ask again.
const maxOpenFailures = 8

// open makes the page of a new session, or puts that off, or gives up.
func (s *Service) open(ctx context.Context, row dbgen.PaymentSession) error {
	err := s.tryOpen(ctx, &row)
	if err == nil || errors.Is(err, errMoved) {
		return nil
	}
	failures, pause := afterFailure(row.Failures, err, maxOpenPause)
	if !isRefusal(err) && failures < maxOpenFailures {
		return s.db.PaymentSessionPostpone(ctx, dbgen.PaymentSessionPostponeParams{
			OrderID: row.OrderID, Attempt: row.Attempt, Failures: failures, AfterMicros: pause.Microseconds(),
		})
	}
	slog.Warn("a payment page could not be opened", "order", row.OrderID, "error", err)
	row.Problem = problemOf(err)
	if err = s.moveSession(ctx, &row, SessionRefused); errors.Is(err, errMoved) {
		return nil
	}
	return err
}

func (s *Service) tryOpen(ctx context.Context, row *dbgen.PaymentSession) error {
	o, err := s.orders.Get(ctx, row.OrderID)
	if err != nil {
		return err
	}
	if !payable(&o, row.Amount) {
		return s.moveSession(ctx, row, SessionExpired)
	}
	shop, page := s.settings.Get(), s.site+"/orders/"+o.ID
	session, err := s.provider.Open(ctx, Checkout{
		Key: fmt.Sprintf("%s-%d", o.ID, row.Attempt), OrderID: o.ID, Amount: row.Amount, Currency: o.Currency,
		Title: shop.Lang().Text("payment.title", "shop", shop.Name, "number", o.Number()),
		Email: o.Email, Language: shop.Lang().Code, ReturnURL: page + "/return", CancelURL: page,
	})
	if err != nil {
		return err
	}
	row.ProviderID, row.URL = session.ID, session.URL
	return s.moveSession(ctx, row, SessionOpen)
}
