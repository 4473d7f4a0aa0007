package app

import (
	"context"
	"errors"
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
	down     bool
}

func (r *readiness) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.answered) > readyLife {
		err := r.ask()
		if err != nil && !r.down {
			slog.Warn("not ready", "error", err)
		} else if err == nil && r.down {
			slog.Info("ready again")
		}
		r.answered, r.down = time.Now(), err != nil
	}
	if r.down {
		return errNoWrites
	}
	return nil
}

func (r *readiness) ask() error {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	server, err := r.db.Server(ctx)
	if err != nil {
		return err
	}
	if server.ReadOnly {
		return errors.New("the database is read-only")
	}
	return schema.CheckNotNewer(ctx, r.db)
}

func (a *App) ready() error {
	if a.operation.limiter.draining.Load() {
		return errDraining
	}
	return a.operation.readiness.check()
}

func (a *App) answerReady(c *gin.Context) {
	if err := a.ready(); err != nil {
		api.Refuse(c, err)
		return
	}
	c.String(http.StatusOK, "ok\n")
}
