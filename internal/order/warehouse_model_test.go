package order_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/shoptest"
)

var shelves = []string{stock.MainLocation, "back"}

// A warehouseModel is one product as a single-threaded program would keep it. Its orders are paid at once.
type warehouseModel struct {
	nodes     [2]*shop
	sku       string
	onHand    map[string]int64
	incoming  int64
	untracked bool
	orders    []*warehouseOrder

	moments   []moment // that a late count can be as of, oldest first
	flow      map[string]int64
	countedAt map[string]time.Time
}

type warehouseOrder struct {
	id               string
	waiting, shipped int64
}

// A moment is a time, and all that had entered each location by then, less what had left.
type moment struct {
	at   time.Time
	flow map[string]int64
}

func TestRandomWarehouseOperationsAgreeWithAModel(t *testing.T) {
	seedRapid()
	s := newShop(t)
	s.check(s.inventory.AddLocation(t.Context(), stock.Location{Code: "back", Name: "Back"}))
	nodes := [2]*shop{s, s.peer()}
	rapid.Check(t, func(t *rapid.T) {
		m := &warehouseModel{nodes: nodes, sku: rand.Text(), onHand: map[string]int64{stock.MainLocation: 6}, flow: map[string]int64{}, countedAt: map[string]time.Time{}}
		s.add(m.sku, 6)
		t.Repeat(map[string]func(*rapid.T){
			"sell": m.sell, "ship": m.ship, "cancel": m.cancel, "return": m.takeBack,
			"adjust": m.adjust, "transfer": m.transfer, "count": m.count, "track": m.track, "": m.check,
		})
	})
	shoptest.Audit(t, s.db)
}

func (m *warehouseModel) committed() (units int64) {
	for _, o := range m.orders {
		units += o.waiting
	}
	return units
}

func (m *warehouseModel) net() int64 {
	return m.onHand[shelves[0]] + m.onHand[shelves[1]] + m.incoming - m.committed()
}

func (m *warehouseModel) move(location string, units int64) {
	m.onHand[location] += units
	m.flow[location] += units
}

func drawShelf(t *rapid.T) string { return rapid.SampledFrom(shelves).Draw(t, "location") }

// together makes n calls at once on both nodes, so that they share batches and race. Each asks for
// the same, so the model knows how many succeed, though not which. It gives those that did.
func (m *warehouseModel) together(t *rapid.T, n int, succeed int64, call func(node *shop, i int) error) (done []int) {
	errs := shoptest.AtOnce(n, func(i int) error {
		_, err := untilNotBusy(func() (struct{}, error) { return struct{}{}, call(m.nodes[i%2], i) })
		return err
	})
	for i, err := range errs {
		if err == nil {
			done = append(done, i)
		} else if fault.CodeOf(err) != fault.OutOfStock {
			t.Fatal(err)
		}
	}
	if want := min(int64(n), succeed); int64(len(done)) != want {
		t.Fatalf("%d of %d succeeded, want %d", len(done), n, want)
	}
	return done
}

func (m *warehouseModel) sell(t *rapid.T) {
	units, placed := rapid.Int64Range(1, 2).Draw(t, "units"), make([]order.Placed, rapid.IntRange(1, 8).Draw(t, "buyers"))
	strategies := rapid.SliceOfN(rapid.SampledFrom(placeStrategies), 2, 2).Draw(t, "strategies")
	fit, ready, key := max(m.net(), 0)/units, max(m.net()-m.incoming, 0)/units, rand.Text()
	if m.untracked {
		fit, ready = stock.MaxStock, stock.MaxStock
	}
	sold := m.together(t, len(placed), fit, func(node *shop, i int) (err error) {
		placer, _ := node.Placer(strategies[i%2])
		if placed[i], err = placer.Place(t.Context(), order.Request{Customer: fmt.Sprint(i), Key: key, Lines: []order.Line{{SKU: m.sku, Quantity: units}}}); err == nil {
			_, err = node.change(order.Change{ID: placed[i].ID, Step: order.Pay})
		}
		return err
	})
	preorders := max(int64(len(sold))-ready, 0)
	for _, i := range sold {
		if m.orders = append(m.orders, &warehouseOrder{id: placed[i].ID, waiting: units}); placed[i].Lines[0].Preorder {
			preorders--
		}
	}
	if preorders != 0 {
		t.Fatalf("the pre-orders are %d too few", preorders)
	}
}

// step takes a step for one unit on each of some orders of which has gives any, and gives those that took it.
func (m *warehouseModel) step(t *rapid.T, has func(*warehouseOrder) int64, succeed int64, c order.Change) (done []*warehouseOrder) {
	orders := slices.DeleteFunc(slices.Clone(m.orders), func(o *warehouseOrder) bool { return has(o) == 0 })
	strategies := rapid.SliceOfN(rapid.SampledFrom(statusStrategies), 2, 2).Draw(t, "strategies")
	c.Key = rand.Text()
	for _, i := range m.together(t, min(len(orders), rapid.IntRange(1, 6).Draw(t, "orders")), succeed, func(node *shop, i int) error {
		changer, _ := node.Changer(strategies[i%2])
		one := c
		one.ID = orders[i].id
		_, err := changer.Apply(t.Context(), one)
		return err
	}) {
		done = append(done, orders[i])
	}
	return done
}

func (o *warehouseOrder) unshipped() int64  { return o.waiting }
func (o *warehouseOrder) returnable() int64 { return o.shipped }

func (m *warehouseModel) unit() order.Units { return order.Units{SKU: m.sku, Quantity: 1} }

func (m *warehouseModel) ship(t *rapid.T) {
	from := drawShelf(t)
	fit := m.onHand[from]
	if m.untracked {
		fit = stock.MaxStock
	}
	for _, o := range m.step(t, (*warehouseOrder).unshipped, fit, order.Change{Step: order.AddShipment, Location: from, Units: []order.Units{m.unit()}}) {
		if o.waiting, o.shipped = o.waiting-1, o.shipped+1; !m.untracked {
			m.move(from, -1)
		}
	}
}

func (m *warehouseModel) cancel(t *rapid.T) {
	for _, o := range m.step(t, (*warehouseOrder).unshipped, stock.MaxStock, order.Change{Step: order.AddRefund, Units: []order.Units{m.unit()}}) {
		o.waiting--
	}
}

func (m *warehouseModel) takeBack(t *rapid.T) {
	to := drawShelf(t)
	for _, o := range m.step(t, (*warehouseOrder).returnable, stock.MaxStock, order.Change{Step: order.AddRefund, Returns: []order.Return{{Units: m.unit(), Restock: true, Location: to}}}) {
		if o.shipped--; !m.untracked {
			m.move(to, 1)
		}
	}
}

func (m *warehouseModel) adjust(t *rapid.T) {
	r := rapid.SampledFrom([]stock.AdjustRequest{{Delta: 5}, {Delta: -2}, {Incoming: 6}, {Incoming: -3}, {Delta: 3, Incoming: -3}}).Draw(t, "adjustment")
	r.SKU, r.Key, r.Location, r.Reason = m.sku, rand.Text(), drawShelf(t), "test"
	var want fault.Code
	switch {
	case r.Delta < 0 && (-r.Delta > m.onHand[r.Location] || -r.Delta > m.net() && !m.untracked):
		want = fault.OutOfStock
	case -r.Incoming > m.incoming:
		want = fault.InvalidRequest
	default:
		m.move(r.Location, r.Delta)
		m.incoming += r.Incoming
	}
	if _, err := m.nodes[0].inventory.Adjust(t.Context(), r); fault.CodeOf(err) != want {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func (m *warehouseModel) transfer(t *rapid.T) {
	way, key := rapid.Permutation(shelves).Draw(t, "way"), rand.Text()
	moved := m.together(t, rapid.IntRange(1, 3).Draw(t, "transfers"), m.onHand[way[0]]/2, func(node *shop, i int) error {
		_, err := node.inventory.Transfer(t.Context(), stock.TransferRequest{SKU: m.sku, Key: fmt.Sprint(key, i), Quantity: 2, From: way[0], To: way[1]})
		return err
	})
	m.move(way[0], -2*int64(len(moved)))
	m.move(way[1], 2*int64(len(moved)))
}

func (m *warehouseModel) count(t *rapid.T) {
	at, units := drawShelf(t), rapid.Int64Range(0, 12).Draw(t, "units")
	then := m.moments[max(0, len(m.moments)-1-rapid.IntRange(0, 8).Draw(t, "steps ago"))]
	want, onHand := stock.CountSet, max(units+m.flow[at]-then.flow[at], 0)
	if onHand == m.onHand[at] {
		want = stock.CountUnchanged
	}
	if m.countedAt[at].After(then.at) {
		want = stock.CountStale
	} else {
		m.onHand[at], m.countedAt[at] = onHand, then.at
	}
	got, err := m.nodes[1].inventory.Count(t.Context(), stock.CountRequest{Location: at, AsOf: then.at, Counts: []stock.ProductCount{{SKU: m.sku, OnHand: units}}})
	if err != nil || got[0].Result != want {
		t.Fatalf("got %+v, %v; want %s", got, err, want)
	}
}

func (m *warehouseModel) track(t *rapid.T) {
	m.untracked = !m.untracked && rapid.Bool().Draw(t, "untracked")
	m.nodes[1].edit(m.sku, func(d *catalog.Details) { d.Untracked = m.untracked })
}

func (m *warehouseModel) check(t *rapid.T) {
	s := m.nodes[0]
	got, err := s.inventory.Balance(t.Context(), m.sku)
	want := stock.Quantities{Stock: max(m.net(), 0), Deficit: max(-m.net(), 0), Committed: m.committed(), Incoming: m.incoming, Version: got.Version}
	if err != nil || got.Quantities != want || slices.ContainsFunc(got.Locations, func(l stock.LocationStock) bool { return l.OnHand != m.onHand[l.Location] }) {
		t.Fatalf("got %+v (%v), want %+v and %v", got, err, want, m.onHand)
	}
	m.checkShortage(t, want.Short(m.untracked))
	now, err := s.db.ServerNow(t.Context())
	s.check(err)
	m.moments = append(m.moments, moment{now, maps.Clone(m.flow)})
}

func (m *warehouseModel) checkShortage(t *rapid.T, short int64) {
	s := m.nodes[0]
	listed, err := s.catalog.Select(t.Context(), catalog.Selection{Short: true}, "", 100)
	s.check(err)
	if slices.ContainsFunc(listed.Items, func(p catalog.Product) bool { return p.SKU == m.sku }) != (short > 0) && listed.Next == "" {
		t.Fatalf("it is %d short, and the list has %+v", short, listed.Items)
	}
	shortage, err := s.inventory.Shortage(t.Context(), m.sku, order.MaxMany)
	s.check(err)
	for _, unfilled := range shortage.Orders {
		if short -= unfilled.Lacks; !slices.ContainsFunc(m.orders, func(o *warehouseOrder) bool { return o.id == unfilled.OrderID && o.waiting >= unfilled.Lacks }) {
			t.Fatalf("%+v does not wait for so many", unfilled)
		}
	}
	if short != 0 {
		t.Fatalf("%+v leaves out %d", shortage, short)
	}
}
