package app

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/admin"
	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/httpd"
	"github.com/shop/shop/internal/page"
)

const (
	// A body that is not small sets aside its length, within these bounds. The least keeps slow
	// ones from taking most places; past the most, a body is refused unread or goes to a file.
	leastBodyShare = 16 << 10
	mostBodyShare  = 4 << 20
)

var (
	errFull  = fault.Retry(fault.Busy, "this node is full", nil)
	errPanic = fault.New(fault.Internal, "the shop failed; its log has the cause")

	closeAfterReply = []string{"close"}

	processID    = strings.ToLower(rand.Text()[:8]) + "-"
	requestCount atomic.Uint64
)

func requestID(number uint64) string {
	var id [32]byte
	return string(strconv.AppendUint(append(id[:0], processID...), number, 10))
}

// track gives each request an id, and starts the count of its client's delays.
func (g *gate) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, number := connOf(r.Context()), requestCount.Add(1)
		c.request.Store(number)
		c.stalled = 0
		w.Header()["X-Request-Id"] = []string{requestID(number)}
		if g.draining.Load() || c.connections.Load() == 0 {
			w.Header()["Connection"] = closeAfterReply
		}
		next.ServeHTTP(w, r)
		c.stalled = 0
	})
}

// admit runs the rest of the request if the gate has room for it.
func (g *gate) admit(ctx *gin.Context) {
	r := ctx.Request
	c := connOf(r.Context())
	if c == nil {
		return // the router was called directly, with no client to wait for
	}
	defer g.requests.release(c)
	defer g.bodyBytes.release(c)
	share := bodyShare(r.ContentLength)
	if c.connections.Load() == 0 || share > 0 && !g.take(&g.bodyBytes, c, share) || !g.take(&g.requests, c, 1) {
		g.shed.Add(1)
		refuse(ctx, errFull)
		return
	}
	ctx.Next()
}

// bodyShare is how many bytes to set aside for a body. A small one has arrived, so sending it slowly held no place.
func bodyShare(length int64) int64 {
	switch {
	case length < 0: // in chunks
		return api.MaxBody
	case length <= httpd.SmallBody:
		return 0
	default:
		return min(max(length, leastBodyShare), mostBodyShare)
	}
}

// longestBody is the most that any handler under target would read.
func longestBody(target string) int64 {
	if isAPI(target) {
		return api.MaxBody
	}
	return admin.MaxBody
}

// refuse answers for a request that its own handler cannot.
func refuse(c *gin.Context, err error) {
	if isAPI(c.Request.URL.Path) {
		api.Refuse(c, err)
		return
	}
	problem := page.Explain(c, err)
	page.SetHeaders(c)
	c.String(problem.Status, "%s\n", problem.Message)
	c.Abort()
}
