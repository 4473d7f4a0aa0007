package app

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
)

const (
	readyTimeout = time.Second
	readyLife    = 200 * time.Millisecond // of an answer
)

var (
	errDraining = notReady("this node is stopping")
	errNoWrites = notReady("the database takes no writes from this node")
)

func notReady(why string) error {
	return &fault.Error{Code: fault.Unavailable, Detail: why, RetryAfter: time.Second}
}

// readiness asks the database on behalf of everyone who wants to know.
type readiness struct {
	db *store.DB

	mu       sync.Mutex
	answered time.Time
	cause    error // nil while ready
}

// check gives the cause, which is for the log and the merchant: it may name hosts.
func (r *readiness) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.answered) > readyLife {
		err := r.ask()
		if err != nil && r.cause == nil {
			slog.Warn("not ready", "error", err)
		} else if err == nil && r.cause != nil {
			slog.Info("ready again")
		}
		r.answered, r.cause = time.Now(), err
	}
	return r.cause
}

func (r *readiness) ask() error {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	if err := r.db.CheckWritable(ctx); err != nil {
		return err
	}
	return schema.CheckNotNewer(ctx, r.db)
}

func (a *App) ready() error {
	if a.operation.limiter.draining.Load() {
		return errDraining
	}
	if a.operation.readiness.check() != nil {
		return errNoWrites
	}
	return nil
}

func (a *App) answerReady(c *gin.Context) {
	if err := a.ready(); err != nil {
		api.Refuse(c, err)
		return
	}
	c.String(http.StatusOK, "ok\n")
}
