// Package email tells buyers of their orders, at most once for each event.
//
// The outbox holds only an order's id and version. The address is read, and the email
// written, when it is sent. So a corrected address gets what still waits, and an erased one nothing.
package email

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/store"
)

// A Service queues, writes and sends emails, and checks their links.
type Service struct {
	DB       *store.DB
	Outbox   *outbox.Outbox
	Orders   *order.Service
	Catalog  *catalog.Catalog
	Settings *settings.Cache
	Server   *Server // nil sends nothing
	// Demo means that anyone can mark an order paid. Without a Server, emails then go to the Inbox.
	Demo bool
	// Site is the shop's own address. NoLinks is for a shop that serves no order pages.
	Site    string
	NoLinks bool

	secret atomic.Pointer[[]byte]
}

// Enabled reports whether emails go anywhere.
func (s *Service) Enabled() bool { return s.Server != nil || s.Demo }

// The kinds of email.
const (
	placed       = "placed"
	paid         = "paid"
	shipped      = "shipped"
	refunded     = "refunded"
	refundFailed = string(order.EventRefundFailed)
	expired      = "expired"
	withdrawn    = string(order.EventWithdrawalRequested)
)

// Events lists the kinds of an order's events that can cause an email.
var Events = []string{
	placed, paid, shipped, refunded, refundFailed, expired, withdrawn,
	string(order.EventPartlyShipped), string(order.EventPartlyRefunded), string(order.EventPaymentSettled),
}

// kindOf gives the kind of email for an event, or "". Cancelling an order's last
// waiting units makes it shipped, so what an event holds counts, and not its kind.
func kindOf(a *order.Announcement) string {
	switch kind := string(a.Event.Kind); {
	case a.Event.Shipment != nil:
		return shipped
	case a.Event.Refund != nil && a.Event.Refund.Amount > 0:
		return refunded
	case kind == placed, kind == expired, kind == withdrawn, kind == refundFailed, kind == paid && a.Order.Total > 0:
		return kind
	default:
		return ""
	}
}

// Queue adds the emails that events call for, if and when tx commits.
func (s *Service) Queue(ctx context.Context, tx *store.Tx, announcements []*order.Announcement) error {
	var messages []outbox.Message
	for _, a := range announcements {
		if kind := kindOf(a); kind != "" && a.Order.Email != "" {
			messages = append(messages, outbox.Message{ID: outbox.NewID(), Kind: kind, Recipient: a.Order.ID, Body: strconv.AppendInt(nil, a.Event.Version, 10)})
		}
	}
	return s.Outbox.Add(ctx, tx, outbox.Emails, messages...)
}

// Dispatch sends queued emails until ctx ends.
func (s *Service) Dispatch(ctx context.Context) { s.Outbox.Dispatch(ctx, outbox.Emails, s.send) }

var (
	errNoAddress = &outbox.Failure{Kind: outbox.Permanent, Why: "the order no longer has an email address"}
	errPaidSince = &outbox.Failure{Kind: outbox.Permanent, Why: "the order has been paid since it expired"}
)

func (s *Service) send(ctx context.Context, m outbox.Message) error {
	e, err := s.prepare(ctx, m)
	if _, final := errors.AsType[*outbox.Failure](err); final {
		return err
	}
	switch {
	case err != nil:
		return outbox.ErrNoDatabase
	case s.Server == nil:
		return nil
	case e.paidFor:
		return s.Server.Send(ctx, e)
	default:
		return s.sendCapped(ctx, e)
	}
}

// prepare writes the email that a message stands for.
func (s *Service) prepare(ctx context.Context, m outbox.Message) (*Email, error) {
	version, err := strconv.ParseInt(string(m.Body), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("message %s: %w", m.ID, err)
	}
	then, err := s.Orders.AtVersions(ctx, []order.Ref{{ID: m.Recipient, Version: version}})
	if err != nil {
		return nil, err
	}
	now, err := s.Orders.Get(ctx, m.Recipient)
	switch {
	case err != nil && fault.CodeOf(err) != fault.NotFound:
		return nil, err
	case len(then) == 0 || now.Email == "":
		return nil, errNoAddress
	case m.Kind == expired && (now.Status == order.Paid || now.Status == order.Shipped):
		return nil, errPaidSince
	}
	labels, err := s.Catalog.Labels(ctx, order.SKUs(then[0].Order.Lines))
	if err != nil {
		return nil, err
	}
	e := s.blank(m.ID, now.Email)
	e.paidFor = now.Paid > 0 && !s.Demo
	if e.Link.URL, err = s.link(ctx, &now); err != nil {
		return nil, err
	}
	writer{Email: e, order: then[0].Order, event: then[0].Event, now: &now, labels: labels}.write(m.Kind)
	return e, nil
}

func (s *Service) blank(id, to string) *Email {
	shop := s.Settings.Get()
	return &Email{ID: id, To: to, Shop: shop, Lang: shop.Lang()}
}

// SendTest sends an email at once, for a merchant to see that they arrive.
func (s *Service) SendTest(ctx context.Context, to string) error {
	if err := fault.CheckEmail("email", to); err != nil {
		return err
	}
	e := s.blank(outbox.NewID(), to)
	e.Subject = e.Lang.Text("message.test")
	e.Heading = e.Subject
	return s.Server.Send(ctx, e)
}

const inboxSize = 20

// Inbox gives the latest emails of a demo that has no server, newest first. It writes them anew, as the orders are now.
func (s *Service) Inbox(ctx context.Context) (emails []*Email, err error) {
	if !s.Demo || s.Server != nil {
		return nil, nil
	}
	sent, err := s.Outbox.LastSent(ctx, outbox.Emails, inboxSize)
	for _, m := range sent {
		e, err := s.prepare(ctx, m)
		if _, gone := errors.AsType[*outbox.Failure](err); gone {
			continue
		} else if err != nil {
			return nil, err
		}
		emails = append(emails, e)
	}
	return emails, err
}
