package sheet

import (
	"cmp"

	"github.com/shop/shop/internal/catalog"
)

// check asks the shop's own rules about the details that are given.
func (e *entry) check() error {
	p := catalog.Product{SKU: cmp.Or(e.sku, e.generatedSKU(), "-"), Details: e.Details}
	p.Name = cmp.Or(p.Name, "-")
	return p.Check()
}

// checkEntries finds what the shop would refuse whatever products it has.
func checkEntries(entries []*entry, problems *notes) {
	type group struct {
		size         int
		limit, start *entry // the first to give one
	}
	groups := map[string]*group{}
	for _, e := range entries {
		if err := e.check(); err != nil {
			problems.add(e.row, "", "%v", err)
		}
		if e.Group == "" {
			continue
		}
		g := groups[e.Group]
		if g == nil {
			g = &group{}
			groups[e.Group] = g
		}
		if g.size++; g.size == catalog.MaxGroupSize+1 {
			problems.add(e.row, e.sku, "the group %.40q has more than %d products", e.Group, catalog.MaxGroupSize)
		}
		g.limit = checkShared(e, g.limit, fieldLimit, colLimit, problems)
		g.start = checkShared(e, g.start, fieldStart, colStart, problems)
	}
	checkSKUs(entries, problems)
}

// checkShared compares a group's rule with the first entry that gave it, and returns that entry.
func checkShared(e, first *entry, rule field, c column, problems *notes) *entry {
	if !e.has(rule) {
		return first
	}
	if first == nil {
		return e
	}
	shared := first.Details
	if copyFields(&shared, &e.Details, rule); shared != first.Details {
		problems.add(e.row, e.sku, "%s differs from row %d: the products of the group %.40q share it, so give each the same", c, first.row, e.Group)
	}
	return first
}
