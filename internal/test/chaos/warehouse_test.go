package chaos

import (
	"cmp"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
)

// The locations. Orders ship from the first two. Only a product's keeper moves it in the back room, and so knows what lies there.
const (
	front    = "main"
	depot    = "depot"
	backRoom = "back"
)

// A shelf is where a location keeps a product.
type shelf struct{ sku, location string }

func (j *journal) openWarehouse() {
	j.t.Helper()
	shop := j.nodes[0]
	shop.AddLocation(depot, "Depot")
	shop.AddLocation(backRoom, "Back room")
	shop.AddProduct(awaited, 0)
	for _, sku := range append([]string{hot}, otherSKUs...) {
		j.adjust(j.roundRobin(0), sku, api.NewAdjustment{Delta: plenty, Location: depot})
	}
}

// shelve notes units that came to a shelf, or left it.
func (j *journal) shelve(at shelf, units int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.shelves[at] += units
}

// provide notes units that were put on sale, or taken off it.
func (j *journal) provide(sku string, units int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.supply[sku] += units
}

func (j *journal) restock(r route, sku string, units int64) {
	j.adjust(r, sku, api.NewAdjustment{Delta: units})
}

func (j *journal) adjust(r route, sku string, change api.NewAdjustment) bool {
	change.Reason = "delivery"
	_, granted := j.expect(r, shoptest.Call{Method: "POST", Path: "/products/" + sku + "/adjustments", Key: j.newKey(), Body: change})
	if granted {
		j.provide(sku, change.Delta+change.Incoming)
		j.shelve(shelf{sku, cmp.Or(change.Location, front)}, change.Delta)
		j.count("deliveries")
	}
	return granted
}

// transfer says when the units moved, by the database's clock.
func (j *journal) transfer(r route, move api.NewTransfer) (time.Time, bool) {
	made, granted := ask[api.Transfer](j, r, shoptest.Call{Method: "POST", Path: "/transfers", Key: j.newKey(), Body: move})
	if granted {
		j.shelve(shelf{move.SKU, move.From}, -move.Quantity)
		j.shelve(shelf{move.SKU, move.To}, move.Quantity)
		j.count("transfers")
	}
	return made.CreatedAt, granted
}

// stockKeeper fills a product's back room and counts it. Some units leave again before the count is sent.
func stockKeeper(sku string) func(shopper) {
	return func(s shopper) {
		room := shelf{sku, backRoom}
		filled, ok := s.transfer(s.usual, api.NewTransfer{SKU: sku, Quantity: 5, From: depot, To: backRoom})
		if !ok {
			return
		}
		surplus := s.random.Int64N(5) - 2
		s.mu.Lock()
		counted := s.shelves[room] + surplus
		s.mu.Unlock()
		if _, ok := s.transfer(s.other, api.NewTransfer{SKU: sku, Quantity: 1 + s.random.Int64N(3), From: backRoom, To: front}); !ok {
			return
		}
		count := api.NewCount{Location: new(backRoom), Counts: []api.ProductCount{{SKU: sku, OnHand: &counted}}}
		count.AsOf.Set(filled)
		if _, ok := s.expect(s.usual, shoptest.Call{Method: "POST", Path: "/counts", Body: count}); ok {
			s.provide(sku, surplus)
			s.shelve(room, surplus)
			s.count("counts")
		}
	}
}

// preorder buys a unit that is incoming, and receives and ships it. Once they are sold out, it announces more.
func (s shopper) preorder() {
	e, ok := s.buy(s.cart("early", awaited))
	if !ok {
		s.adjust(s.usual, awaited, api.NewAdjustment{Incoming: 4})
		return
	}
	// Each unit on hand came for an earlier order.
	if s.count("pre-orders"); !e.latest().Lines[0].Preorder {
		s.note(wrongAnswer, "%s is not marked as a pre-order", e.order.Reference)
	}
	if s.random.IntN(4) == 0 {
		s.take(e, "cancel")
	} else if s.take(e, "pay") && s.adjust(s.usual, awaited, api.NewAdjustment{Delta: 1, Incoming: -1, Location: depot}) {
		s.shipOne(e, shelf{awaited, depot})
	}
}

// checkShelves holds what each location has against the clients' arithmetic.
func (f *fleet) checkShelves(products map[string]api.Product, found findings) {
	for sku, product := range products {
		has := map[string]int64{}
		for _, at := range product.Locations {
			has[at.Location] = at.OnHand
		}
		for _, location := range []string{front, depot, backRoom} {
			if want := f.shelves[shelf{sku, location}]; has[location] != want {
				found.add(wrongStock, "%s has %d of %s, and should have %d", location, has[location], sku, want)
			}
		}
	}
}
