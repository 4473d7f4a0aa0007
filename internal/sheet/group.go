package sheet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
)

// respellGroups gives a new group the spelling of one that differs only in letter case, in the shop or
// earlier in the file. Groups are compared exactly, so it would be a second listing. It copies what it changes.
func respellGroups(ctx context.Context, q *dbgen.Queries, entries []*entry) ([]*entry, error) {
	spelling, inShop := map[string]string{}, map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if e.Group != "" {
			spelling[strings.ToLower(e.Group)] = e.Group
		}
	}
	for after, more := "", len(spelling) > 0; more; {
		const limit = 10_000
		groups, err := q.ProductGroupsAfter(ctx, dbgen.ProductGroupsAfterParams{After: after, Limit: limit})
		if err != nil {
			return nil, fmt.Errorf("look up groups: %w", err)
		}
		for _, after = range groups {
			if key := strings.ToLower(after); spelling[key] != "" {
				if inShop[after] = true; !inShop[spelling[key]] {
					spelling[key] = after
				}
			}
		}
		more = len(groups) == limit
	}
	entries = slices.Clone(entries)
	for i, e := range entries {
		if group := spelling[strings.ToLower(e.Group)]; group != e.Group && !inShop[e.Group] {
			respelled := *e
			respelled.Group, respelled.notes = group, slices.Clip(e.notes)
			respelled.note("its group %q differs only in letter case from %q, and is taken as that", e.Group, group)
			entries[i] = &respelled
		}
	}
	return entries, nil
}

// openingPositions puts the entries that give no position after the rest of their group, in the file's order.
func openingPositions(ctx context.Context, q *dbgen.Queries, entries []*entry) (map[*entry]int64, error) {
	next := map[string]int64{}
	for _, e := range entries {
		if e.has(fieldGroup) && e.Group != "" && !e.has(fieldPosition) {
			next[e.Group] = 0
		}
	}
	for page := range slices.Chunk(slices.Collect(maps.Keys(next)), pageRows) {
		ends, err := q.ProductGroupEnds(ctx, page)
		if err != nil {
			return nil, fmt.Errorf("look up groups: %w", err)
		}
		for _, end := range ends {
			next[end.GroupName] = end.NextPosition
		}
	}
	positions := map[*entry]int64{}
	for _, e := range entries {
		if position, wanted := next[e.Group]; wanted && e.has(fieldPosition) {
			next[e.Group] = max(position, e.Position+1)
		} else if wanted {
			positions[e], next[e.Group] = min(position, stock.MaxStock), position+1
		}
	}
	return positions, nil
}
