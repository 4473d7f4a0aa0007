package app

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"shop/internal/api"
	"shop/internal/fault"
	"shop/internal/order"
)

// OperationFlags are for whoever runs the shop.
type OperationFlags struct{}

type operation struct{}

func (a *App) openOperation(ctx context.Context) error {
	server, err := a.DB.Server(ctx)
	if err != nil {
		return err
	}
	for _, risk := range server.Risks() {
		slog.Warn("a crash of the database server can lose accepted orders", "setting", risk)
	}
	return nil
}

func (a *App) observeBatch(order.BatchReport) {}

// mountOperation runs first, so its middleware wraps every route.
func (a *App) mountOperation() {
	a.Router.Use(gin.Recovery())
	a.Router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	a.Router.GET("/readyz", func(c *gin.Context) {
		ctx, cancel := context.WithTimeout(c.Request.Context(), 2*time.Second)
		defer cancel()
		if server, err := a.DB.Server(ctx); err != nil || server.ReadOnly {
			api.Refuse(c, fault.Retry(fault.Unavailable, "the database takes no writes", nil))
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
}

// Apply sets up the process: its log, which goes to w, and its memory.
func (OperationFlags) Apply(w io.Writer) {
	slog.SetDefault(slog.New(slog.NewTextHandler(w, nil)))
}
