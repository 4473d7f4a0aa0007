// Package payment keeps orders and a payment provider in step.
//
//	Pay button ──▶ payment_session ──open──▶ provider
//	webhook, poll, return page, feed ──▶ payment_order ──sync──▶ provider, order
//
// Requests only write rows. One node at a time makes the calls, so the provider's rate
// limit holds for any number of nodes, and no request waits for the provider. Nothing
// rests on that node being alone: each step can be repeated, or run twice at once.
package payment

import (
	"context"
	"slices"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/store"
)

// Config sets up a Service.
type Config struct {
	Provider Provider // nil if buyers pay only by hand
	Orders   *order.Service
	Settings *settings.Cache
	Site     string // the shop's own address, to which buyers return
}

// A Service takes and returns the payments of one shop.
type Service struct {
	db       *store.DB
	provider Provider
	orders   *order.Service
	settings *settings.Cache
	site     string
	sessions *batch.Loader[string, []dbgen.PaymentSession]
}

// New makes a service, with connections of its own. Nothing is asked of the provider until Work runs on some node.
func New(db *store.DB, config Config) *Service {
	s := &Service{db: db.Fork("payments", 8), provider: config.Provider, orders: config.Orders, settings: config.Settings, site: config.Site}
	s.sessions = batch.NewLoader(s.sessionsByOrder)
	return s
}

func (s *Service) sessionsByOrder(ctx context.Context, ids []string) (map[string][]dbgen.PaymentSession, error) {
	rows, err := s.db.PaymentSessionList(ctx, ids)
	byOrder := map[string][]dbgen.PaymentSession{}
	for _, row := range rows {
		byOrder[row.OrderID] = append(byOrder[row.OrderID], row)
	}
	return byOrder, err
}

// sessionsOf lists an order's sessions, oldest first. Concurrent calls share a query.
func (s *Service) sessionsOf(ctx context.Context, orderID string) ([]dbgen.PaymentSession, error) {
	rows, _, err := s.sessions.Load(ctx, orderID)
	return slices.Clone(rows), err
}

// Methods are the ways in which a shop can be paid.
type Methods struct {
	Provider string // its name, or ""
	ByHand   bool   // the merchant gives instructions or a link, and marks orders paid
}

// Any reports whether buyers are offered a way to pay.
func (m Methods) Any() bool { return m.Provider != "" || m.ByHand }

// Methods says what is set up. It asks neither the database nor the provider.
func (s *Service) Methods() Methods {
	values := s.settings.Get()
	m := Methods{ByHand: values.PaymentInstructions != "" || values.PaymentLink != ""}
	if s.provider != nil {
		m.Provider = s.provider.Name()
	}
	return m
}

var errNoProvider = fault.New(fault.NotConfigured, "this shop has no payment provider; start it with --stripe-key")

// Check tests the provider's key. Its error is safe to show to the merchant.
func (s *Service) Check(ctx context.Context) error {
	if s.provider == nil {
		return errNoProvider
	}
	if err := s.provider.Check(ctx); err != nil {
		return fault.New(fault.NotConfigured, "%s", problemOf(err))
	}
	return nil
}

// problemOf fits an error into a column.
func problemOf(err error) string {
	const most = 255
	if err == nil {
		return ""
	}
	text := []rune(err.Error())
	return string(text[:min(len(text), most)])
}
