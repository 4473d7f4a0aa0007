package order

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/store"
)

// The types here are the JSON in an order's row. Existing rows have these names, so they never change.

type storedLine struct {
	SKU        string    `json:"sku"`
	Quantity   int64     `json:"quantity"`
	Price      int64     `json:"price"`
	Charges    int64     `json:"charges,omitzero"`
	Tax        int64     `json:"tax,omitzero"`
	TaxClass   string    `json:"tax_class,omitzero"`
	Preorder   bool      `json:"preorder,omitzero"`
	ExpectedOn time.Time `json:"expected_on,omitzero"`
}

type storedDetails struct {
	Address   storedAddress     `json:"address,omitzero"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	Charges   []storedCharge    `json:"charges,omitempty"`
	Rates     *storedRates      `json:"rates,omitzero"`
	Tax       int64             `json:"tax,omitzero"`
	PlacedBy  string            `json:"placed_by,omitzero"`
	OwnPrices bool              `json:"own_prices,omitzero"`
}

type storedAddress struct {
	Line1    string `json:"line1,omitzero"`
	Line2    string `json:"line2,omitzero"`
	City     string `json:"city,omitzero"`
	Region   string `json:"region,omitzero"`
	Postcode string `json:"postcode,omitzero"`
	Country  string `json:"country,omitzero"`
}

type storedCharge struct {
	Kind      pricing.ChargeKind `json:"kind"`
	Name      string             `json:"name,omitzero"`
	Amount    int64              `json:"amount"`
	FromRates bool               `json:"from_rates,omitzero"`
}

type storedRates struct {
	Zone        string                     `json:"zone"`
	Shipping    int64                      `json:"shipping,omitzero"`
	FreeAbove   int64                      `json:"free_above,omitzero"`
	TaxRates    map[string]pricing.Percent `json:"tax_rates,omitempty"`
	TaxIncluded bool                       `json:"tax_included,omitzero"`
}

// A storedContent is all of an order's row that an edit can change.
type storedContent struct {
	Total       int64     `json:"total"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	Phone       string    `json:"phone,omitzero"`
	Email       string    `json:"email,omitzero"`
	ShipName    string    `json:"ship_name,omitzero"`
	ShipAddress string    `json:"ship_address,omitzero"`
	Reference   string    `json:"reference,omitzero"`
	LineItems   string    `json:"line_items,omitzero"` // left out of an event that did not change them
	Details     string    `json:"details,omitzero"`
}

func (o *Order) content() (storedContent, error) {
	c := storedContent{
		Total: o.Total, ExpiresAt: o.ExpiresAt, Phone: o.Phone, Email: o.Email, ShipName: o.ShipName, ShipAddress: o.ShipAddress, Reference: o.Reference,
	}
	lines, err := json.Marshal(list.Map(o.Lines, func(l Line) storedLine {
		return storedLine{l.SKU, l.Quantity, l.Price, l.Charges, l.Tax, l.TaxClass, l.Preorder, l.ExpectedOn}
	}))
	c.LineItems = string(lines)
	if bare := o.Address == (Address{}) && len(o.Metadata)+len(o.Charges) == 0 && o.Rates == nil && !o.OwnPrices && o.PlacedBy == ""; bare || err != nil {
		return c, err
	}
	details, err := json.Marshal(&storedDetails{
		Address: storedAddress(o.Address), Metadata: o.Metadata, Rates: (*storedRates)(o.Rates), Tax: o.Tax, PlacedBy: o.PlacedBy,
		OwnPrices: o.OwnPrices, Charges: list.Map(o.Charges, func(c pricing.Charge) storedCharge { return storedCharge(c) }),
	}, json.Deterministic(true))
	c.Details = string(details)
	return c, err
}

func (c storedContent) saveParams(id string) dbgen.OrderSaveContentParams {
	return dbgen.OrderSaveContentParams{
		ID: id, Total: c.Total, ExpiresAt: store.NullTime(c.ExpiresAt), Phone: c.Phone, Email: c.Email,
		ShipName: c.ShipName, ShipAddress: c.ShipAddress, Reference: c.Reference, LineItems: c.LineItems, Details: nullIfEmpty(c.Details),
	}
}

func contentOf(row *dbgen.Order) storedContent {
	return storedContent{row.Total, row.ExpiresAt.Time, row.Phone, row.Email, row.ShipName, row.ShipAddress, row.Reference, row.LineItems, row.Details.String}
}

// asPlaced gives an order with content, before any event.
func asPlaced(row *dbgen.Order, c storedContent) (Order, error) {
	lines, err := decodeLines(c.LineItems)
	var d storedDetails
	if err == nil && c.Details != "" {
		err = json.Unmarshal([]byte(c.Details), &d)
	}
	if err != nil {
		return Order{}, fmt.Errorf("order %s: %w", row.ID, err)
	}
	return Order{
		ID: row.ID, Customer: row.Customer, Currency: money.Currency(row.Currency), CreatedAt: row.CreatedAt, PlacedBy: d.PlacedBy,
		Status: Pending, Version: 1, Lines: lines, Contact: Contact{c.Phone, c.Email, c.ShipName, c.ShipAddress, Address(d.Address)},
		Reference: c.Reference, Metadata: d.Metadata, Rates: (*pricing.Rates)(d.Rates), Tax: d.Tax, Total: c.Total, ExpiresAt: c.ExpiresAt,
		OwnPrices: d.OwnPrices, Charges: list.Map(d.Charges, func(c storedCharge) pricing.Charge { return pricing.Charge(c) }),
	}, nil
}

func decodeLines(text string) ([]Line, error) {
	var stored []storedLine
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, fmt.Errorf("stored lines: %w", err)
	}
	return list.Map(stored, func(l storedLine) Line {
		return Line{
			SKU: l.SKU, Quantity: l.Quantity, Price: l.Price, Charges: l.Charges, Tax: l.Tax, TaxClass: l.TaxClass, Preorder: l.Preorder, ExpectedOn: l.ExpectedOn,
		}
	}), nil
}

func nullIfEmpty(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }
