package catalog

import (
	"time"

	"github.com/shop/shop/internal/merge"
)

// Fields are what a form or a file can change in a product. A new one goes at the end.
var Fields = merge.Fields[Details]{
	merge.NewField("name", "Name", func(d *Details) *string { return &d.Name }),
	merge.NewField("variant", "Variant", func(d *Details) *string { return &d.Variant }),
	merge.NewField("group", "Group", func(d *Details) *string { return &d.Group }),
	merge.NewField("position", "Position", func(d *Details) *int64 { return &d.Position }),
	merge.NewField("price", "Price", func(d *Details) *int64 { return &d.Price }),
	merge.NewField("description", "Description", func(d *Details) *string { return &d.Description }),
	merge.NewField("picture", "Picture", func(d *Details) *string { return &d.Picture }),
	merge.NewField("hidden", "Hidden", func(d *Details) *bool { return &d.Hidden }),
	merge.NewField("low_stock", "Low stock", func(d *Details) *int64 { return &d.LowStock }),
	merge.NewField("limit_per_customer", "Limit per customer", func(d *Details) *int64 { return &d.LimitPerCustomer }),
	merge.NewField("sale_starts_at", "Sale starts", func(d *Details) *time.Time { return &d.SaleStartsAt }),
	merge.NewField("tracked", "Tracked", func(d *Details) *bool { return &d.Untracked }),
	merge.NewField("expected_on", "Expected on", func(d *Details) *time.Time { return &d.ExpectedOn }),
	merge.NewField("more_pictures", "More pictures", func(d *Details) *string { return &d.MorePictures }),
	merge.NewField("tax_class", "Tax class", func(d *Details) *string { return &d.TaxClass }),
}
