package lab

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/store"
)

type wrap = func(driver.Connector) driver.Connector

// nodeConfig takes nothing from the environment, and has no caps that could hide a fault.
func (l *Lab) nodeConfig() app.Config {
	config := app.DefaultConfig(l.scratch.DSN)
	config.APIToken, config.NoStorefront = l.token, true
	// The endpoint refuses calls without a provider. This one is never called, and has no address.
	config.Messaging = app.MessagingFlags{
		SMSProvider: "http", SMSCountries: []string{phone.AnyCountry},
		SMSURL: "https://texts.invalid/", SMSSecret: []string{"whsec_" + strings.Repeat("A", 32)},
	}
	return config
}

// newNode makes a node with pools and queues of its own. Its background work is
// never started, so no hold ends during a round and no queued text is ever sent.
func (l *Lab) newNode(ctx context.Context, c Contender, wraps ...wrap) (*app.App, error) {
	config := l.nodeConfig()
	config.Wrap = wraps
	if !c.Batched {
		config.MaxBatch = 1
	}
	if c.Safe() {
		config.Strategy = map[string]string{c.Scenario.endpoint: c.Name}
	} else {
		config.Recipes = func(db *store.DB, _ *lock.Locker) app.Recipes { return c.recipe(c.Name, db) }
	}
	return app.Open(ctx, config)
}

func listenOnLoopback(ctx context.Context, port int) (listener net.Listener, url string, err error) {
	listener, err = new(net.ListenConfig).Listen(ctx, "tcp", (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}).String())
	if err != nil {
		return nil, "", err
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// A cluster is nodes that serve on loopback, with the server and the limits of `shop serve`.
type cluster struct {
	nodes   []*app.App
	urls    []string
	stops   []context.CancelFunc
	serving errgroup.Group
}

func (l *Lab) newCluster(ctx context.Context, c Contender, count int, wraps ...wrap) (*cluster, error) {
	cl := &cluster{}
	for range count {
		if err := cl.add(ctx, l, c, wraps...); err != nil {
			return nil, errors.Join(err, cl.close())
		}
	}
	return cl, nil
}

func (cl *cluster) add(ctx context.Context, l *Lab, c Contender, wraps ...wrap) error {
	node, err := l.newNode(ctx, c, wraps...)
	if err != nil {
		return err
	}
	cl.nodes = append(cl.nodes, node)
	listener, url, err := listenOnLoopback(ctx, 0)
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	cl.urls, cl.stops = append(cl.urls, url), append(cl.stops, stop)
	cl.serving.Go(func() error { return node.ServeRequests(serving, listener) })
	return nil
}

// warm opens the connections that a round will use, so that its clock does not count them.
func (cl *cluster) warm(ctx context.Context, s *Scenario, concurrency int) error {
	for _, node := range cl.nodes {
		for range min(concurrency/len(cl.nodes)+1, s.slots) {
			tx, err := s.pool(node.DB).Begin(ctx)
			if err != nil {
				return err
			}
			defer tx.Rollback() // not before the next, which would get the same connection
		}
	}
	return nil
}

func (cl *cluster) retries() (total int64) {
	for _, node := range cl.nodes {
		total += node.DB.Stats.Retries.Load()
	}
	return total
}

// close waits for the calls under way: an open transaction would hold up DROP DATABASE.
func (cl *cluster) close() error {
	for _, stop := range cl.stops {
		stop()
	}
	errs := []error{cl.serving.Wait()}
	for _, node := range cl.nodes {
		errs = append(errs, node.Close())
	}
	return errors.Join(errs...)
}
