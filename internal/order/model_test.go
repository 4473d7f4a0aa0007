package order_test

import (
	"flag"
	"fmt"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/shoptest"
)

// A model is the shop as a single-threaded program would keep it.
type model struct {
	shop             *shop
	prefix           string // keeps each run's names apart in the one database
	stock, committed map[string]int64
	orders           []*modelOrder
	adjustments      int
}

type modelOrder struct {
	restocked         bool
	id, customer, key string
	units             map[string]int64
	status            string // the status, or "owed" for one that needs a refund
	taken             map[order.Step]bool
}

const modelLimit = 3 // on the SKU "limited"

// seedRapid makes property tests repeatable and quick, unless flags say otherwise.
func seedRapid() {
	for name, value := range map[string]string{"rapid.seed": "20270101", "rapid.checks": "25", "rapid.steps": "40", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
}

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	seedRapid()
	s, runs := newShop(t), 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		m := &model{shop: s, prefix: fmt.Sprint(runs, "."), stock: map[string]int64{}, committed: map[string]int64{}}
		for sku, limit := range map[string]int64{"plain": 0, "limited": modelLimit} {
			m.stock[m.prefix+sku] = 6
			s.add(m.prefix+sku, 6, inGroup("", limit))
		}
		t.Repeat(map[string]func(*rapid.T){"place": m.place, "step": m.step, "another step": m.step, "expire": m.expire, "adjust": m.adjust, "": m.check})
	})
	shoptest.Audit(t, s.db)
}

func (m *model) sku(t *rapid.T) string {
	return m.prefix + rapid.SampledFrom([]string{"plain", "limited"}).Draw(t, "sku")
}

func (m *model) move(o *modelOrder, stock, committed int64) {
	for sku, units := range o.units {
		m.stock[sku] += stock * units
		m.committed[sku] += committed * units
	}
}

func (m *model) refusal(o *modelOrder) fault.Code {
	bought := o.units[m.prefix+"limited"]
	for _, other := range m.orders {
		if other.customer == o.customer && (other.status == "pending" || other.status == "paid" || other.status == "shipped") {
			bought += other.units[m.prefix+"limited"]
		}
	}
	if o.units[m.prefix+"limited"] > 0 && bought > modelLimit {
		return fault.LimitExceeded
	}
	for sku, units := range o.units {
		if units > m.stock[sku] {
			return fault.OutOfStock
		}
	}
	return ""
}

func (m *model) place(t *rapid.T) {
	r := order.Request{Customer: m.prefix + rapid.SampledFrom([]string{"x", "y"}).Draw(t, "customer"), Key: fmt.Sprint(rapid.IntRange(0, 12).Draw(t, "key"))}
	o := &modelOrder{customer: r.Customer, key: r.Key, units: map[string]int64{}, status: "pending", taken: map[order.Step]bool{}}
	for range rapid.IntRange(1, 3).Draw(t, "lines") {
		line := order.Line{SKU: m.sku(t), Quantity: rapid.Int64Range(1, 2).Draw(t, "quantity")}
		r.Lines = append(r.Lines, line)
		o.units[line.SKU] += line.Quantity
	}
	want, replayOf := m.refusal(o), ""
	for _, earlier := range m.orders {
		if earlier.customer == o.customer && earlier.key == o.key {
			if want = fault.IdempotencyMismatch; maps.Equal(earlier.units, o.units) {
				want, replayOf = "", earlier.id
			}
		}
	}
	placer, _ := m.shop.Placer(rapid.SampledFrom(placeStrategies).Draw(t, "strategy"))
	placed, err := placer.Place(t.Context(), r)
	if fault.CodeOf(err) != want || placed.Replayed != (replayOf != "") || placed.Replayed && placed.ID != replayOf {
		t.Fatalf("got %+v, %v; want %q, replaying %q", placed, err, want, replayOf)
	}
	if err == nil && !placed.Replayed {
		o.id, m.orders = placed.ID, append(m.orders, o)
		m.move(o, -1, 1)
	}
}

func (m *model) pick(t *rapid.T) *modelOrder {
	if len(m.orders) == 0 {
		return nil
	}
	return m.orders[rapid.IntRange(0, len(m.orders)-1).Draw(t, "order")]
}

func (m *model) step(t *rapid.T) {
	o := m.pick(t)
	if o == nil {
		return
	}
	c := order.Change{ID: o.id, Step: rapid.SampledFrom([]order.Step{order.Pay, order.Cancel, order.Ship, order.Refund}).Draw(t, "step"), Restock: rapid.Bool().Draw(t, "restock")}
	want := m.take(o, c)
	changer, _ := m.shop.Changer(rapid.SampledFrom(statusStrategies).Draw(t, "strategy"))
	if _, err := changer.Apply(t.Context(), c); fault.CodeOf(err) != want {
		t.Fatalf("%s gave %v, want %q", c.Step, err, want)
	}
	if got := m.shop.get(o.id); got.NeedsRefund != (o.status == "owed") || !got.NeedsRefund && string(got.Status) != o.status {
		t.Fatalf("after %s the order is %s, want %s", c.Step, describe(got), o.status)
	}
}

func (m *model) take(o *modelOrder, c order.Change) fault.Code {
	switch o.status + " " + string(c.Step) {
	case "pending pay":
		o.status = "paid"
	case "pending cancel":
		o.status = "cancelled"
		m.move(o, 1, -1)
	case "paid ship":
		o.status = "shipped"
		m.move(o, 0, -1)
	case "paid refund":
		o.status = "refunded"
		m.move(o, 1, -1)
	case "shipped refund":
		if o.status = "refunded"; c.Restock {
			o.restocked = true
			m.move(o, 1, 0)
		}
	case "owed refund":
		o.status = "refunded"
	case "cancelled pay":
		o.status = "owed"
		return fault.InvalidTransition
	case "expired pay":
		if refusal := m.refusal(o); refusal != "" {
			o.status = "owed"
			return refusal
		}
		o.status = "paid"
		m.move(o, -1, 1)
	default:
		otherRefund := c.Step == order.Refund && o.taken[order.Ship] && c.Restock != o.restocked
		if !o.taken[c.Step] || otherRefund || o.status == "refunded" && c.Step == order.Pay {
			return fault.InvalidTransition
		}
	}
	o.taken[c.Step] = true
	return ""
}

func (m *model) expire(t *rapid.T) {
	if o := m.pick(t); o != nil {
		if m.shop.expire(o.id); o.status == "pending" {
			o.status = "expired"
			m.move(o, 1, -1)
		}
	}
}

func (m *model) adjust(t *rapid.T) {
	m.adjustments++
	r := stock.AdjustRequest{SKU: m.sku(t), Key: fmt.Sprint(m.adjustments), Delta: rapid.SampledFrom([]int64{-3, -1, 2}).Draw(t, "delta"), Reason: "test"}
	want := fault.OutOfStock
	if m.stock[r.SKU]+r.Delta >= 0 {
		want = ""
		m.stock[r.SKU] += r.Delta
	}
	if _, err := m.shop.inventory.Adjust(t.Context(), r); fault.CodeOf(err) != want {
		t.Fatalf("adjusting gave %v, want %q", err, want)
	}
}

func (m *model) check(t *rapid.T) {
	for sku, want := range m.stock {
		if p, err := m.shop.catalog.Get(t.Context(), sku); err != nil || p.Stock != want || p.Committed != m.committed[sku] {
			t.Fatalf("%s has %+v (%v), want %d and %d", sku, p.Quantities, err, want, m.committed[sku])
		}
	}
}
