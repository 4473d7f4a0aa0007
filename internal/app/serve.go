package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"shop/internal/job"
)

// drainTimeout outlasts any request but an upload or an export.
const drainTimeout = 15 * time.Second

// Serve answers on listener until ctx ends, then finishes the requests that it has begun.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	// Background work goes on while requests drain: their messages should still be sent.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stopBackground()
	if err := a.serveMetrics(background, &running); err != nil {
		return err
	}
	running.Go(func() { job.Run(background, a.Locker, a.jobs...) })
	for _, loop := range a.loops {
		running.Go(func() { loop(background) })
	}
	return a.operation.gate.serve(ctx, listener, a.Router, a.Config.Operation.DrainDelay)
}

func (a *App) serveMetrics(ctx context.Context, running *sync.WaitGroup) error {
	if a.Config.Operation.MetricsAddr == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.Config.Operation.MetricsAddr)
	if err != nil {
		return fmt.Errorf("--metrics-addr: %w", err)
	}
	slog.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	a.operation.metrics.WatchOutbox(a.Messaging.Outbox)
	server := newServer(a.operation.metrics.Handler())
	context.AfterFunc(ctx, func() { _ = server.Close() })
	running.Go(func() {
		if err := server.Serve(listener); ctx.Err() == nil {
			slog.Error("metrics are no longer served", "error", err)
		}
	})
	return nil
}

func newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    12 << 10, // net/http adds 4 KiB
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
}

func (g *gate) serve(ctx context.Context, listener net.Listener, handler http.Handler, drainDelay time.Duration) error {
	server := newServer(g.track(handler))
	server.ConnContext = withConn
	defer server.Close()
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(gatedListener{listener, g}) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	g.draining.Store(true)
	time.Sleep(drainDelay)
	_ = listener.Close()
	err := <-stopped // from here on, the gate knows every connection
	g.drain()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

// drain waits for clients to leave, which each reply now asks of them. http.Server.Shutdown
// would close a busy client's connection between two requests, and drop the one on its way.
func (g *gate) drain() {
	for deadline := time.Now().Add(drainTimeout); g.open() > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			slog.Warn("stopping with requests unfinished", "connections", g.open())
			return
		}
		for _, c := range g.slowest() {
			if c.requests.Load() == 0 && c.waited() > patience {
				_ = c.Close()
			}
		}
	}
}
