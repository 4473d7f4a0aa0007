// Package stripe is the payment provider for Stripe Checkout. It alone imports Stripe's SDK.
package stripe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	sdk "github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/form"

	"github.com/shop/shop/internal/payment"
)

const callTimeout = 20 * time.Second

// An Account is how to reach one Stripe account.
type Account struct {
	Key, WebhookSecret string
	URL                string // in place of Stripe's own
	Rate               int    // calls a second to each endpoint
}

// A Client is a payment.Provider. It calls the SDK's backend and not its Client, which would link every service of Stripe's.
type Client struct {
	account Account
	backend sdk.Backend

	mu     sync.Mutex
	pacers map[string]*pacer // by endpoint
}

// New makes a client. It makes no call.
func New(account Account) *Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute}
	config := &sdk.BackendConfig{
		HTTPClient:        &http.Client{Transport: transport, Timeout: callTimeout},
		MaxNetworkRetries: new(int64(0)), // package payment retries, from rows that outlast the process
		EnableTelemetry:   new(false),
		LeveledLogger:     &sdk.LeveledLogger{Level: sdk.LevelNull},
	}
	if account.URL != "" {
		config.URL = &account.URL
	}
	return &Client{account: account, backend: sdk.GetBackendWithConfig(sdk.APIBackend, config), pacers: map[string]*pacer{}}
}

// Name is "stripe".
func (*Client) Name() string { return "stripe" }

// Check reads from each kind of object that the shop uses.
func (c *Client) Check(ctx context.Context) error {
	for _, path := range []string{sessionsPath, refundsPath, disputesPath, eventsPath} {
		if err := c.readPage(ctx, path, &sdk.ListParams{Limit: new(int64(1))}, &sdk.APIResource{}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) pacerOf(endpoint string) *pacer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pacers[endpoint] == nil {
		c.pacers[endpoint] = newPacer(c.account.Rate)
	}
	return c.pacers[endpoint]
}

// paced makes one request when it is its turn.
func (c *Client) paced(ctx context.Context, endpoint string, request func() error) error {
	pacer := c.pacerOf(endpoint)
	if err := pacer.wait(ctx); err != nil {
		return err
	}
	err := c.explain(request())
	if errors.Is(err, payment.ErrThrottled) {
		pacer.throttled.Store(true)
	}
	return err
}

// call acts on one object, whose id takes the place of {id} in the path.
func (c *Client) call(ctx context.Context, method, path, id string, params sdk.ParamsContainer, reply sdk.LastResponseSetter) error {
	params.GetParams().Context = ctx
	return c.paced(ctx, method+path, func() error {
		return c.backend.Call(method, strings.Replace(path, "{id}", url.PathEscape(id), 1), c.account.Key, params, reply)
	})
}

// readPage reads part of a list.
func (c *Client) readPage(ctx context.Context, path string, params sdk.ListParamsContainer, reply sdk.LastResponseSetter) error {
	query := &form.Values{}
	form.AppendTo(query, params)
	return c.paced(ctx, http.MethodGet+path, func() error {
		return c.backend.CallRaw(http.MethodGet, path, c.account.Key, []byte(query.Encode()), &sdk.Params{Context: ctx}, reply)
	})
}

var (
	errKey   = &payment.Refusal{Reason: "Stripe does not accept the shop's key, or the key lacks a permission"}
	errEmail = &payment.Refusal{Reason: "Stripe does not accept the buyer's email address"}
	// errKeyForNow is errKey for all that should go on once the key is mended.
	errKeyForNow = errors.New(errKey.Reason)
)

// explain sorts the SDK's errors into those of a payment.Provider. It passes on no message that may quote a secret or a buyer.
func (c *Client) explain(err error) error {
	if err == nil {
		return nil
	}
	answer, answered := errors.AsType[*sdk.Error](err)
	if !answered {
		if unsent, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("no answer from Stripe: %w", unsent.Err)
		}
		return errors.New("an answer from Stripe could not be read")
	}
	switch status := answer.HTTPStatusCode; {
	case status == http.StatusTooManyRequests:
		return payment.ErrThrottled
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return errKeyForNow
	case status == http.StatusConflict, status >= http.StatusInternalServerError:
		return fmt.Errorf("an error at Stripe, with status %d", status)
	case answer.Param == "customer_email":
		return errEmail
	default:
		return &payment.Refusal{Reason: "Stripe says: " + strings.ReplaceAll(answer.Msg, c.account.Key, "the key")}
	}
}

// A page is part of a list.
type page[T any] struct {
	sdk.APIResource
	HasMore bool `json:"has_more"`
	Data    []*T `json:"data"`
}

// list visits every item, newest first. visit gives the item's id.
func list[T any](ctx context.Context, c *Client, path string, params sdk.ListParamsContainer, visit func(*T) (string, error)) error {
	paging := params.GetListParams()
	paging.Limit = new(int64(100))
	for {
		var reply page[T]
		if err := c.readPage(ctx, path, params, &reply); err != nil {
			return err
		}
		for _, item := range reply.Data {
			id, err := visit(item)
			if err != nil {
				return err
			}
			paging.StartingAfter = &id
		}
		if !reply.HasMore || len(reply.Data) == 0 {
			return nil
		}
	}
}
