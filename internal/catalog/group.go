package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// shareRules gives each draft the rules of its group, and writes a changed rule
// to the group's other products.
func shareRules(ctx context.Context, tx *store.Tx, drafts []draft) error {
	rules, sizes, drafted := map[string]Rules{}, map[string]int{}, map[string]bool{}
	for _, d := range drafts {
		drafted[d.after.SKU] = true
		if d.after.Group != "" {
			rules[d.after.Group] = d.after.Rules // stands only if the group is new
			sizes[d.after.Group]++
		}
	}
	if len(rules) == 0 {
		return nil
	}
	members, err := tx.ProductsInGroups(ctx, slices.Collect(maps.Keys(rules)))
	if err != nil {
		return err
	}
	for _, m := range members {
		rules[m.GroupName] = Rules{m.LimitPerCustomer, m.SaleStartsAt.Time}
		if !drafted[m.SKU] {
			sizes[m.GroupName]++
		}
	}
	for _, d := range drafts {
		if group := d.after.Group; sizes[group] > MaxGroupSize {
			return fault.Invalid("group", "%q would have more than %d products", group, MaxGroupSize)
		} else if group != "" && group != d.before.Group {
			rules[group] = rules[group].stricter(d.after.Rules)
		}
	}
	for _, d := range drafts {
		if group := d.after.Group; group != "" {
			rules[group] = rules[group].withChanges(d.before.Rules, d.after.Rules)
		}
	}
	for i := range drafts {
		if p := &drafts[i].after; p.Group != "" {
			p.Rules = rules[p.Group]
		}
	}

	var stale []dbgen.ProductSetRulesParams
	for _, m := range members {
		if r := rules[m.GroupName]; !drafted[m.SKU] && r != (Rules{m.LimitPerCustomer, m.SaleStartsAt.Time}) {
			stale = append(stale, dbgen.ProductSetRulesParams{SKU: m.SKU, LimitPerCustomer: r.LimitPerCustomer, SaleStartsAt: store.NullTime(r.SaleStartsAt)})
		}
	}
	slices.SortFunc(stale, func(a, b dbgen.ProductSetRulesParams) int { return cmp.Compare(a.SKU, b.SKU) })
	_, err = store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).ProductSetRules, stale)
	return err
}

// withChanges takes on each rule in which after differs from before.
func (r Rules) withChanges(before, after Rules) Rules {
	if after.LimitPerCustomer != before.LimitPerCustomer {
		r.LimitPerCustomer = after.LimitPerCustomer
	}
	if !after.SaleStartsAt.Equal(before.SaleStartsAt) {
		r.SaleStartsAt = after.SaleStartsAt
	}
	return r
}

// stricter keeps the lower limit and the later start.
func (r Rules) stricter(other Rules) Rules {
	if r.LimitPerCustomer == 0 || 0 < other.LimitPerCustomer && other.LimitPerCustomer < r.LimitPerCustomer {
		r.LimitPerCustomer = other.LimitPerCustomer
	}
	if other.SaleStartsAt.After(r.SaleStartsAt) {
		r.SaleStartsAt = other.SaleStartsAt
	}
	return r
}
