package order_test

import (
	"crypto/rand"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

var (
	placeStrategies  = []string{"cas", "for-update", "unique-index", "atomic"}
	statusStrategies = []string{"for-update", "cas", "unique-index"}
)

// A shop is one node's service, with no jobs running: holds end only when a test says so.
type shop struct {
	*order.Service
	t         *testing.T
	dsn       string
	db        *store.DB
	locker    *lock.Locker
	inventory *stock.Inventory
	catalog   *catalog.Catalog
}

type option func(*shop, *order.Config)

func unbatched(_ *shop, c *order.Config) { c.MaxBatch = 1 }

func placing(name string) option { return func(_ *shop, c *order.Config) { c.PlaceStrategy = name } }

func changing(name string) option { return func(_ *shop, c *order.Config) { c.StatusStrategy = name } }

func newShop(t *testing.T, options ...option) *shop { return openShop(t, testdb.DSN(t), options...) }

// peer is another node on the same database.
func (s *shop) peer(options ...option) *shop { return openShop(s.t, s.dsn, options...) }

func openShop(t *testing.T, dsn string, options ...option) *shop {
	return shopOn(t, dsn, testdb.Open(t, dsn), options...)
}

func shopOn(t *testing.T, dsn string, db *store.DB, options ...option) *shop {
	s := &shop{t: t, dsn: dsn, db: db}
	s.locker, s.inventory = lock.New(s.db), stock.New(s.db)
	s.catalog = catalog.New(s.db, s.inventory)
	var config order.Config
	for _, apply := range options {
		apply(s, &config)
	}
	var err error
	s.Service, err = order.New(s.db, s.locker, s.inventory, config)
	s.check(err)
	return s
}

func (s *shop) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) add(sku string, units int64, edits ...func(*catalog.Details)) {
	s.t.Helper()
	p := catalog.Product{SKU: sku, Details: catalog.Details{Name: sku, Price: 100}, Quantities: stock.Quantities{Stock: units}}
	for _, edit := range edits {
		edit(&p.Details)
	}
	_, err := s.catalog.Create(s.t.Context(), p, "test")
	s.check(err)
}

func (s *shop) edit(sku string, edit func(*catalog.Details)) {
	s.t.Helper()
	_, err := s.catalog.Update(s.t.Context(), sku, 0, edit)
	s.check(err)
}

func (s *shop) expect(sku string, stock, committed int64) {
	s.t.Helper()
	p, err := s.catalog.Get(s.t.Context(), sku)
	if err != nil || p.Stock != stock || p.Committed != committed {
		s.t.Errorf("%s has stock %d and committed %d (%v), want %d and %d", sku, p.Stock, p.Committed, err, stock, committed)
	}
}

// cart asks for one unit of each SKU, under a new key.
func cart(customer string, skus ...string) order.Request {
	r := order.Request{Key: rand.Text(), Customer: customer}
	for _, sku := range skus {
		r.Lines = append(r.Lines, order.Line{SKU: sku, Quantity: 1})
	}
	return r
}

// untilNotBusy repeats a call that a slow machine has made busy, as a client would.
func untilNotBusy[T any](call func() (T, error)) (result T, err error) {
	for range 20 {
		if result, err = call(); err == nil || store.Refusal(err).Code != fault.Busy {
			break
		}
	}
	return result, err
}

func (s *shop) try(r order.Request) (order.Placed, error) {
	return untilNotBusy(func() (order.Placed, error) { return s.Place(s.t.Context(), r) })
}

func (s *shop) outcome(r order.Request) fault.Code {
	_, err := s.try(r)
	return fault.CodeOf(err)
}

func (s *shop) buy(customer string, skus ...string) string {
	s.t.Helper()
	placed, err := s.try(cart(customer, skus...))
	s.check(err)
	return placed.ID
}

func (s *shop) change(c order.Change) (order.Applied, error) {
	return untilNotBusy(func() (order.Applied, error) { return s.Apply(s.t.Context(), c) })
}

func (s *shop) step(id string, steps ...order.Step) {
	s.t.Helper()
	for _, step := range steps {
		_, err := s.change(order.Change{ID: id, Step: step})
		s.check(err)
	}
}

func (s *shop) get(id string) order.Order {
	s.t.Helper()
	o, err := s.Get(s.t.Context(), id)
	s.check(err)
	return o
}

// expire ends an order's hold now.
func (s *shop) expire(id string) {
	s.t.Helper()
	testdb.Exec(s.t, s.db, "UPDATE orders SET expires_at = NOW(6) WHERE id = ? AND status = 'pending'", id)
	s.check(s.ExpireHolds(s.t.Context()))
}

func count[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, value := range values {
		counts[value]++
	}
	return counts
}
