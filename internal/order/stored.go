package order

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
)

// A storedLine is a Line in the column line_items. Existing rows have these names, so they never change.
type storedLine struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    int64  `json:"price"`
}

func encodeLines(lines []Line) (string, error) {
	stored := make([]storedLine, len(lines))
	for i, line := range lines {
		stored[i] = storedLine(line)
	}
	text, err := json.Marshal(&stored)
	return string(text), err
}

func decodeLines(text string) ([]Line, error) {
	var stored []storedLine
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, fmt.Errorf("stored lines: %w", err)
	}
	lines := make([]Line, len(stored))
	for i, line := range stored {
		lines[i] = Line(line)
	}
	return lines, nil
}

func orderFrom(row *dbgen.Order) (Order, error) {
	lines, err := decodeLines(row.LineItems)
	return Order{
		ID: row.ID, Status: Status(row.Status), Customer: row.Customer, Lines: lines, Total: row.Total,
		Contact:   Contact{row.Phone, row.Email, row.ShipName, row.ShipAddress},
		Reference: row.Reference, CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt.Time,
		NeedsRefund: row.NeedsRefund, DoublePayment: row.DoublePayment, WrongPayment: row.WrongPayment, Version: row.Version,
	}, err
}
