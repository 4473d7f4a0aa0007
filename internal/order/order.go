package order

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
)

// An Order is a customer's claim on some stock.
type Order struct {
	ID       string
	Status   Status
	Customer string
	Lines    []Line
	Total    int64
	Contact
	Reference     string // the caller's own
	CreatedAt     time.Time
	ExpiresAt     time.Time     // the end of the hold; zero unless pending
	HoldLeft      time.Duration // until ExpiresAt by the database's clock; set by Get alone
	NeedsRefund   bool          // it was paid when it could no longer be filled
	DoublePayment bool          // it was paid under more than one reference
	Version       int64
}

// A Line is some units of one product, at the price of the moment of sale. Its JSON is the stored form.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    int64  `json:"price"`
}

// Contact is how to reach the buyer. All of it is optional.
type Contact struct {
	Phone       string // E.164
	Email       string
	ShipName    string
	ShipAddress string
}

func (o *Order) refundDue() bool { return o.NeedsRefund || o.DoublePayment }

func errNotFound(id string) error {
	return fault.New(fault.NotFound, "there is no order %.64q", id)
}

func orderFrom(row *dbgen.Order) (Order, error) {
	lines, err := decodeLines(row.LineItems)
	return Order{
		ID: row.ID, Status: Status(row.Status), Customer: row.Customer, Lines: lines, Total: row.Total,
		Contact:   Contact{row.Phone, row.Email, row.ShipName, row.ShipAddress},
		Reference: row.Reference, CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt.Time,
		NeedsRefund: row.NeedsRefund, DoublePayment: row.DoublePayment, Version: row.Version,
	}, err
}

func decodeLines(stored string) ([]Line, error) {
	var lines []Line
	if err := json.Unmarshal([]byte(stored), &lines); err != nil {
		return nil, fmt.Errorf("stored lines: %w", err)
	}
	return lines, nil
}

func appendSKUs(skus []string, lines []Line) []string {
	for _, line := range lines {
		skus = append(skus, line.SKU)
	}
	return skus
}
