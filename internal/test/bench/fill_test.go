package bench

import (
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

// A size is how much a shop holds before a workload starts.
type size struct {
	name             string
	products, orders int
	connections      int
	backlog          int // orders made ready for a workload that uses them up
}

var (
	tiny  = size{"tiny", 600, 60, 8, 60}
	small = size{"small", 1000, 2000, 256, 100_000}
	large = size{"large", 100_000, 1_000_000, 256, 100_000}
)

const plenty = 1_000_000_000

func sku(i int) string { return fmt.Sprintf("SKU-%06d", i) }

// fill makes a scratch shop of a size through the shop's own code, so that it passes the audit.
func fill(tb testing.TB, size size) string {
	dsn := testdb.Blank(tb)
	r := newFixture(tb, dsn, size, 0)
	colours, things := []string{"Amber", "Black", "Coral", "Fern", "Ivory", "Navy", "Slate"}, []string{"cap", "jacket", "mug", "scarf", "tee"}
	r.saveProducts(size.products, sku, func(i int, p *catalog.Product) {
		style := i / 4
		p.Name, p.Group = fmt.Sprint(colours[style%7], " ", things[style%5], " no. ", style), fmt.Sprint("style-", style)
		p.Variant, p.Position = []string{"S", "M", "L", "XL"}[i%4], int64(i%4)
		p.Description = "Made to last, from materials that age well. Wash cold, dry flat, and mend it when it needs it."
	})
	r.placePastOrders(func(i int) string { return sku(r.skewed(i, 0, size.products)) })
	return dsn
}

// placePastOrders places the size's orders. Of ten, seven are shipped, one is paid, one is cancelled and one is pending.
func (r *fixture) placePastOrders(product func(i int) string) {
	lives := [10][]order.Step{1: {order.Cancel}, 2: {order.Pay}}
	for i := 3; i < len(lives); i++ {
		lives[i] = []order.Step{order.Pay, order.Ship}
	}
	r.each(r.orders, func(i int) error {
		id, err := r.place(order.Request{
			Customer: fmt.Sprint("past-", i/3), Lines: []order.Line{{SKU: product(i), Quantity: 1}},
			Contact: order.Contact{Email: fmt.Sprintf("buyer%d@example.com", i), ShipName: fmt.Sprint("Buyer ", i), ShipAddress: "1 Example Road\nExampleton"},
		})
		for _, step := range lives[i%10] {
			if err == nil {
				err = r.apply(id, step)
			}
		}
		return err
	})
	r.check(event.New(r.DB).Publish(r.Context())) // as a running node would have; the first workload would pay for it
}

func (r *fixture) saveProducts(count int, name func(int) string, edit func(int, *catalog.Product)) {
	const step = 1000
	for from := 0; from < count; from += step {
		var skus []string
		for i := from; i < min(from+step, count); i++ {
			skus = append(skus, name(i))
		}
		_, err := r.Catalog.Save(r.Context(), skus, catalog.Cause{}, func(i int, p *catalog.Product, _ bool) error {
			p.Name, p.Price, p.Stock = p.SKU, 1950, plenty
			edit(from+i, p)
			return nil
		})
		r.check(err)
	}
}

// addProduct makes a product of the workload's own.
func (r *fixture) addProduct(edit func(*catalog.Product)) string {
	name := "NEW-" + r.nonce
	r.saveProducts(1, func(int) string { return name }, func(_ int, p *catalog.Product) { edit(p) })
	return name
}

// pendingOrders places orders for one product, for a workload to use up.
func (r *fixture) pendingOrders(sku string, hold time.Duration) []string {
	ids := make([]string, r.backlog)
	r.each(len(ids), func(i int) (err error) {
		ids[i], err = r.place(order.Request{Customer: fmt.Sprint("c", r.draw(i, 0)%1e6), Lines: []order.Line{{SKU: sku, Quantity: 1}}, Hold: hold})
		return err
	})
	return ids
}

func (r *fixture) place(request order.Request) (id string, err error) {
	request.Key = rand.Text()
	if request.Hold == 0 {
		request.Hold = order.MaxHold
	}
	err = untilNotBusy(func() error {
		placed, err := r.Orders.Place(r.Context(), request)
		id = placed.ID
		return err
	})
	return id, err
}

func (r *fixture) apply(id string, step order.Step) error {
	return untilNotBusy(func() error {
		_, err := r.Orders.Apply(r.Context(), order.Change{ID: id, Step: step})
		return err
	})
}

func untilNotBusy(call func() error) (err error) {
	for range 10 {
		if err = call(); err == nil || store.Refusal(err).Code != fault.Busy {
			break
		}
	}
	return err
}

// each calls fn(0) to fn(count-1) from enough goroutines to fill the batches.
func (r *fixture) each(count int, fn func(i int) error) {
	var next atomic.Int64
	var workers errgroup.Group
	for range min(count, 2*order.DefaultMaxBatch) {
		workers.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := fn(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	r.check(workers.Wait())
}
