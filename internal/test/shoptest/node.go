// Package shoptest starts shops for tests, in this process or as real ones, and calls them.
package shoptest

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/audit"
	"github.com/shop/shop/internal/store"
)

// Token is the admin token of every shop that this package starts.
const Token = "test-token-0123456789abcdef"

// A Node is a shop in this process.
type Node struct {
	*Client
	*app.App
}

// Start serves dsn on loopback until the test ends. Each option changes the default configuration.
func Start(t testing.TB, dsn string, options ...func(*app.Config)) *Node {
	t.Helper()
	config := app.DefaultConfig(dsn)
	config.APIToken = Token
	for _, option := range options {
		option(&config)
	}
	node, err := app.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- node.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		if err := errors.Join(<-served, node.Close()); err != nil {
			t.Error(err)
		}
	})
	return &Node{NewClient(t, "http://"+listener.Addr().String()), node}
}

// Audit fails the test unless the audit finds no fault.
func Audit(t testing.TB, db *store.DB) audit.Report {
	t.Helper()
	report, err := audit.Run(t.Context(), db)
	if err != nil || !report.OK() {
		t.Fatalf("audit: %v %q", err, report.Findings)
	}
	return report
}
