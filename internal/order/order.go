package order

import (
	"slices"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/pricing"
)

// An Order is the units that a customer has reserved or bought.
// Readers may share its slices and maps, so none is ever changed in place.
type Order struct {
	ID        string
	Customer  string
	Currency  money.Currency
	CreatedAt time.Time
	PlacedBy  string // the merchant who made it by hand, if one did
	Version   int64

	// These are what an edit can change.
	Lines []Line
	Contact
	Reference string            // the caller's own
	Metadata  map[string]string // the same
	Charges   []pricing.Charge
	OwnPrices bool           // the caller has priced a line
	Rates     *pricing.Rates // of its destination when it was priced; nil if the shop added no shipping or tax
	Tax       int64          // within Total
	Total     int64
	ExpiresAt time.Time     // the end of the hold; zero unless pending
	HoldLeft  time.Duration // until ExpiresAt by the database's clock; set by Get alone

	// These follow from the Events.
	Status         Status
	NeedsRefund    bool // it was paid when it could no longer be filled
	DoublePayment  bool // it was paid under more than one reference
	WrongPayment   bool // a payment came whose amount is not the total
	Erased         bool // it no longer says who the buyer was
	Paid, Refunded int64
	Payments       []Payment
	Shipments      []Shipment
	Refunds        []RefundRecord

	WithdrawnAt      time.Time // when the buyer withdrew, if they did
	withdrawalClosed bool

	Events []Event // all that has happened since it was placed, oldest first
}

// A Line is some units of one product, at the price of the moment of sale.
type Line struct {
	SKU      string
	Quantity int64
	Price    int64
	OwnPrice bool // in a request: Price is the caller's, and not the product's

	Charges    int64 // its share of the order's charges
	Tax        int64 // within Total
	TaxClass   string
	Preorder   bool      // some of it had not arrived when it was sold
	ExpectedOn time.Time // when it was then expected, if that was known

	Shipped, Cancelled, Returned int64
}

// Total is the line's share of the order's total.
func (l Line) Total() int64 { return l.Price*l.Quantity + l.Charges }

// Unshipped is the units that are neither shipped nor cancelled. They wait, if the order is pending or paid.
func (l Line) Unshipped() int64 { return l.Quantity - l.Shipped - l.Cancelled }

// Returnable is the units that are shipped and have not come back.
func (l Line) Returnable() int64 { return l.Shipped - l.Returned }

// Units are some of an order's units of one product.
type Units struct {
	SKU      string
	Quantity int64
}

// Waiting lists the units that the order holds in stock.
func (o *Order) Waiting() []Units {
	if o.Status != Pending && o.Status != Paid {
		return nil
	}
	return o.units(Line.Unshipped)
}

// AwaitsPreorder reports whether one of the order's lines was a pre-order, and still waits.
func (o *Order) AwaitsPreorder(line Line) bool {
	return line.Preorder && line.Unshipped() > 0 && (o.Status == Pending || o.Status == Paid)
}

// units lists the lines of which count gives some.
func (o *Order) units(count func(Line) int64) (units []Units) {
	for _, line := range o.Lines {
		if n := count(line); n > 0 {
			units = append(units, Units{line.SKU, n})
		}
	}
	return units
}

// IncludedTax is the part of the tax that the prices include, and no charge shows.
func (o *Order) IncludedTax() int64 {
	tax := o.Tax
	for _, c := range o.Charges {
		if c.Kind == pricing.Tax {
			tax -= c.Amount
		}
	}
	return tax
}

// CheckVersion refuses as Stale a version that a caller saw, unless it is the order's or 0.
func (o *Order) CheckVersion(seen int64) error {
	if seen != 0 && seen != o.Version {
		return fault.New(fault.Stale, "the order has changed since you looked at it, and is now %s; nothing was done", o.Status)
	}
	return nil
}

// AllowsContactEdit reports whether a unit may yet be shipped, so that the buyer's details can be corrected.
func (o *Order) AllowsContactEdit() bool {
	return o.Waiting() != nil || o.Status == Expired && !o.Erased
}

func (o *Order) refundDue() bool { return o.NeedsRefund || o.DoublePayment || o.WrongPayment }

// nothingToShip reports whether the order stays paid only because money is kept for units that were all cancelled.
func (o *Order) nothingToShip() bool {
	return o.Status == Paid && !slices.ContainsFunc(o.Lines, func(l Line) bool { return l.Unshipped() > 0 })
}

func errNotFound(id string) error {
	return fault.New(fault.NotFound, "there is no order %.64q", id)
}

func appendSKUs(skus []string, lines []Line) []string {
	for _, line := range lines {
		skus = append(skus, line.SKU)
	}
	return skus
}

func linesBySKU(lines []Line) map[string]*Line {
	bySKU := make(map[string]*Line, len(lines))
	for i := range lines {
		bySKU[lines[i].SKU] = &lines[i]
	}
	return bySKU
}

// SKUs lists the SKU of each line.
func SKUs(lines []Line) []string { return appendSKUs(nil, lines) }
