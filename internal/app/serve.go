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

	"github.com/shop/shop/internal/httpd"
	"github.com/shop/shop/internal/job"
)

const (
	// drainTimeout outlasts any request but an upload or an export.
	drainTimeout = 15 * time.Second
	acceptPause  = 50 * time.Millisecond
)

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
	server := newMetricsServer(a.operation.metrics.Handler())
	context.AfterFunc(ctx, func() { _ = server.Close() })
	running.Go(func() {
		if err := server.Serve(listener); ctx.Err() == nil {
			slog.Error("metrics are no longer served", "error", err)
		}
	})
	return nil
}

func newMetricsServer(handler http.Handler) *http.Server {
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
	defer g.closeAll()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		g.accept(listener, httpd.New(g.track(handler), longestBody))
	}()
	select {
	case <-stopped:
		return net.ErrClosed
	case <-ctx.Done():
	}
	g.draining.Store(true)
	time.Sleep(drainDelay)
	_ = listener.Close()
	<-stopped // from here on, the gate knows every connection
	g.drain()
	return nil
}

// accept serves connections until the listener is closed.
func (g *gate) accept(listener net.Listener, server *httpd.Server) {
	for {
		raw, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of files or memory, which may pass
			slog.Warn("connection not accepted", "error", err)
			time.Sleep(acceptPause)
		default:
			c := g.enrol(raw)
			go server.ServeConn(context.WithValue(context.Background(), connKey{}, c), c)
		}
	}
}

// drain waits for clients to leave, which each reply now asks of them. Closing a
// busy client's connection between two requests would drop the one on its way.
func (g *gate) drain() {
	for deadline := time.Now().Add(drainTimeout); g.open() > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			slog.Warn("stopping with requests unfinished", "connections", g.open())
			return
		}
		for _, c := range g.slowest() {
			if c.requests.Load() == 0 && !c.replying.Load() && c.waited() > patience {
				_ = c.Close()
			}
		}
	}
}
