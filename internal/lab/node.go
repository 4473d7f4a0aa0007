package lab

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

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
// never started, so no hold ends during a heat and no queued text is ever sent.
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
	return app.New(ctx, config)
}

// A site is a handler that is being served on loopback.
type site struct {
	url    string
	server *http.Server
}

func listen(ctx context.Context, port int, handler http.Handler) (site, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}).String())
	if err != nil {
		return site{}, err
	}
	s := site{"http://" + listener.Addr().String(), &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}}
	go func() { _ = s.server.Serve(listener) }() // ends with close
	return s, nil
}

// close waits for the calls under way: an open transaction would hold up DROP DATABASE.
func (s site) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	return errors.Join(s.server.Shutdown(ctx), s.server.Close())
}

// A fleet is the nodes of one contender.
type fleet struct {
	nodes []*app.App
	sites []site
}

// newFleet starts count nodes. wraps gives what goes around each one's connector.
func (l *Lab) newFleet(ctx context.Context, c Contender, count int, wraps func(node int) []wrap) (*fleet, error) {
	f := &fleet{}
	for i := range count {
		node, err := l.newNode(ctx, c, wraps(i)...)
		if err != nil {
			return nil, errors.Join(err, f.close())
		}
		f.nodes = append(f.nodes, node)
		s, err := listen(ctx, 0, node.Router)
		if err != nil {
			return nil, errors.Join(err, f.close())
		}
		f.sites = append(f.sites, s)
	}
	return f, nil
}

func (f *fleet) urls() []string {
	urls := make([]string, len(f.sites))
	for i, s := range f.sites {
		urls[i] = s.url
	}
	return urls
}

// warm opens the connections that a heat will use, so that its clock does not count them.
func (f *fleet) warm(ctx context.Context, s *Scenario, concurrency int) error {
	for _, node := range f.nodes {
		for range min(concurrency/len(f.nodes)+1, s.slots) {
			tx, err := s.pool(node.DB).Begin(ctx)
			if err != nil {
				return err
			}
			defer tx.Rollback() // not before the next, which would get the same connection
		}
	}
	return nil
}

func (f *fleet) retries() (total int64) {
	for _, node := range f.nodes {
		total += node.DB.Stats.Retries.Load()
	}
	return total
}

func (f *fleet) close() error {
	var errs []error
	for _, s := range f.sites {
		errs = append(errs, s.close())
	}
	for _, node := range f.nodes {
		errs = append(errs, node.Close())
	}
	return errors.Join(errs...)
}
