package sheet

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
)

// madeSKU stands in for a missing or repeated SKU: tee/M/Blue. It depends on
// nothing but the handle and the options, so that every export gives the same one.
func (e *entry) madeSKU() string {
	if e.handle == "" {
		return ""
	}
	sku := e.handle
	if e.Variant != "" {
		sku += "/" + strings.ReplaceAll(e.Variant, optionSeparator, "/")
	}
	if sku == e.sku { // which another row may keep
		sku += "~2"
	}
	if len(sku) <= stock.MaxSKU {
		return sku
	}
	digest := sha256.Sum256([]byte(sku))
	suffix := fmt.Sprintf("~%x", digest[:6])
	return strings.ToValidUTF8(sku[:stock.MaxSKU-len(suffix)], "") + suffix
}

// checkSKUs marks the repeated SKUs, and sees that each entry can have one to itself.
func checkSKUs(entries []*entry, problems *notes) {
	owners := make(map[string]*entry, len(entries))
	for _, e := range entries {
		if first, taken := owners[e.sku]; taken {
			first.repeated, e.repeated = true, true
		} else if e.sku != "" {
			owners[e.sku] = e
		}
	}
	for _, e := range entries {
		if e.sku != "" && !e.repeated {
			continue
		}
		made := e.madeSKU()
		switch other, taken := owners[made]; {
		case made == "" && e.sku == "":
			problems.add(e.row, "", "it has no SKU, and no handle or name to make one from")
		case made == "" && owners[e.sku] != e:
			problems.add(e.row, e.sku, "it repeats row %d: keep one row for each product", owners[e.sku].row)
		case made == "":
			problems.add(e.row, e.sku, "a later row repeats it")
		case taken:
			problems.add(e.row, e.sku, "nothing tells it from row %d: remove one, or give each a SKU of its own", other.row)
		default:
			owners[made] = e
		}
	}
	for _, e := range entries {
		made := e.madeSKU()
		if owner, taken := owners[made]; !taken {
			owners[made] = e
		} else if owner != e {
			e.handle = "" // what it would make is another row's
		}
	}
}

// A place is where a product stands in the shop.
type place struct{ group, variant string }

func (e *entry) place() place { return place{e.Group, e.Variant} }

// assignSKUs gives the SKU of each entry. Of the rows that repeat one, the first
// keeps it. But an earlier import's choice stands, so that a later file with
// other rows, or in another order, does not turn one product into another.
func assignSKUs(entries []*entry, shop map[string]place) []string {
	keepers := map[string]*entry{}
	for _, e := range entries {
		at, exists := shop[e.sku]
		madeAt, madeExists := shop[e.madeSKU()]
		rightful := exists && at == e.place()
		displaced := exists && !rightful && madeExists && madeAt == e.place() && (e.repeated || e.Group != "")
		if keeper := keepers[e.sku]; !displaced && (keeper == nil || rightful && keeper.place() != at) {
			keepers[e.sku] = e
		}
	}
	skus := make([]string, len(entries))
	for i, e := range entries {
		if skus[i] = e.sku; e.sku == "" || keepers[e.sku] != e {
			skus[i] = e.madeSKU()
		}
	}
	return skus
}

// places looks up what assignSKUs needs to know.
func places(ctx context.Context, q *dbgen.Queries, entries []*entry) (map[string]place, error) {
	shop := map[string]place{}
	lookUp := func(skuOf func(*entry) string) error {
		var skus []string
		for _, e := range entries {
			if sku := skuOf(e); sku != "" && e.sku != "" {
				skus = append(skus, sku)
			}
		}
		return eachLabel(ctx, q, skus, func(p dbgen.ProductLabelsRow) { shop[p.SKU] = place{p.GroupName, p.Variant} })
	}
	if err := lookUp((*entry).madeSKU); err != nil {
		return nil, err
	}
	err := lookUp(func(e *entry) string {
		if _, madeExists := shop[e.madeSKU()]; madeExists || e.repeated {
			return e.sku
		}
		return ""
	})
	return shop, err
}

func eachLabel(ctx context.Context, q *dbgen.Queries, skus []string, visit func(dbgen.ProductLabelsRow)) error {
	for page := range slices.Chunk(skus, pageRows) {
		rows, err := q.ProductLabels(ctx, page)
		if err != nil {
			return fmt.Errorf("look up products: %w", err)
		}
		for _, row := range rows {
			visit(row)
		}
	}
	return nil
}
