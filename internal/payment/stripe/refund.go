package stripe

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/shop/shop/internal/payment"
)

const (
	refundsPath  = "/v1/refunds"
	disputesPath = "/v1/disputes"
	// keyField keeps a refund's key in its metadata, since Stripe forgets an idempotency key after a day.
	keyField = "shop_refund"
)

// Refund returns part or all of a payment.
func (c *Client) Refund(ctx context.Context, r payment.Refund) (payment.Refund, error) {
	amount, err := toStripe(r.Amount, r.Currency)
	if err != nil {
		return payment.Refund{}, err
	}
	params := &sdk.RefundCreateParams{PaymentIntent: &r.PaymentID, Amount: &amount, Metadata: map[string]string{keyField: r.Key}}
	params.SetIdempotencyKey(r.Key)
	var reply sdk.Refund
	if err := c.call(ctx, http.MethodPost, refundsPath, "", params, &reply); err != nil {
		return payment.Refund{}, err
	}
	return refundOf(&reply, r.PaymentID), nil
}

// Refunds lists a payment's refunds, oldest first.
func (c *Client) Refunds(ctx context.Context, paymentID string) (refunds []payment.Refund, err error) {
	err = list(ctx, c, refundsPath, &sdk.RefundListParams{PaymentIntent: &paymentID}, func(r *sdk.Refund) (string, error) {
		refunds = append(refunds, refundOf(r, paymentID))
		return r.ID, nil
	})
	slices.Reverse(refunds)
	return refunds, err
}

func refundOf(r *sdk.Refund, paymentID string) payment.Refund {
	refund := payment.Refund{ID: r.ID, Key: r.Metadata[keyField], PaymentID: paymentID, State: payment.RefundPending}
	refund.Amount, refund.Currency = fromStripe(r.Amount, r.Currency)
	switch r.Status {
	case sdk.RefundStatusPending, sdk.RefundStatusRequiresAction:
	case sdk.RefundStatusSucceeded:
		refund.State = payment.RefundSucceeded
	case sdk.RefundStatusFailed, sdk.RefundStatusCanceled:
		refund.State, refund.Problem = payment.RefundFailed, words(cmp.Or(string(r.FailureReason), string(r.Status)))
	}
	return refund
}

// Disputes lists a payment's disputes.
func (c *Client) Disputes(ctx context.Context, paymentID string) (disputes []payment.Dispute, err error) {
	err = list(ctx, c, disputesPath, &sdk.DisputeListParams{PaymentIntent: &paymentID}, func(d *sdk.Dispute) (string, error) {
		amount, _ := fromStripe(d.Amount, d.Currency)
		disputes = append(disputes, payment.Dispute{ID: d.ID, Amount: amount, Reason: words(string(d.Reason)), Status: words(string(d.Status))})
		return d.ID, nil
	})
	return disputes, err
}

func words(code string) string { return strings.ReplaceAll(code, "_", " ") }
