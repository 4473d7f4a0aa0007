package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/shop/shop/internal/job"
)

const (
	// drainTimeout outlasts any request but an upload or an export.
	drainTimeout = 15 * time.Second
	writeTimeout = 30 * time.Second
	maxStreams   = 100 // on one HTTP/2 connection
)

// Serve answers on listener until ctx ends, then finishes the requests that it has begun.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	return a.serve(ctx, a.Router, a.operation.limiter.limit(listener))
}

// ServeRequests is Serve without the background work.
func (a *App) ServeRequests(ctx context.Context, listener net.Listener) error {
	return a.operation.limiter.serve(ctx, a.Router, 0, a.operation.limiter.limit(listener))
}

func (a *App) serve(ctx context.Context, handler http.Handler, listeners ...net.Listener) error {
	// Background work goes on while requests drain: their messages should still be sent.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stopBackground()
	if err := a.serveMetrics(background, &running); err != nil {
		return err
	}
	running.Go(func() { job.Run(background, a.Locker.Named, a.jobs...) })
	for _, loop := range a.loops {
		running.Go(func() { loop(background) })
	}
	return a.operation.limiter.serve(ctx, handler, a.Config.Operation.DrainDelay, listeners...)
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
	a.operation.metrics.WatchOutbox(a.Messaging.Outbox, a.Feed)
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
		Handler:      handler,
		ReadTimeout:  15 * time.Second,
		WriteTimeout: writeTimeout,
		IdleTimeout:  2 * time.Minute,
		// net/http adds 4 KiB.
		MaxHeaderBytes: 12 << 10,
		// Each connection keeps a buffer as large as its largest frame.
		HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxStreams, MaxReadFrameSize: 16 << 10, WriteByteTimeout: writeTimeout},
		// Its lines are about clients' mistakes, such as failed handshakes, and anybody can cause them.
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
}

// serve answers on listeners, which come from l.limit, until ctx ends and the clients have left.
func (l *limiter) serve(ctx context.Context, handler http.Handler, drainDelay time.Duration, listeners ...net.Listener) (err error) {
	server := newServer(l.track(handler))
	server.ConnContext = withConn
	var accepting sync.WaitGroup
	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		accepting.Go(func() { failed <- server.Serve(listener) })
	}
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	l.draining.Store(true)
	time.Sleep(drainDelay)
	for _, listener := range listeners {
		_ = listener.Close()
	}
	accepting.Wait() // from here on, the limiter knows every connection
	l.drain()
	return err
}

// drain waits for clients to leave, which each reply now asks of them. http.Server.Shutdown
// would close a busy client's connection between two requests, and drop the one on its way.
func (l *limiter) drain() {
	for deadline := time.Now().Add(drainTimeout); l.open() > 0; time.Sleep(5 * time.Millisecond) {
		late := time.Now().After(deadline)
		if late {
			slog.Warn("stopping with requests unfinished", "connections", l.open())
		}
		for _, c := range l.all() {
			if late || c.idle() > slowAfter {
				_ = c.Close()
			}
		}
	}
}
