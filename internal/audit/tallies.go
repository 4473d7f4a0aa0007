package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/phone"
)

// A scope is what one limit covers: a group, or else a SKU.
type scope struct{ group, sku string }

type tallyKey struct {
	customer string
	scope
}

type tally struct{ stored, ordered int64 }

// limits has the tallies that are in force: those whose stamp matches their products' revisions.
type limits struct {
	scopeOf map[string]scope // by SKU
	tallies map[tallyKey]*tally
}

func (a *auditor) readTallies(ctx context.Context) error {
	a.limits = limits{map[string]scope{}, map[tallyKey]*tally{}}
	stamps := map[scope]uint64{}
	err := scan(func(after dbgen.AuditLimitedProductsRow) ([]dbgen.AuditLimitedProductsRow, error) {
		return a.AuditLimitedProducts(ctx, dbgen.AuditLimitedProductsParams{After: after.SKU, Limit: pageRows})
	}, func(p dbgen.AuditLimitedProductsRow) {
		s := scope{group: p.GroupName}
		if s.group == "" {
			s.sku = p.SKU
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", p.Revision, p.SKU))
		stamps[s] ^= binary.BigEndian.Uint64(sum[:])
		a.limits.scopeOf[p.SKU] = s
	})
	if err != nil {
		return err
	}
	return scan(func(after dbgen.AuditTalliesRow) ([]dbgen.AuditTalliesRow, error) {
		return a.AuditTallies(ctx, dbgen.AuditTalliesParams{After: after.Name, Limit: pageRows})
	}, func(row dbgen.AuditTalliesRow) {
		var stored []struct {
			Group string `json:"group"`
			SKU   string `json:"sku"`
			Stamp uint64 `json:"stamp"`
			Units int64  `json:"units"`
		}
		customer := strings.TrimPrefix(row.Name, "customer:")
		if err := json.Unmarshal([]byte(row.Tallies), &stored); err != nil {
			a.find("customer %q: the tallies cannot be read", customer)
		}
		for _, t := range stored {
			if s := (scope{t.Group, t.SKU}); stamps[s] == t.Stamp {
				a.limits.tallies[tallyKey{customer, s}] = &tally{stored: t.Units}
			}
		}
	})
}

func (l limits) count(order dbgen.AuditOrdersRow, sku string, units int64) {
	t := l.tallies[tallyKey{phone.Spellings(order.Customer)[0], l.scopeOf[sku]}]
	if t != nil && (order.Status == "pending" || order.Status == "paid" || order.Status == "shipped") {
		t.ordered += units
	}
}

func (a *auditor) checkTallies(context.Context) error {
	for key, t := range a.limits.tallies {
		if t.stored != t.ordered {
			a.find("customer %q has %d units towards the limit of %q, but their orders have %d", key.customer, t.stored, key.group+key.sku, t.ordered)
		}
	}
	return nil
}
