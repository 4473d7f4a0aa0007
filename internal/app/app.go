// Package app configures, wires, runs and stops one node of the shop.
package app

import (
	"context"
	"errors"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/certs"
	"github.com/shop/shop/internal/clock"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/job"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// An App is one node. Nodes share nothing but the database.
type App struct {
	Config    Config
	DB        *store.DB
	Locker    *lock.Locker
	Settings  *settings.Cache
	Tokens    *auth.Tokens
	Inventory *stock.Inventory
	Catalog   *catalog.Catalog
	Orders    *order.Service
	Feed      *event.Feed
	Payments  *payment.Service
	Messaging Messaging
	Router    *gin.Engine

	recipes      Recipes
	operation    operation
	certificates *certs.Manager          // nil without a domain
	noPage       gin.HandlerFunc         // answers unknown paths outside the API
	jobs         []job.Job               // each runs on one node per tick
	loops        []func(context.Context) // each runs on every node, until it stops
}

// New migrates the database and builds a node on it. Nothing runs until Serve.
func New(ctx context.Context, config Config) (*App, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if err := schema.Migrate(ctx, config.DSN); err != nil {
		return nil, err
	}
	return Open(ctx, config)
}

// Open is New for a valid config, and a database that is known to be migrated.
func Open(ctx context.Context, config Config) (*App, error) {
	db, err := store.Open(ctx, config.DSN, config.Wrap...)
	if err != nil {
		return nil, err
	}
	a := &App{Config: config, DB: db, Locker: lock.New(db), Tokens: auth.NewTokens(db, config.APIToken)}
	if config.Recipes != nil {
		a.recipes = config.Recipes(db, a.Locker)
	}
	for _, step := range []func(context.Context) error{
		a.openSettings, a.openOperation, a.openCertificates, a.openMessaging, a.openOrders, a.openFeed, a.openEmail, a.openDemo,
		a.mountAPI, a.mountPayments, a.mountStorefront, a.mountAdmin,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return a, nil
}

// Close closes the database.
func (a *App) Close() error { return a.DB.Close() }

// Hold is how long stock waits for payment, unless the order says otherwise.
func (a *App) Hold() time.Duration {
	if a.Config.Hold != 0 {
		return a.Config.Hold
	}
	return a.Settings.Get().Hold()
}

func (a *App) openSettings(ctx context.Context) (err error) {
	a.Settings, err = settings.Load(ctx, a.DB)
	a.loops = append(a.loops, a.Settings.Follow)
	return err
}

func (a *App) openOrders(context.Context) (err error) {
	a.Inventory = stock.New(a.DB)
	a.Catalog = catalog.New(a.DB, a.Inventory)
	a.loops = append(a.loops, a.Catalog.Follow)
	a.Orders, err = order.New(a.DB, a.Locker, a.Inventory, order.Config{
		MaxBatch: a.Config.MaxBatch, Hold: a.Hold, Currency: func() money.Currency { return a.Settings.Get().Currency },
		Rates:         func(country string) (*pricing.Rates, error) { return a.Settings.Get().Rates(country) },
		PlaceStrategy: a.Config.Strategy[order.PlaceEndpoint], StatusStrategy: a.Config.Strategy[order.StatusEndpoint],
		PlaceStrategies: a.recipes.Place, StatusStrategies: a.recipes.Status,
		Observe: a.operation.metrics.Batch, Placed: a.operation.metrics.Placed, Changed: a.operation.metrics.Changed,
	})
	a.jobs = append(a.jobs,
		job.Job{Name: "expire-holds", Every: 500 * time.Millisecond, Run: a.Orders.ExpireHolds},
		job.Job{Name: "watch-clock", Every: time.Second, Run: clock.Watcher{DB: a.DB, Orders: a.Orders, Outbox: a.Messaging.Outbox}.Check},
		job.Job{Name: "sweep-buyers", Every: time.Hour, Run: a.Orders.Sweep},
		job.Job{Name: "sweep-flows", Every: time.Hour, Run: a.Inventory.Sweep},
		job.Job{Name: "sweep-locks", Every: time.Minute, Run: a.Locker.Sweep},
	)
	return err
}
