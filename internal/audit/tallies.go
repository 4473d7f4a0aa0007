package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/phone"
)

// A limit covers a group, or else a SKU.
type limit struct {
	covers string // in words
	stamp  int64  // a tally is in force only if it bears this
}

// limits are known by the digest that ends the names of their tallies.
type limits struct {
	digestOf map[string]string // by SKU
	byDigest map[string]limit
}

func (a *auditor) readLimits(ctx context.Context) error {
	a.limits = limits{map[string]string{}, map[string]limit{}}
	return scan(func(after dbgen.AuditLimitedProductsRow) ([]dbgen.AuditLimitedProductsRow, error) {
		return a.AuditLimitedProducts(ctx, dbgen.AuditLimitedProductsParams{After: after.SKU, Limit: pageRows})
	}, eachRow(func(p dbgen.AuditLimitedProductsRow) {
		scope, covers := "\n"+p.SKU, fmt.Sprintf("%q", p.SKU)
		if p.GroupName != "" {
			scope, covers = p.GroupName+"\n", fmt.Sprintf("the group %q", p.GroupName)
		}
		digest, share := fmt.Sprintf("%.8x", sha256.Sum256([]byte(scope))), sha256.Sum256(fmt.Appendf(nil, "%d %s", p.Revision, p.SKU))
		a.limits.digestOf[p.SKU] = digest
		a.limits.byDigest[digest] = limit{covers, a.limits.byDigest[digest].stamp ^ int64(binary.BigEndian.Uint64(share[:]))}
	}))
}

// inForce gives a tally's customer and what its limit covers, unless the tally is void.
func (ls limits) inForce(t dbgen.Tally) (customer, covers string, ok bool) {
	space := strings.LastIndexByte(t.Name, ' ')
	l, known := ls.byDigest[t.Name[space+1:]]
	return t.Name[:max(space, 0)], l.covers, known && l.stamp == t.Stamp
}

func (a *auditor) countTowardsLimits(ctx context.Context, orders []*order) error {
	counted := map[string]int64{} // by the name of a tally
	for _, o := range orders {
		for sku, l := range o.lines {
			if digest, limited := a.limits.digestOf[sku]; limited && o.Status != "cancelled" && o.Status != "expired" {
				counted[phone.Spellings(o.Customer)[0]+" "+digest] += l.quantity - l.cancelled - l.returned
			}
		}
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(counted)), pageRows) {
		tallies, err := a.TallyGetMany(ctx, names)
		if err != nil {
			return err
		}
		for _, t := range tallies {
			if _, _, ok := a.limits.inForce(t); ok {
				a.tallied.add(t.Name, "", pair{due: counted[t.Name]})
			}
		}
	}
	return nil
}

func (a *auditor) checkTallies(ctx context.Context) error {
	return scan(func(after dbgen.Tally) ([]dbgen.Tally, error) {
		return a.AuditTallies(ctx, dbgen.AuditTalliesParams{After: after.Name, Limit: pageRows})
	}, eachRow(func(t dbgen.Tally) {
		customer, covers, ok := a.limits.inForce(t)
		if !ok {
			return
		}
		a.tallied.add(t.Name, "", pair{found: t.Units})
		if units := a.tallied.takeOwner(t.Name)[""]; units.due != units.found {
			a.find("customer %q has %d units towards the limit of %s, but their orders have %d", customer, units.found, covers, units.due)
		}
	}))
}
