package sheet

import (
	"context"
	"fmt"
	"slices"

	"github.com/shop/shop/internal/dbgen"
)

// keepFormerSKUs finds the variants that the shop has under a SKU which the file no longer
// gives them, and puts that one in skus. A second product would sell the same units again.
// It is for other programs' files, in which a handle and its options name one thing.
func keepFormerSKUs(ctx context.Context, q *dbgen.Queries, entries []*entry, skus []string) (kept map[*entry]bool, err error) {
	unnamed, err := unnamedVariants(ctx, q, entries, skus)
	if err != nil {
		return nil, err
	}
	var doubtful []string
	for i, e := range entries {
		if unnamed[e.variantKey()] != "" {
			doubtful = append(doubtful, skus[i])
		}
	}
	exists := map[string]bool{}
	if err := eachLabel(ctx, q, doubtful, func(p dbgen.ProductLabelsRow) { exists[p.SKU] = true }); err != nil {
		return nil, err
	}
	kept = map[*entry]bool{}
	for i, e := range entries {
		if former := unnamed[e.variantKey()]; former != "" && (e.has(fieldVariant) || e.given == 0) && !exists[skus[i]] {
			skus[i], kept[e] = former, true
			delete(unnamed, e.variantKey())
		}
	}
	return kept, nil
}

// unnamedVariants gives the products in the entries' groups that are not among skus.
func unnamedVariants(ctx context.Context, q *dbgen.Queries, entries []*entry, skus []string) (map[variantKey]string, error) {
	var groups, others []string
	for _, e := range entries {
		if e.Group != "" {
			groups = append(groups, e.Group)
		}
	}
	slices.Sort(groups)
	named := slices.Sorted(slices.Values(skus))
	for page := range slices.Chunk(slices.Compact(groups), pageRows) {
		members, err := q.ProductsInGroups(ctx, page)
		if err != nil {
			return nil, fmt.Errorf("look up groups: %w", err)
		}
		for _, m := range members {
			if _, found := slices.BinarySearch(named, m.SKU); !found {
				others = append(others, m.SKU)
			}
		}
	}
	unnamed := map[variantKey]string{}
	return unnamed, eachLabel(ctx, q, others, func(p dbgen.ProductLabelsRow) {
		at := variantKey{p.GroupName, p.Variant}
		unnamed[at] = max(unnamed[at], p.SKU) // if two have the same group and variant, always pick the same one
	})
}
