package app

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/page"
)

func init() { gin.SetMode(gin.ReleaseMode) }

func (a *App) mountAPI(context.Context) error {
	router := gin.New()
	// A SKU may hold a slash, so routes match the path as it was sent.
	router.UseEscapedPath, router.UnescapePathValues = true, false
	router.HandleMethodNotAllowed = true
	router.RemoteIPHeaders = []string{"X-Forwarded-For"}
	if err := router.SetTrustedProxies(a.Config.TrustedProxy); err != nil {
		return fmt.Errorf("--trusted-proxy: %w", err)
	}
	a.Router, a.noPage = router, api.NoRoute
	a.mountOperation(router)
	router.Use(unescapeParams)
	router.NoRoute(a.noRoute)
	router.NoMethod(a.noRoute)

	(&api.Server{
		Demo: a.Config.Demo, Tokens: a.Tokens, Catalog: a.Catalog, Inventory: a.Inventory, Orders: a.Orders, SMS: a.smsAPI(),
		Settings: a.Settings, Feed: a.Feed, Outbox: a.Messaging.Outbox,
		Eraser: erasure.Eraser{DB: a.DB, Orders: a.Orders},
	}).Mount(router)
	page.MountAssets(router)
	return nil
}

func isAPI(path string) bool { return strings.HasPrefix(path, "/api/") }

func (a *App) noRoute(c *gin.Context) {
	if isAPI(c.Request.URL.Path) {
		api.NoRoute(c)
	} else {
		a.noPage(c)
	}
}

// unescapeParams decodes path parameters as paths. Gin's own decoding would turn + into a space.
func unescapeParams(c *gin.Context) {
	for i, param := range c.Params {
		c.Params[i].Value, _ = url.PathUnescape(param.Value) // EscapedPath is always well-formed
	}
}
