package fakestripe

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stripe/stripe-go/v85/webhook"
)

// An Event is what a webhook carries.
type Event struct {
	ID         string                    `json:"id"`
	APIVersion string                    `json:"api_version"`
	Type       string                    `json:"type"`
	Created    int64                     `json:"created"`
	Data       map[string]jsontext.Value `json:"data"`
}

// newerVersion is that of an account whose webhooks are ahead of the SDK.
const newerVersion = "2030-01-01.zinnia"

func (s *Server) emit(eventType string, object []byte) {
	e := Event{s.newID("evt"), newerVersion, eventType, time.Now().Unix(), map[string]jsontext.Value{"object": object}}
	s.events = append(s.events, e)
	for _, site := range s.hooks {
		s.delivering.Go(func() { Deliver(site, e) })
	}
}

func (s *Server) listEvents(r *http.Request) answer {
	var types []string
	for field, values := range r.Form {
		if strings.HasPrefix(field, "types[") {
			types = append(types, values...)
		}
	}
	return listed(r.Form, s.events, func(e Event) string { return e.ID }, func(e Event) bool {
		return e.Created >= number(r.Form, "created[gte]") && (types == nil || slices.Contains(types, e.Type))
	})
}

// SendWebhooks has each later event posted to all of these shops at once, so twice if there are two. At first there are none.
func (s *Server) SendWebhooks(sites ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = sites
}

// Events lists all events, oldest first, for a test to Deliver in an order of its own.
func (s *Server) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

// Deliver posts an event to a shop, and gives the status of the answer, or 0.
func Deliver(site string, e Event) int { return DeliverSigned(site, e, WebhookSecret, time.Now()) }

// DeliverSigned is Deliver with another signature.
func DeliverSigned(site string, e Event, secret string, at time.Time) int {
	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: encode(e), Secret: secret, Timestamp: at})
	request, err := http.NewRequest(http.MethodPost, site+"/hooks/stripe", bytes.NewReader(signed.Payload))
	if err != nil {
		return 0
	}
	request.Header.Set("Stripe-Signature", signed.Header)
	request.Close = true
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}
