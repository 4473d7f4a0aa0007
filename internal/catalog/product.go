package catalog

import (
	"cmp"
	"database/sql"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

// Limits on a product. Lengths are in characters.
const (
	MaxName        = 255
	MaxDescription = 65535
	MaxPicture     = 2000
	MaxGroupSize   = 2048
)

// DefaultLowStock is a new product's LowStock.
const DefaultLowStock = 5

// A Product is one thing that is sold, under one SKU.
type Product struct {
	SKU string
	Details
	stock.Quantities
	Revision int64 // raised by edits and not by sales, so that a sale never makes a form stale
}

// Details is what an edit can change.
type Details struct {
	Name         string
	Variant      string // what sets it apart in its group, such as "M / Blue"
	Group        string
	Position     int64 // within the group
	Price        int64
	Description  string    // plain text
	Picture      string    // an https URL, or a path on this site
	MorePictures string    // the addresses of those that follow Picture, one on each line
	Hidden       bool      // from the storefront
	LowStock     int64     // stock at or below this is low
	Untracked    bool      // nobody counts it, so it never runs out
	ExpectedOn   time.Time // the day on which what is incoming should arrive, in UTC; zero if unknown
	TaxClass     string    // empty for the standard one
	Rules
}

// Rules say who may buy when. The products of a group share them.
type Rules struct {
	LimitPerCustomer int64     // 0 is no limit
	SaleStartsAt     time.Time // zero is always on sale
}

// TaxClassName gives the tax class, also if it is the standard one.
func (d Details) TaxClassName() string { return cmp.Or(d.TaxClass, pricing.StandardClass) }

// TaxClassNamed gives the TaxClass that has a name.
func TaxClassNamed(name string) string {
	if name == pricing.StandardClass {
		return ""
	}
	return name
}

// Short is the committed units that neither exist nor are coming.
func (p Product) Short() int64 { return p.Quantities.Short(p.Untracked) }

// Check refuses a product that cannot be saved, naming the field.
func (p *Product) Check() error {
	return cmp.Or(
		stock.CheckSKU("sku", p.SKU),
		fault.CheckName("name", p.Name, MaxName),
		fault.CheckLine("variant", p.Variant, MaxName),
		fault.CheckLine("group", p.Group, MaxName),
		fault.CheckRange("position", p.Position, 0, stock.MaxStock),
		fault.CheckRange("price", p.Price, 0, pricing.MaxTotal),
		fault.CheckText("description", p.Description, MaxDescription),
		CheckPictures("picture", p.Picture),
		CheckPictures("more_pictures", p.Pictures()...),
		fault.CheckRange("low_stock", p.LowStock, 0, stock.MaxStock),
		fault.CheckRange("limit_per_customer", p.LimitPerCustomer, 0, stock.MaxStock),
		pricing.CheckClass("tax_class", p.TaxClassName()),
		checkYear("sale_starts_at", p.SaleStartsAt),
		checkYear("expected_on", p.ExpectedOn),
	)
}

func checkYear(field string, t time.Time) error {
	if year := t.UTC().Year(); !t.IsZero() && (year < 1970 || year > 9999) {
		return fault.Invalid(field, "must be in the years 1970 to 9999")
	}
	return nil
}

func productFrom(row dbgen.Product, description, picture, morePictures sql.NullString) Product {
	return Product{
		SKU: row.SKU,
		Details: Details{
			Name: row.Name, Variant: row.Variant, Group: row.GroupName, Position: row.Position, Price: row.Price,
			Description: description.String, Picture: picture.String, MorePictures: morePictures.String, Hidden: row.Hidden, LowStock: row.LowStock,
			Untracked: row.Untracked, ExpectedOn: row.ExpectedOn.Time, TaxClass: TaxClassNamed(row.TaxClass),
			Rules: Rules{row.LimitPerCustomer, row.SaleStartsAt.Time},
		},
		Quantities: stock.Quantities{Stock: row.Stock, Deficit: row.Deficit, Committed: row.Committed, Incoming: row.Incoming, Version: row.Version},
		Revision:   row.Revision,
	}
}

// SKUs lists the SKU of each product.
func SKUs(products []Product) []string {
	return list.Map(products, func(p Product) string { return p.SKU })
}
