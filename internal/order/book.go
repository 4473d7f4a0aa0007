package order

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// DefaultMaxBatch is the most orders in one transaction, unless configured.
const DefaultMaxBatch = 512

// Config sets up a Book. Every field may be left out.
type Config struct {
	MaxBatch int                  // 1 bypasses the queue: concurrent transactions, one per order
	Hold     func() time.Duration // for requests that name none

	// The default strategies, by name.
	PlaceStrategy, StatusStrategy string

	// Strategies to offer in place of the safe ones. The first is the default.
	PlaceStrategies  []stock.Strategy
	StatusStrategies []StatusStrategy

	// Announce is told of events inside the transaction that causes them.
	Announce func(context.Context, *store.Tx, []Announcement) error
	// Observe is told of each batch after it has run.
	Observe func(BatchReport)
	// Placed and Stepped are told how each call ended, whichever door it came through.
	Placed  func(replayed bool, err error)
	Stepped func(step Step, err error)
}

// An Announcement is an event, with the order as the event left it.
type Announcement struct {
	Order Order
	Event Event
}

// A BatchReport describes one batch, for metrics.
type BatchReport struct {
	Endpoint, Strategy string
	Size               int
	Took               time.Duration
}

// The endpoints whose strategy can be chosen here.
const (
	PlaceEndpoint  = "place-order"
	StatusEndpoint = "order-status"
)

// A Book is the orders of one shop.
type Book struct {
	db        *store.DB
	inventory *stock.Inventory
	config    Config
	reader    *batch.Loader[string, Order]
	placers   menu[*Placer]
	steppers  menu[*Stepper]
}

// Pool gives the pipelines connections that readers cannot use up.
func Pool(db *store.DB) *store.DB { return db.Fork("orders", 2*unbatchedSlots) }

// New makes a book. It fails if config names an unknown strategy.
func New(db *store.DB, locker *lock.Locker, inventory *stock.Inventory, config Config) (*Book, error) {
	pool := Pool(db)
	config.MaxBatch = cmp.Or(config.MaxBatch, DefaultMaxBatch)
	if config.Hold == nil {
		config.Hold = func() time.Duration { return settings.DefaultHold }
	}
	if config.PlaceStrategies == nil {
		config.PlaceStrategies = stock.Strategies(locker, pool)
	}
	if config.StatusStrategies == nil {
		config.StatusStrategies = StatusStrategies(locker, pool)
	}
	b := &Book{db: db, inventory: inventory, config: config}
	b.reader = batch.NewLoader(b.getMany)

	probes := db.Fork("probes", 4)
	heldProducts, heldOrders := newHeldRows(stock.Rows{DB: probes}), newHeldRows(orderRows{probes})
	b.placers.endpoint, b.steppers.endpoint = PlaceEndpoint, StatusEndpoint
	for _, strategy := range config.PlaceStrategies {
		b.placers.add(strategy.Name, newPlacer(b, strategy, heldProducts))
	}
	for _, strategy := range config.StatusStrategies {
		b.steppers.add(strategy.Name, newStepper(b, strategy, heldOrders, heldProducts))
	}
	return b, cmp.Or(b.placers.prefer(config.PlaceStrategy), b.steppers.prefer(config.StatusStrategy))
}

// Placer gives the pipeline that places orders under a strategy; "" is the default one.
func (b *Book) Placer(strategy string) (*Placer, error) { return b.placers.pick(strategy) }

// Stepper gives the pipeline that changes status under a strategy; "" is the default one.
func (b *Book) Stepper(strategy string) (*Stepper, error) { return b.steppers.pick(strategy) }

// Place places an order under the default strategy.
func (b *Book) Place(ctx context.Context, r Request) (Placed, error) {
	return b.placers.usual.Place(ctx, r)
}

// Apply takes a step under the default strategy.
func (b *Book) Apply(ctx context.Context, c Change) (Order, error) {
	return b.steppers.usual.Apply(ctx, c)
}

// Waiting is the number of requests that are queued for a batch.
func (b *Book) Waiting() (count int) {
	for _, p := range b.placers.choices {
		count += p.pipeline.waiting()
	}
	for _, s := range b.steppers.choices {
		count += s.pipeline.waiting()
	}
	return count
}

// A menu is an endpoint's pipelines, one for each strategy.
type menu[T any] struct {
	endpoint string
	names    []string
	choices  []T
	usual    T
}

func (m *menu[T]) add(name string, choice T) {
	m.names, m.choices = append(m.names, name), append(m.choices, choice)
	m.usual = m.choices[0]
}

func (m *menu[T]) prefer(name string) (err error) {
	m.usual, err = m.pick(name)
	return err
}

func (m *menu[T]) pick(name string) (T, error) {
	for i := range m.names {
		if m.names[i] == name {
			return m.choices[i], nil
		}
	}
	if name != "" {
		return m.usual, fault.Invalid("strategy", "%.64q is not a safe strategy for %s; use one of %s", name, m.endpoint, strings.Join(m.names, ", "))
	}
	return m.usual, nil
}
