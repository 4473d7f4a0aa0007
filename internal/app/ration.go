package app

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/visitor"
)

// A kind is a sort of request that anyone can send, and that must not crowd out the others.
type kind int

const (
	pageKind kind = iota
	searchKind
	downloadKind
	checkoutKind
	adminKind
	unknownTokenKind
	kinds
)

const (
	// Half of a node's requests are open to all kinds. Past that, each kind has a reserve of a
	// sixteenth, which leaves an eighth to the API's tokens alone.
	reservesInNode    = 16
	visitorsInReserve = 8

	readDeadline = 5 * time.Second
)

func kindOf(c *gin.Context) kind {
	switch route := c.FullPath(); {
	case route == "/" && c.Query("q") != "":
		return searchKind
	case strings.HasPrefix(route, "/checkout"):
		return checkoutKind
	case strings.Contains(route, "*"), strings.HasPrefix(route, "/pictures/"): // folders of files
		return downloadKind
	case strings.HasPrefix(route, "/admin"):
		return adminKind
	case strings.HasPrefix(route, api.Prefix):
		return unknownTokenKind
	}
	return pageKind
}

// ration keeps requests that have no known token within their part of the node. A new route is rationed as a page.
func (l *limiter) ration(known func(secret string) bool) gin.HandlerFunc {
	return func(c *gin.Context) {
		r := requestOf(c.Request.Context())
		if r == nil || strings.HasPrefix(c.FullPath(), api.Prefix) && known(api.Secret(c.Request)) {
			return
		}
		l.closeIfCrowded(c)
		k := kindOf(c)
		if !l.take(&r.publicSlot, 1) {
			reserve, from := &l.reserves[k], visitor.Of(c.ClientIP())
			if !reserve.take(from, max(1, l.requests.limit/reservesInNode)) {
				l.shed.Add(1)
				c.Header("Connection", "close") // or a flood would keep all the node's connections
				refuse(c, errFull)
				return
			}
			defer reserve.release(from)
		}
		// Writes, exports and downloads bound each of their own steps.
		if (k == pageKind || k == searchKind) && c.Request.Method != http.MethodPost {
			ctx, cancel := context.WithTimeout(c.Request.Context(), readDeadline)
			defer cancel()
			c.Request = c.Request.WithContext(ctx)
		}
		c.Next()
	}
}

// closeIfCrowded leaves the last eighth of the connections to newcomers and to tokens.
// Eviction would not: a client that calls without end is never idle.
func (l *limiter) closeIfCrowded(c *gin.Context) {
	if l.connections.used.Load() > l.connections.limit-l.connections.limit/8 {
		c.Header("Connection", "close")
	}
}

// A reserve is the requests that are kept for one kind, of which no visitor gets more than a part.
type reserve struct {
	mu        sync.Mutex
	used      int64
	byVisitor map[netip.Prefix]int64
}

func (r *reserve) take(from netip.Prefix, size int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.used >= size || r.byVisitor[from] >= max(1, size/visitorsInReserve) {
		return false
	}
	if r.byVisitor == nil {
		r.byVisitor = map[netip.Prefix]int64{}
	}
	r.used++
	r.byVisitor[from]++
	return true
}

func (r *reserve) release(from netip.Prefix) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.used--
	if r.byVisitor[from]--; r.byVisitor[from] == 0 {
		delete(r.byVisitor, from)
	}
}
