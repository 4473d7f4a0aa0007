package webhook

import (
	"github.com/shop/shop/internal/event"
)

// A StockLevel is the data of an alert.
type StockLevel struct {
	SKU       string `json:"sku"`
	Stock     int64  `json:"stock"`
	Committed int64  `json:"committed"`
	OnHand    int64  `json:"on_hand"`
}

func stockLevelOf(e event.Event) StockLevel {
	return StockLevel{e.Subject, e.Stock.Stock, e.Stock.Committed, e.Stock.OnHand}
}

// Quantities is the data of product.stock_changed.
type Quantities struct {
	StockLevel
	Short     int64      `json:"short"`
	Incoming  int64      `json:"incoming"`
	Tracked   bool       `json:"tracked"`
	Locations []Location `json:"locations,omitempty"`
}

// A Location is part of Quantities.
type Location struct {
	Code   string `json:"location"`
	OnHand int64  `json:"on_hand"`
}

func quantitiesOf(e event.Event) Quantities {
	q := Quantities{StockLevel: stockLevelOf(e), Short: e.Stock.Short, Incoming: e.Stock.Incoming, Tracked: !e.Stock.Untracked}
	for _, l := range e.Stock.Locations {
		q.Locations = append(q.Locations, Location(l))
	}
	return q
}

func productEvent[Data any](e event.Event, data Data) Event[Data] {
	return Event[Data]{Type: string(e.Type), Timestamp: e.Stock.At, Version: e.Version, Data: data}
}
