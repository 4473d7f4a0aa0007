package order

import (
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

// An Order is the units that a customer has reserved or bought.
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
	WrongPayment  bool          // a payment came whose amount is not the total
	Version       int64
}

// A Line is some units of one product, at the price of the moment of sale.
type Line struct {
	SKU      string
	Quantity int64
	Price    int64
}

// Contact is how to reach the buyer. All of it is optional.
type Contact struct {
	Phone       string // E.164
	Email       string
	ShipName    string
	ShipAddress string
}

func (o *Order) refundDue() bool { return o.NeedsRefund || o.DoublePayment || o.WrongPayment }

func errNotFound(id string) error {
	return fault.New(fault.NotFound, "there is no order %.64q", id)
}

func appendSKUs(skus []string, lines []Line) []string {
	for _, line := range lines {
		skus = append(skus, line.SKU)
	}
	return skus
}

// moveLines applies m to each of an order's lines.
func moveLines(ledger *stock.Ledger, o *Order, m stock.Movement) {
	m.Ref = o.ID
	for _, line := range o.Lines {
		ledger.Account(line.SKU).MoveForOrder(m, line.Quantity)
	}
}
