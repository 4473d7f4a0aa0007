package order

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
)

// The types here are the JSON in an event's row. Existing rows have these names, so they never change.

type storedEvent struct {
	Key         string          `json:"key,omitzero"`
	Fingerprint int64           `json:"fingerprint,omitzero"`
	Amount      int64           `json:"amount,omitzero"`
	Edited      []string        `json:"edited,omitzero"`
	Shipment    *storedShipment `json:"shipment,omitzero"`
	Refund      *storedRefund   `json:"refund,omitzero"`
}

type storedUnits struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Restock  bool   `json:"restock,omitzero"`
	Location string `json:"location,omitzero"`
}

type storedShipment struct {
	Lines    []storedUnits `json:"lines"`
	Location string        `json:"location"`
	Carrier  string        `json:"carrier,omitzero"`
	Tracking string        `json:"tracking,omitzero"`
}

type storedRefund struct {
	Cancelled []storedUnits `json:"cancelled,omitzero"`
	Returned  []storedUnits `json:"returned,omitzero"`
	Amount    int64         `json:"amount"`
	Tax       int64         `json:"tax,omitzero"`
	Reason    string        `json:"reason,omitzero"`
}

// storedPrevious is what an event overwrote: an edit, the content; a late payment, the lines; any other, the end of the hold.
type storedPrevious struct {
	LineItems string         `json:"line_items,omitzero"`
	Content   *storedContent `json:"content,omitzero"`
	ExpiresAt time.Time      `json:"expires_at,omitzero"`
}

func storeUnits(u Units) storedUnits { return storedUnits{SKU: u.SKU, Quantity: u.Quantity} }

func (u storedUnits) units() Units { return Units{u.SKU, u.Quantity} }

// Row gives the row that stores an event of an order.
func (e Event) Row(orderID string) (dbgen.OrderEventInsertParams, error) {
	stored := storedEvent{Key: e.key, Fingerprint: e.fingerprint, Amount: e.Amount, Edited: e.Edited}
	if s := e.Shipment; s != nil {
		stored.Shipment = &storedShipment{list.Map(s.Lines, storeUnits), s.Location, s.Carrier, s.Tracking}
	}
	if r := e.Refund; r != nil && !r.Extra { // settling says its own amount
		returned := list.Map(r.Returned, func(r Return) storedUnits { return storedUnits{r.SKU, r.Quantity, r.Restock, r.Location} })
		stored.Refund = &storedRefund{list.Map(r.Cancelled, storeUnits), returned, r.Amount, r.Tax, r.Reason}
	}
	details, err := json.Marshal(&stored)
	if string(details) == "{}" {
		details = nil
	}
	return dbgen.OrderEventInsertParams{
		OrderID: orderID, Version: e.Version, Kind: string(e.Kind), Reference: e.Reference, Actor: e.Actor, HappenedAt: e.At,
		Details: nullIfEmpty(string(details)), Previous: nullIfEmpty(e.previous),
	}, err
}

func eventFrom(row dbgen.OrderEventListRow) (Event, error) {
	var stored storedEvent
	if row.Details.Valid {
		if err := json.Unmarshal([]byte(row.Details.String), &stored); err != nil {
			return Event{}, fmt.Errorf("order %s at version %d: %w", row.OrderID, row.Version, err)
		}
	}
	e := Event{
		Kind: EventKind(row.Kind), Version: row.Version, Reference: row.Reference, Actor: row.Actor, At: row.HappenedAt,
		Amount: stored.Amount, Edited: stored.Edited, key: stored.Key, fingerprint: stored.Fingerprint,
	}
	if s := stored.Shipment; s != nil {
		e.Shipment = &Shipment{Lines: list.Map(s.Lines, storedUnits.units), Location: s.Location, Carrier: s.Carrier, Tracking: s.Tracking}
	}
	if r := stored.Refund; r != nil {
		e.Refund = &RefundRecord{
			Cancelled: list.Map(r.Cancelled, storedUnits.units), Amount: r.Amount, Tax: r.Tax, Reason: r.Reason,
			Returned: list.Map(r.Returned, func(u storedUnits) Return { return Return{u.units(), u.Restock, u.Location} }),
		}
	}
	return e, nil
}
