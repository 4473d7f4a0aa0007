package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/phone"
)

const customerPrefix = "customer:"

// limits names what each limit covers, its scope: a group, or else a SKU.
type limits struct {
	scopeOf map[string]string // by SKU
	stamps  map[string]uint64 // by scope: a tally is in force only if it bears this
}

func scopeName(group, sku string) string {
	if group != "" {
		return fmt.Sprintf("the group %q", group)
	}
	return fmt.Sprintf("%q", sku)
}

func (a *auditor) readLimits(ctx context.Context) error {
	a.limits = limits{map[string]string{}, map[string]uint64{}}
	return scan(func(after dbgen.AuditLimitedProductsRow) ([]dbgen.AuditLimitedProductsRow, error) {
		return a.AuditLimitedProducts(ctx, dbgen.AuditLimitedProductsParams{After: after.SKU, Limit: pageRows})
	}, eachRow(func(p dbgen.AuditLimitedProductsRow) {
		scope, sum := scopeName(p.GroupName, p.SKU), sha256.Sum256(fmt.Appendf(nil, "%d %s", p.Revision, p.SKU))
		a.limits.stamps[scope] ^= binary.BigEndian.Uint64(sum[:])
		a.limits.scopeOf[p.SKU] = scope
	}))
}

// inForce gives the units of a buyer's tallies that are in force, by scope.
func (l limits) inForce(tallies string) (map[string]int64, error) {
	var stored []struct {
		Group string `json:"group"`
		SKU   string `json:"sku"`
		Stamp uint64 `json:"stamp"`
		Units int64  `json:"units"`
	}
	err := json.Unmarshal([]byte(tallies), &stored)
	units := map[string]int64{}
	for _, t := range stored {
		if scope := scopeName(t.Group, t.SKU); l.stamps[scope] == t.Stamp {
			units[scope] = t.Units
		}
	}
	return units, err
}

func (a *auditor) countTowardsLimits(ctx context.Context, orders []*order) error {
	counted := map[string]map[string]int64{} // by buyer row, then by scope
	for _, o := range orders {
		for sku, l := range o.lines {
			if scope, limited := a.limits.scopeOf[sku]; limited && o.Status != "cancelled" && o.Status != "expired" {
				name := customerPrefix + phone.Spellings(o.Customer)[0]
				if counted[name] == nil {
					counted[name] = map[string]int64{}
				}
				counted[name][scope] += l.quantity - l.cancelled - l.returned
			}
		}
	}
	if len(counted) == 0 {
		return nil
	}
	rows, err := a.AuditTalliesOf(ctx, slices.Collect(maps.Keys(counted)))
	for _, row := range rows {
		tallies, _ := a.limits.inForce(row.Tallies) // checkTallies reports what cannot be read
		for scope := range tallies {
			a.tallied.add(row.Name, scope, pair{due: counted[row.Name][scope]})
		}
	}
	return err
}

func (a *auditor) checkTallies(ctx context.Context) error {
	return scan(func(after dbgen.AuditTalliesRow) ([]dbgen.AuditTalliesRow, error) {
		return a.AuditTallies(ctx, dbgen.AuditTalliesParams{After: after.Name, Limit: pageRows})
	}, eachRow(func(row dbgen.AuditTalliesRow) {
		customer := strings.TrimPrefix(row.Name, customerPrefix)
		tallies, err := a.limits.inForce(row.Tallies)
		if err != nil {
			a.find("customer %q: the tallies cannot be read", customer)
		}
		for scope, units := range tallies {
			a.tallied.add(row.Name, scope, pair{found: units})
		}
		for scope, units := range a.tallied.takeOwner(row.Name) {
			if units.due != units.found {
				a.find("customer %q has %d units towards the limit of %s, but their orders have %d", customer, units.found, scope, units.due)
			}
		}
	}))
}
