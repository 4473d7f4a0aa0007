package stripe

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/shop/shop/internal/payment"
)

const sessionsPath = "/v1/checkout/sessions"

// locales are the shop's languages that Stripe is known to have. For any other, it goes by the browser.
var locales = []string{"de", "en", "zh"}

// Open makes a Checkout Session with one line, the order's total. Each try has a new
// idempotency key, as Stripe would answer a known key with the first try's failure.
func (c *Client) Open(ctx context.Context, checkout payment.Checkout) (payment.Session, error) {
	amount, err := toStripe(checkout.Amount, checkout.Currency)
	if err != nil {
		return payment.Session{}, err
	}
	params := &sdk.CheckoutSessionCreateParams{
		Mode: new(string(sdk.CheckoutSessionModePayment)), ClientReferenceID: &checkout.OrderID,
		SuccessURL: &checkout.ReturnURL, CancelURL: &checkout.CancelURL,
		AdaptivePricing: &sdk.CheckoutSessionCreateAdaptivePricingParams{Enabled: new(false)},
		LineItems: []*sdk.CheckoutSessionCreateLineItemParams{{
			Quantity: new(int64(1)),
			PriceData: &sdk.CheckoutSessionCreateLineItemPriceDataParams{
				Currency: new(strings.ToLower(string(checkout.Currency))), UnitAmount: &amount,
				ProductData: &sdk.CheckoutSessionCreateLineItemPriceDataProductDataParams{Name: &checkout.Title},
			},
		}},
		PaymentIntentData: &sdk.CheckoutSessionCreatePaymentIntentDataParams{
			Description: &checkout.Title, Metadata: map[string]string{"shop_order": checkout.OrderID},
		},
	}
	if checkout.Email != "" {
		params.CustomerEmail = &checkout.Email
	}
	if slices.Contains(locales, checkout.Language) {
		params.Locale = &checkout.Language
	}
	switch session, err := c.callSession(ctx, http.MethodPost, sessionsPath, "", params); {
	case errors.Is(err, errEmail) && checkout.Email != "": // the buyer can type another there
		checkout.Email = ""
		return c.Open(ctx, checkout)
	case errors.Is(err, errKeyForNow): // a buyer should not wait for that
		return session, errKey
	default:
		return session, err
	}
}

// Session retrieves a session with its payment, which alone shows that a delayed method has failed.
func (c *Client) Session(ctx context.Context, id string) (payment.Session, error) {
	return c.callSession(ctx, http.MethodGet, sessionsPath+"/{id}", id, &sdk.CheckoutSessionRetrieveParams{Expand: []*string{new("payment_intent")}})
}

// Expire closes a session. Stripe refuses that, with no code, if it is no longer open.
func (c *Client) Expire(ctx context.Context, id string) (payment.Session, error) {
	session, err := c.callSession(ctx, http.MethodPost, sessionsPath+"/{id}/expire", id, &sdk.CheckoutSessionExpireParams{})
	if _, refused := errors.AsType[*payment.Refusal](err); refused {
		return c.Session(ctx, id)
	}
	return session, err
}

func (c *Client) callSession(ctx context.Context, method, path, id string, params sdk.ParamsContainer) (payment.Session, error) {
	var reply sdk.CheckoutSession
	if err := c.call(ctx, method, path, id, params, &reply); err != nil {
		return payment.Session{}, err
	}
	session := payment.Session{ID: reply.ID, URL: reply.URL, State: payment.SessionProcessing}
	session.Amount, session.Currency = fromStripe(reply.AmountTotal, reply.Currency)
	switch intent := reply.PaymentIntent; {
	case reply.Status == sdk.CheckoutSessionStatusOpen:
		session.State = payment.SessionOpen
	case reply.Status == sdk.CheckoutSessionStatusExpired:
		session.State = payment.SessionExpired
	case intent == nil:
	case reply.PaymentStatus == sdk.CheckoutSessionPaymentStatusPaid:
		session.State, session.PaymentID = payment.SessionPaid, intent.ID
	case intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod, intent.Status == sdk.PaymentIntentStatusCanceled:
		session.State = payment.SessionFailed
	}
	return session, nil
}
