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

// generatedSKU stands in for a missing or repeated SKU: tee/M/Blue. It depends on
// nothing but the handle and the options, so that every export gives the same one.
func (e *entry) generatedSKU() string {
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
		made := e.generatedSKU()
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
		made := e.generatedSKU()
		if owner, taken := owners[made]; !taken {
			owners[made] = e
		} else if owner != e {
			e.handle = "" // the SKU generated from it would be another row's
		}
	}
}

// A variantKey identifies a product without its SKU.
type variantKey struct{ group, variant string }

func (e *entry) variantKey() variantKey { return variantKey{e.Group, e.Variant} }

// assignSKUs gives the SKU of each entry. Of the rows that repeat one, the first
// keeps it. But an earlier import's choice stands, so that a later file with
// other rows, or in another order, does not turn one product into another.
func assignSKUs(entries []*entry, shop map[string]variantKey) []string {
	owners := map[string]*entry{}
	for _, e := range entries {
		at, exists := shop[e.sku]
		madeAt, madeExists := shop[e.generatedSKU()]
		alreadyOwns := exists && at == e.variantKey()
		displaced := exists && !alreadyOwns && madeExists && madeAt == e.variantKey() && (e.repeated || e.Group != "")
		if owner := owners[e.sku]; !displaced && (owner == nil || alreadyOwns && owner.variantKey() != at) {
			owners[e.sku] = e
		}
	}
	skus := make([]string, len(entries))
	for i, e := range entries {
		if skus[i] = e.sku; e.sku == "" || owners[e.sku] != e {
			skus[i] = e.generatedSKU()
		}
	}
	return skus
}

// variantKeys looks up what assignSKUs needs to know.
func variantKeys(ctx context.Context, q *dbgen.Queries, entries []*entry) (map[string]variantKey, error) {
	shop := map[string]variantKey{}
	lookUp := func(skuOf func(*entry) string) error {
		var skus []string
		for _, e := range entries {
			if sku := skuOf(e); sku != "" && e.sku != "" {
				skus = append(skus, sku)
			}
		}
		return eachLabel(ctx, q, skus, func(p dbgen.ProductLabelsRow) { shop[p.SKU] = variantKey{p.GroupName, p.Variant} })
	}
	if err := lookUp((*entry).generatedSKU); err != nil {
		return nil, err
	}
	err := lookUp(func(e *entry) string {
		if _, madeExists := shop[e.generatedSKU()]; madeExists || e.repeated {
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
