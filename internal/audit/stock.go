package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
)

// productSums are what the other tables say of one product.
type productSums struct {
	stock, deficit, incoming int64            // by its movements
	moved                    map[string]int64 // the same, on hand by location
	onHand                   int64            // by its locations' rows
	committed                int64            // by its orders
	soldShort                bool             // a sale has raised the deficit since tracking was last switched
}

func (a *auditor) product(sku string) *productSums {
	if a.products[sku] == nil {
		a.products[sku] = &productSums{}
	}
	return a.products[sku]
}

type movement struct {
	Kind        string   `json:"kind"`
	Ref         string   `json:"ref"`
	Also        []string `json:"also"` // more orders that moved just the same
	Delta       int64    `json:"delta"`
	Deficit     int64    `json:"deficit"`
	Committed   int64    `json:"committed"`
	Incoming    int64    `json:"incoming"`
	Location    string   `json:"location"`
	Transferred int64    `json:"transferred"`
	To          string   `json:"to"`
	Uncounted   int64    `json:"uncounted"`
	Reason      string   `json:"reason"`
}

// taken is how many units the movement took out of stock for its order.
func (m movement) taken() int64 {
	switch {
	case m.Kind == "shipment":
		return 0
	case m.Kind != "return":
		return m.Committed
	case m.Location == "" && m.Uncounted == 0: // from before refunds said whether they restocked
		return 0
	default:
		return m.Deficit - m.Delta - m.Uncounted
	}
}

func (a *auditor) sumMovements(ctx context.Context) error {
	return scan(func(after dbgen.AuditMovementsRow) ([]dbgen.AuditMovementsRow, error) {
		return a.AuditMovements(ctx, dbgen.AuditMovementsParams{AfterSKU: after.SKU, AfterVersion: after.Version, Limit: movementRows})
	}, func(rows []dbgen.AuditMovementsRow) error {
		gaveBack := map[string]bool{}
		for _, row := range rows {
			a.sumMovementRow(row, gaveBack)
		}
		return a.checkOrdersExist(ctx, gaveBack)
	})
}

func (a *auditor) sumMovementRow(row dbgen.AuditMovementsRow, gaveBack map[string]bool) {
	var movements []movement
	if err := json.Unmarshal([]byte(row.Items), &movements); err != nil {
		a.find("product %q: the movements of version %d cannot be read", row.SKU, row.Version)
	}
	p := a.product(row.SKU)
	before := p.stock
	for _, m := range movements {
		for _, ref := range append(m.Also, m.Ref) {
			a.Movements++
			if p.add(m); ref != "" {
				a.taken.add(ref, row.SKU, pair{found: m.taken()})
			}
			if ref != "" && m.Kind != "sale" && m.Kind != "shipment" {
				gaveBack[ref] = true
			}
		}
		if m.Kind == "tracking" {
			a.checkSoldShort(row.SKU, m.Reason == "untracked")
		}
	}
	if p.stock-before != row.Delta {
		a.find("product %q: the movements of version %d add up to %d, but say %d", row.SKU, row.Version, p.stock-before, row.Delta)
	}
}

func (p *productSums) add(m movement) {
	p.stock, p.deficit, p.incoming = p.stock+m.Delta, p.deficit+m.Deficit, p.incoming+m.Incoming
	p.soldShort = p.soldShort || m.Kind == "sale" && m.Deficit > 0
	if onHand := m.Delta - m.Deficit + m.Committed - m.Incoming; onHand != 0 || m.Transferred != 0 {
		if p.moved == nil {
			p.moved = map[string]int64{}
		}
		p.moved[cmp.Or(m.Location, "main")] += onHand - m.Transferred
		p.moved[m.To] += m.Transferred
	}
}

// checkSoldShort ends a time in which the product was tracked, or was not.
func (a *auditor) checkSoldShort(sku string, tracked bool) {
	if a.product(sku).soldShort && tracked {
		a.find("product %q is oversold: a sale made it short", sku)
	}
	a.product(sku).soldShort = false
}

// checkOrdersExist looks for the orders whose movements may cancel out. Any other that is missing shows in the comparison.
func (a *auditor) checkOrdersExist(ctx context.Context, missing map[string]bool) error {
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(missing)), pageRows) {
		found, err := a.AuditOrdersAmong(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range found {
			delete(missing, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		a.find("order %s has movements, but does not exist", id)
	}
	return nil
}

func (a *auditor) checkLocations(ctx context.Context) error {
	return scan(func(after dbgen.AuditLocationsRow) ([]dbgen.AuditLocationsRow, error) {
		return a.AuditLocations(ctx, dbgen.AuditLocationsParams{AfterSKU: after.SKU, AfterLocation: after.Location, Limit: pageRows})
	}, eachRow(func(row dbgen.AuditLocationsRow) {
		p := a.product(row.SKU)
		if row.OnHand < 0 || row.OnHand != p.moved[row.Location] {
			a.find("product %q has %d at %q, but its movements there add up to %d", row.SKU, row.OnHand, row.Location, p.moved[row.Location])
		}
		p.onHand += row.OnHand
	}))
}

func (a *auditor) checkProducts(ctx context.Context) error {
	err := scan(func(after dbgen.AuditProductsRow) ([]dbgen.AuditProductsRow, error) {
		return a.AuditProducts(ctx, dbgen.AuditProductsParams{After: after.SKU, Limit: pageRows})
	}, eachRow(a.checkProduct))
	for _, sku := range slices.Sorted(maps.Keys(a.products)) {
		a.find("product %q has movements or orders, but does not exist", sku)
	}
	return err
}

func (a *auditor) checkProduct(p dbgen.AuditProductsRow) {
	a.Products++
	sums := a.product(p.SKU)
	if a.checkSoldShort(p.SKU, !p.Untracked); p.Stock < 0 {
		a.find("product %q is oversold: its stock is %d", p.SKU, p.Stock)
	}
	if p.Stock > 0 && p.Deficit > 0 {
		a.find("product %q has stock %d, though it is %d short", p.SKU, p.Stock, p.Deficit)
	}
	if p.Stock != sums.stock {
		a.find("product %q has stock %d, but its movements add up to %d", p.SKU, p.Stock, sums.stock)
	}
	if p.Deficit != sums.deficit || p.Incoming != sums.incoming || min(p.Deficit, p.Incoming) < 0 {
		a.find("product %q has a deficit of %d and %d incoming, but its movements add up to %d and %d", p.SKU, p.Deficit, p.Incoming, sums.deficit, sums.incoming)
	}
	if p.Committed != sums.committed {
		a.find("product %q has %d committed, but pending and paid orders hold %d", p.SKU, p.Committed, sums.committed)
	}
	if onHand := p.Stock - p.Deficit + p.Committed - p.Incoming; onHand != sums.onHand {
		a.find("product %q has %d on hand, but its locations have %d", p.SKU, onHand, sums.onHand)
	}
	if p.ListedShort != (p.Deficit > 0 && !p.Untracked) {
		a.find("product %q has a deficit of %d, and the list of shortages disagrees", p.SKU, p.Deficit)
	}
	delete(a.products, p.SKU)
}
