// Package api serves openapi.yaml. Its handlers decode, call and render; they have no rules of their own.
package api

import (
	"context"
	_ "embed"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/swaggest/swgui/v5emb"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/stock"
)

// Prefix is the path under which every call needs a token.
const Prefix = "/api/v1"

const (
	specPath = "/api/openapi.yaml"
	docsPath = "/api/docs/"
	timeout  = 5 * time.Second
)

// Spec is the OpenAPI file.
//
//go:embed openapi.yaml
var Spec []byte

// A Server answers the API's calls.
type Server struct {
	Demo      bool
	Tokens    *auth.Tokens
	Catalog   *catalog.Catalog
	Inventory *stock.Inventory
	Orders    *order.Service
	Settings  *settings.Cache
	Eraser    erasure.Eraser
	SMS       SMS
	Feed      *event.Feed
	Outbox    *outbox.Outbox
}

// Mount adds the API, its OpenAPI file and the file's viewer to router.
func (s *Server) Mount(router gin.IRouter) {
	RegisterHandlersWithOptions(router.Group(Prefix, s.authenticate, checkQuery), s, GinServerOptions{
		ErrorHandler: func(c *gin.Context, err error, _ int) { Refuse(c, parameterRefusal(err)) },
	})
	router.GET(specPath, func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", Spec) })
	router.GET(docsPath+"*file", gin.WrapH(v5emb.New("shop API", specPath, docsPath)))
}

// NoRoute answers a path or method under /api that no call has.
func NoRoute(c *gin.Context) {
	code := fault.NotFound
	if c.Writer.Status() == http.StatusMethodNotAllowed {
		code = fault.MethodNotAllowed
	}
	Refuse(c, fault.New(code, "there is no such call; %s lists them, and a SKU in a path must be percent-encoded", docsPath))
}

const (
	tokenAdvice     = "`shop token create NAME --scope admin` makes one"
	demoTokenAdvice = "`shop token create NAME --demo --scope admin` makes one, if run in the demo's working directory and with its --data or --dsn, if any"
)

var errDemoToken = fault.New(fault.Unauthorized, "send a valid token as Authorization: Bearer TOKEN; %s", demoTokenAdvice)

func (s *Server) authenticate(c *gin.Context) { s.caller(c) }

// caller gives the request's token, or refuses the request and gives nil. Asking
// again costs one hash, which is less than keeping the answer in c.
func (s *Server) caller(c *gin.Context) *auth.Token {
	token, err := s.Tokens.Verify(c.Request.Context(), Secret(c.Request))
	if s.Demo && fault.CodeOf(err) == fault.Unauthorized {
		err = errDemoToken
	}
	if err != nil {
		Refuse(c, err)
	}
	return token
}

// Secret gives the bearer token that a request has, or "".
func Secret(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// admin is caller for the calls that take an admin token.
func (s *Server) admin(c *gin.Context) *auth.Token {
	token := s.caller(c)
	if token != nil && token.Scope != auth.Admin {
		advice := tokenAdvice
		if s.Demo {
			advice = demoTokenAdvice
		}
		Refuse(c, fault.New(fault.Forbidden, "this call needs an admin token; %s", advice))
		return nil
	}
	return token
}

func actor(token *auth.Token) string { return "token " + token.Name }

// bounded adds a timeout, for a call that queries by itself. Pipelines and loaders have their own.
func bounded(c *gin.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.Request.Context(), timeout)
}
