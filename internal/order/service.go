package order

import (
	"cmp"
	"context"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// DefaultMaxBatch is the most orders in one transaction, unless configured.
const DefaultMaxBatch = 512

// Config sets up a Service. Every field may be left out.
type Config struct {
	MaxBatch int                  // 1 turns batching off: concurrent transactions, one per order
	Hold     func() time.Duration // for requests that name none
	Currency func() money.Currency
	Rates    RatesFor

	// The default strategies, by name.
	PlaceStrategy, StatusStrategy string

	// Strategies to offer in place of the safe ones. The first is the default.
	PlaceStrategies  []stock.Strategy
	StatusStrategies []StatusStrategy

	// Announce is told of events inside the transaction that causes them. The default records them in the feed.
	Announce func(context.Context, *store.Tx, []Announcement) error
	// Observe is told of each batch after it has run.
	Observe func(BatchReport)
	// Placed and Changed are told how each call ended, whether it came from the API or a page.
	Placed  func(replayed bool, err error)
	Changed func(step Step, err error)
}

// An Announcement is an event, with the order as the event left it.
type Announcement struct {
	Order *Order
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

// A Service places, changes and reads the orders of one shop.
type Service struct {
	db        *store.DB
	inventory *stock.Inventory
	config    Config
	reader    *batch.Loader[string, Order]
	placers   lock.ByStrategy[*Placer]
	changers  lock.ByStrategy[*Changer]

	lockedBuyers *lockedRows
	recounts     *recounter
	longLists    *store.DB // for listing customers who have many orders
}

// Pool gives the pipelines connections that readers cannot use up.
func Pool(db *store.DB) *store.DB { return db.Fork("orders", 2*UnbatchedSlots) }

// New makes a service. It fails if config names an unknown strategy.
func New(db *store.DB, locker *lock.Locker, inventory *stock.Inventory, config Config) (*Service, error) {
	pool := Pool(db)
	config.MaxBatch = cmp.Or(config.MaxBatch, DefaultMaxBatch)
	if config.Hold == nil {
		config.Hold = func() time.Duration { return settings.DefaultHold }
	}
	if config.Announce == nil {
		config.Announce = recordEvents
	}
	if config.Currency == nil {
		config.Currency = func() money.Currency { return "USD" }
	}
	if config.Rates == nil {
		config.Rates = func(string) (*pricing.Rates, error) { return nil, nil }
	}
	if config.PlaceStrategies == nil {
		config.PlaceStrategies = stock.Strategies(locker, pool)
	}
	if config.StatusStrategies == nil {
		config.StatusStrategies = StatusStrategies(locker, pool)
	}
	s := &Service{db: db, inventory: inventory, config: config}
	s.reader = batch.NewLoader(s.getMany)

	probes := db.Fork("probes", 6)
	lockedProducts, lockedOrders := newLockedRows(stock.RowLocks{DB: probes}), newLockedRows(orderRowLocks{probes})
	s.lockedBuyers, s.recounts = newLockedRows(buyerRowLocks{probes}), newRecounter(db.Fork("recounts", 2))
	s.longLists = db.Fork("long-lists", 2)
	var placers []*Placer
	for _, strategy := range config.PlaceStrategies {
		placers = append(placers, newPlacer(s, strategy, lockedProducts))
	}
	var changers []*Changer
	for _, strategy := range config.StatusStrategies {
		changers = append(changers, newChanger(s, strategy, lockedOrders, lockedProducts))
	}
	var badPlace, badStatus error
	s.placers, badPlace = lock.NewByStrategy(PlaceEndpoint, config.PlaceStrategy, placers, (*Placer).Strategy)
	s.changers, badStatus = lock.NewByStrategy(StatusEndpoint, config.StatusStrategy, changers, (*Changer).Strategy)
	return s, cmp.Or(badPlace, badStatus)
}

// Placer gives the pipeline that places orders under a strategy; "" is the default one.
func (s *Service) Placer(strategy string) (*Placer, error) { return s.placers.Pick(strategy) }

// Changer gives the pipeline that changes status under a strategy; "" is the default one.
func (s *Service) Changer(strategy string) (*Changer, error) { return s.changers.Pick(strategy) }

// Place places an order under the default strategy.
func (s *Service) Place(ctx context.Context, r Request) (Placed, error) {
	return s.placers.Default().Place(ctx, r)
}

// Apply takes a step under the default strategy.
func (s *Service) Apply(ctx context.Context, c Change) (Applied, error) {
	return s.changers.Default().Apply(ctx, c)
}

// Waiting is the number of requests that are queued for a batch.
func (s *Service) Waiting() (count int) {
	for _, p := range s.placers.All {
		for _, l := range p.lanes {
			count += l.pipeline.waiting()
		}
	}
	for _, c := range s.changers.All {
		count += c.pipeline.waiting()
	}
	return count
}
