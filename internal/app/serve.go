package app

import (
	"context"
	"errors"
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
	running.Go(func() { job.Run(background, a.Locker, a.jobs...) })
	for _, loop := range a.loops {
		running.Go(func() { loop(background) })
	}

	server := &http.Server{
		Handler:           a.Router,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(background, drainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		return errors.Join(err, server.Close())
	}
	return nil
}
