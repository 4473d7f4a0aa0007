package webhook

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/outbox"
)

// An Event is the body of a webhook.
type Event[Data any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Version rises with each change of one order or product. Webhooks arrive in any order, and this sorts them.
	Version          int64  `json:"version"`
	PaymentReference string `json:"payment_reference,omitzero"`
	Data             Data   `json:"data"`
}

// lenient keeps one odd byte from failing the batch of orders that the event is part of.
var lenient = jsontext.AllowInvalidUTF8(true)

// Message gives the event a new id, ready for the outbox.
func (e Event[Data]) Message() (outbox.Message, error) {
	body, err := json.Marshal(&e, lenient)
	return outbox.Message{ID: outbox.NewID(), Kind: e.Type, Body: body}, err
}
