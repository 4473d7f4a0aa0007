package stripe

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	sdk "github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/shop/shop/internal/payment"
)

const (
	eventsPath = "/v1/events"
	maxEvent   = 256 << 10
)

// eventTypes are those that the shop acts on.
var eventTypes = []string{
	"checkout.session.completed", "checkout.session.expired",
	"checkout.session.async_payment_succeeded", "checkout.session.async_payment_failed",
	"refund.created", "refund.updated", "refund.failed",
	"charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed",
}

// An event is read for its ids alone, which are the same in every version of Stripe's API.
type event struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Created int64  `json:"created"`
	Data    struct {
		Object struct {
			ID            string `json:"id"`
			PaymentIntent string `json:"payment_intent"`
		} `json:"object"`
	} `json:"data"`
}

func (e *event) notice() payment.Notice {
	n := payment.Notice{ID: e.ID, At: time.Unix(e.Created, 0)}
	switch {
	case !slices.Contains(eventTypes, e.Type):
	case strings.HasPrefix(e.Type, "checkout.session."):
		n.Subject = e.Data.Object.ID
	default:
		n.Subject = e.Data.Object.PaymentIntent
	}
	return n
}

// Notices visits the account's events, which Stripe keeps for 30 days.
func (c *Client) Notices(ctx context.Context, since time.Time, visit func(payment.Notice) error) error {
	params := &sdk.EventListParams{Types: sdk.StringSlice(eventTypes), CreatedRange: &sdk.RangeQueryParams{GreaterThanOrEqual: since.Unix()}}
	return list(ctx, c, eventsPath, params, func(e *event) (string, error) { return e.ID, visit(e.notice()) })
}

// Hook is the handler of Stripe's webhook. It answers once receive has stored the notice, and calls nobody.
func (c *Client) Hook(receive func(context.Context, payment.Notice) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEvent))
		var e event
		switch {
		case err != nil:
			http.Error(w, "the body is too large, or was cut short", http.StatusRequestEntityTooLarge)
		case webhook.ValidatePayload(body, r.Header.Get("Stripe-Signature"), c.account.WebhookSecret) != nil:
			http.Error(w, "the signature is wrong, or over five minutes old: check --stripe-webhook-secret and the shop's clock", http.StatusBadRequest)
		case json.Unmarshal(body, &e) != nil:
			http.Error(w, "the body is not an event", http.StatusBadRequest)
		default:
			if err := receive(r.Context(), e.notice()); err != nil {
				slog.ErrorContext(r.Context(), "an event from Stripe could not be stored", "event", e.ID, "error", err)
				http.Error(w, "the event could not be stored; send it again", http.StatusServiceUnavailable)
			}
		}
	}
}
