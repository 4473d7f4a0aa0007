package catalog

import "context"

// Label tells a product from the others of its group.
func (d Details) Label() string {
	if d.Variant == "" {
		return d.Name
	}
	return d.Name + " · " + d.Variant
}

// Label is that of the offer's product.
func (o Offer) Label() string { return Details{Name: o.Name, Variant: o.Variant}.Label() }

// Labels gives the Label of each of skus, without reading descriptions.
func (c *Catalog) Labels(ctx context.Context, skus []string) (map[string]string, error) {
	rows, err := c.db.ProductLabels(ctx, skus)
	labels := make(map[string]string, len(rows))
	for _, row := range rows {
		labels[row.SKU] = Details{Name: row.Name, Variant: row.Variant}.Label()
	}
	return labels, err
}
