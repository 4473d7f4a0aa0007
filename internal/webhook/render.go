package webhook

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
)

// An Event is the body of a webhook.
type Event[Data any] struct {
	ID        string    `json:"id,omitzero"` // in the feed alone: a webhook has it in a header
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Version rises with each change of one order or product. Webhooks arrive in any order, and this sorts them.
	Version          int64  `json:"version"`
	PaymentReference string `json:"payment_reference,omitzero"`
	Data             Data   `json:"data"`
}

// lenient keeps one odd byte from stopping every reader of the feed.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func (e Event[Data]) encode(id string) ([]byte, error) {
	e.ID = id
	return json.Marshal(&e, lenient)
}

// Items gives events as the API lists them: each is its webhook's body, with its id.
func Items(ctx context.Context, orders *order.Service, events []event.Event) ([]jsontext.Value, error) {
	items := make([]jsontext.Value, 0, len(events))
	err := render(ctx, orders, events, true, func(_ event.Event, body []byte) { items = append(items, body) })
	return items, err
}

// render calls emit with the body of each event, except those of an order that was deleted from the database.
func render(ctx context.Context, orders *order.Service, events []event.Event, withID bool, emit func(event.Event, []byte)) error {
	announcements, err := orders.OfEvents(ctx, events)
	if err != nil {
		return err
	}
	for _, e := range events {
		var id string
		if withID {
			id = e.ID
		}
		var body []byte
		switch announcement := announcements[e.ID]; {
		case announcement != nil:
			body, err = OrderEvent(*announcement).encode(id)
		case e.Type.IsOrder():
			continue
		case e.Type == event.StockChanged:
			body, err = productEvent(e, quantitiesOf(e)).encode(id)
		default:
			body, err = productEvent(e, stockLevelOf(e)).encode(id)
		}
		if err != nil {
			return err
		}
		emit(e, body)
	}
	return nil
}

// An orderRef is the body of an order's webhook while it waits in the outbox, which so holds nothing about the buyer.
type orderRef struct {
	Order   string `json:"order"`
	Version int64  `json:"version"`
}

// storedBody gives what the outbox keeps of an event's body.
func storedBody(e event.Event, body []byte) []byte {
	if e.Type.IsOrder() {
		body, _ = json.Marshal(orderRef{e.Subject, e.Version}, lenient) // a text and a number cannot fail
	}
	return body
}

// WithoutOrder takes a body that was stored with its whole order. It gives the order's id, and a body that only refers to it.
func WithoutOrder(whole []byte) (id string, body []byte) {
	var e Event[struct {
		ID string `json:"id"`
	}]
	if json.Unmarshal(whole, &e, lenient) != nil {
		return "", nil
	}
	body, _ = json.Marshal(orderRef{e.Data.ID, e.Version}, lenient) // a text and a number cannot fail
	return e.Data.ID, body
}

var errUnreadable = &outbox.Failure{Kind: outbox.Temporary, Why: "its order could not be read from the database"}

// SendStored sends a webhook from the outbox. It is an outbox.Sender.
func (r *Relay) SendStored(ctx context.Context, m outbox.Message) error {
	var ref orderRef
	if json.Unmarshal(m.Body, &ref, lenient) == nil && ref.Order != "" {
		m.Body = nil
		e := event.Event{ID: m.ID, Type: event.Type(m.Kind), Subject: ref.Order, Version: ref.Version}
		if err := render(ctx, r.Orders, []event.Event{e}, false, func(_ event.Event, body []byte) { m.Body = body }); err != nil || m.Body == nil {
			return errUnreadable
		}
	}
	return r.Send(ctx, m)
}
