package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// shareRules gives each draft the rules of its group, and writes a changed rule
// to the group's other products. It returns those, with only their SKU, Hidden and Rules.
func shareRules(ctx context.Context, tx *store.Tx, drafts []draft) (others []draft, err error) {
	rules, sizes, drafted := map[string]Rules{}, map[string]int{}, map[string]bool{}
	for _, d := range drafts {
		drafted[d.after.SKU] = true
		if d.after.Group != "" {
			rules[d.after.Group] = d.after.Rules // stands only if the group is new
			sizes[d.after.Group]++
		}
	}
	if len(rules) == 0 {
		return nil, nil
	}
	members, err := tx.ProductsInGroups(ctx, slices.Collect(maps.Keys(rules)))
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		rules[m.GroupName] = Rules{m.LimitPerCustomer, m.SaleStartsAt.Time}
		if !drafted[m.SKU] {
			sizes[m.GroupName]++
		}
	}
	for _, d := range drafts {
		if group := d.after.Group; sizes[group] > MaxGroupSize {
			return nil, fault.Invalid("group", "%q would have more than %d products", group, MaxGroupSize)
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
		before := Product{SKU: m.SKU, Details: Details{Hidden: m.Hidden, Rules: Rules{m.LimitPerCustomer, m.SaleStartsAt.Time}}}
		if r := rules[m.GroupName]; !drafted[m.SKU] && r != before.Rules {
			after := before
			after.Rules = r
			others = append(others, draft{before: before, after: after, exists: true})
			stale = append(stale, dbgen.ProductSetRulesParams{SKU: m.SKU, LimitPerCustomer: r.LimitPerCustomer, SaleStartsAt: store.NullTime(r.SaleStartsAt)})
		}
	}
	slices.SortFunc(stale, func(a, b dbgen.ProductSetRulesParams) int { return cmp.Compare(a.SKU, b.SKU) })
	if len(stale) > 0 { // the write would wait for each row in turn, and keep the drafts' rows meanwhile
		if err := tx.ProductLock(ctx, list.Map(stale, func(p dbgen.ProductSetRulesParams) string { return p.SKU })); err != nil {
			return nil, err
		}
	}
	_, err = store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).ProductSetRules, stale)
	return others, err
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

// NextPosition gives the position that follows the last product of a group.
func (c *Catalog) NextPosition(ctx context.Context, group string) (int64, error) {
	if group == "" {
		return 0, nil
	}
	next, err := c.db.ProductGroupEnd(ctx, group)
	return min(next, stock.MaxStock), err
}

// CheckGroupSpelling refuses a new group that differs from an existing one only in letter case.
// Groups are compared exactly, so it would be a second listing, with a start and a limit of its own.
func (c *Catalog) CheckGroupSpelling(ctx context.Context, group string) error {
	if err := fault.CheckLine("group", group, MaxName); err != nil || group == "" {
		return err
	}
	// Joining a group takes one lookup; only a new one is compared with all.
	if end, err := c.db.ProductGroupEnd(ctx, group); err != nil || end > 0 {
		return err
	}
	alike, err := c.db.ProductGroupsInAnyCase(ctx, group)
	if err != nil || len(alike) == 0 || slices.Contains(alike, group) {
		return err
	}
	return fault.Invalid("group", "differs only in letter case from the group “%s”; use that spelling to join it, or choose another name", alike[0])
}

// A Size is a further product for the group of another, whose other details it takes.
type Size struct {
	SKU, Variant string
	Stock        int64
	FirstVariant string // for the other product, if that has no variant yet
}

// AddSize adds a size after the last in the group of the product sku. If that has no group, both form a new one.
func (c *Catalog) AddSize(ctx context.Context, sku string, size Size, actor string) error {
	if err := fault.CheckName("variant", size.Variant, MaxName); err != nil {
		return err
	}
	if size.SKU == sku {
		return errSKUTaken
	}
	return c.edits.Transact(ctx, func(tx *store.Tx) error {
		var details Details
		return c.SaveIn(ctx, tx, []string{sku, size.SKU}, Cause{Actor: actor}, func(i int, p *Product, exists bool) (err error) {
			switch {
			case i == 0 && !exists:
				return stock.NotFound(sku)
			case i == 0:
				if p.Group == "" {
					p.Group, err = unusedGroup(ctx, tx, sku)
				}
				p.Variant = cmp.Or(p.Variant, size.FirstVariant)
				details = p.Details
				return err
			case exists:
				return errSKUTaken
			}
			next, err := tx.ProductGroupEnd(ctx, details.Group)
			p.Details, p.Stock = details, size.Stock
			p.Variant, p.Position = size.Variant, min(max(next, details.Position+1), stock.MaxStock)
			return err
		})
	})
}

// unusedGroup gives name, with a number after it if a group has that name already.
func unusedGroup(ctx context.Context, tx *store.Tx, name string) (string, error) {
	for group, n := name, 2; ; group, n = name+"-"+strconv.Itoa(n), n+1 {
		if next, err := tx.ProductGroupEnd(ctx, group); err != nil || next == 0 {
			return group, err
		}
	}
}
