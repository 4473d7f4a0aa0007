// Package webhook sends signed POSTs as the Standard Webhooks specification describes them.
package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shop/shop/internal/outbox"
)

// minKeyBytes is the specification's.
const minKeyBytes = 24

var errSecret = fmt.Errorf(`the secret must be whsec_ and at least %d random bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`, minKeyBytes)

// An Endpoint is a receiver and the secrets that it knows.
type Endpoint struct {
	url     *url.URL
	signers []*standardwebhooks.Webhook
	client  *outbox.HTTPClient
}

// NewEndpoint checks a receiver's URL and secrets. Each secret signs every
// request, so that one can be replaced with no request refused.
func NewEndpoint(address string, secrets []string) (*Endpoint, error) {
	u, err := outbox.ParseURL(address)
	if err != nil {
		return nil, err
	}
	if len(secrets) == 0 {
		return nil, fmt.Errorf("the URL needs a secret: %w", errSecret)
	}
	e := &Endpoint{url: u, client: outbox.NewHTTPClient()}
	for _, secret := range secrets {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		if err != nil || len(key) < minKeyBytes {
			return nil, errSecret
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		e.signers = append(e.signers, signer)
	}
	return e, nil
}

// Send posts a message's body. It is an outbox.Sender.
func (e *Endpoint) Send(ctx context.Context, m outbox.Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(m.Body))
	if err != nil {
		return err
	}
	now := time.Now()
	signatures := make([]string, len(e.signers))
	for i, signer := range e.signers {
		if signatures[i], err = signer.Sign(m.ID, now, m.Body); err != nil {
			return err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "shop")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	_, err = e.client.Do(request) //nolint:bodyclose // Do has closed it
	return err
}

// SendTest posts an event that stands for no change, for a merchant to see that the receiver takes webhooks.
func (e *Endpoint) SendTest(ctx context.Context) error {
	body, err := Event[struct{}]{Type: "shop.test", Timestamp: time.Now().UTC()}.encode("")
	if err != nil {
		return err
	}
	return e.Send(ctx, outbox.Message{ID: outbox.NewID(), Body: body})
}
