// Package certs gets and renews TLS certificates by ACME, and keeps them in the database for all nodes.
package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
	"github.com/shop/shop/mysqllock"
)

const (
	// A failed order is tried again after a pause that doubles. It costs two of
	// the five failed challenges that Let's Encrypt allows a name in an hour.
	firstPause, longestPause = 5 * time.Minute, 30 * time.Minute
	databasePause            = 5 * time.Second
	// handshakeWait lets a visitor who comes as the node starts wait for its certificate.
	handshakeWait = 10 * time.Second
)

var errUnknownName = errors.New("that is not a domain of this shop")

// Config names the domains and their certificate authority.
type Config struct {
	Domains   []string       // in lower-case ASCII
	Directory string         // the authority's ACME directory
	Roots     *x509.CertPool // that the directory's own certificate chains to; nil for the system's
}

// A Manager provides the certificates of one node.
type Manager struct {
	acme      *autocert.Manager
	authority *authority
	locker    *lock.Locker
	domains   map[string]*domain
}

type domain struct {
	tried chan struct{} // closed after the first attempt to load or order its certificate
	ready atomic.Bool
}

// New makes a Manager, which has no certificates until Run.
func New(db *store.DB, locker *lock.Locker, config Config) *Manager {
	m := &Manager{authority: newAuthority(config.Roots), locker: locker, domains: map[string]*domain{}}
	for _, name := range config.Domains {
		m.domains[name] = &domain{tried: make(chan struct{})}
	}
	m.acme = &autocert.Manager{
		Prompt: autocert.AcceptTOS, HostPolicy: m.allow, Client: m.authority.client(config.Directory),
		// A pool of its own, since any visitor can make it look for a challenge.
		Cache: cache{db.Fork("certificates", 2), config.Directory},
	}
	return m
}

func (m *Manager) allow(_ context.Context, host string) error {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if m.domains[host] == nil {
		return errUnknownName
	}
	return nil
}

// AnswerChallenges answers the authority's challenges over plain HTTP, and passes other requests to next.
func (m *Manager) AnswerChallenges(next http.Handler) http.Handler { return m.acme.HTTPHandler(next) }

// TLSConfig offers HTTP/2, and answers the authority's challenges over TLS.
func (m *Manager) TLSConfig() *tls.Config {
	config := m.acme.TLSConfig()
	config.GetCertificate = m.forHandshake
	return config
}

// forHandshake never orders a certificate. Left to itself, autocert would
// repeat a failed order every minute for as long as visitors came.
func (m *Manager) forHandshake(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	name := strings.ToLower(hello.ServerName)
	d := m.domains[name]
	if d == nil {
		return nil, errUnknownName
	}
	if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) {
		return m.acme.GetCertificate(hello) // a challenge
	}
	select {
	case <-d.tried:
	case <-time.After(handshakeWait):
	}
	if !d.ready.Load() {
		return nil, fmt.Errorf("there is no certificate for %s yet", name)
	}
	return m.get(name)
}

// get always asks for an ECDSA certificate, or an old client would make autocert order an RSA one too.
func (m *Manager) get(name string) (*tls.Certificate, error) {
	return m.acme.GetCertificate(&tls.ClientHelloInfo{ServerName: name, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}})
}

// Run loads or orders each certificate. autocert then renews it, until ctx ends.
func (m *Manager) Run(ctx context.Context) {
	var all sync.WaitGroup
	for name, d := range m.domains {
		all.Go(func() { m.obtain(ctx, name, d) })
	}
	all.Wait()
	<-ctx.Done()
	m.authority.close()
}

func (m *Manager) obtain(ctx context.Context, name string, d *domain) {
	tried := sync.OnceFunc(func() { close(d.tried) })
	defer tried()
	for orderPause := firstPause; ; {
		// Under the lock, nodes that start together order one certificate between them.
		var orderErr error
		err := m.locker.Named.Do(ctx, "certificate-"+name, mysqllock.Options{Scope: lock.Scope, Wait: mysqllock.Forever}, func(ctx context.Context) error {
			done := make(chan error, 1) // autocert takes no context, and must not delay a stop
			go func() {
				cert, err := m.get(name)
				if err == nil {
					d.ready.Store(true)
					slog.Info("serving a certificate", "domain", name, "expires", cert.Leaf.NotAfter)
				}
				done <- err
			}()
			select {
			case orderErr = <-done:
				return orderErr
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if d.ready.Load() || ctx.Err() != nil {
			return
		}
		pause := databasePause
		if orderErr != nil && !errors.Is(orderErr, errCache) {
			pause, orderPause = orderPause, min(2*orderPause, longestPause)
		}
		slog.Error("no certificate, so HTTPS fails; the domain must lead to this shop on port 443 or 80", "domain", name, "error", err, "retry_in", pause)
		tried()
		if !wait.Sleep(ctx, pause) {
			return
		}
	}
}
