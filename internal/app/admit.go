package app

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"shop/internal/api"
	"shop/internal/fault"
	"shop/internal/page"
)

const (
	// A body below smallBody is read before its request takes a place, so sending it slowly holds none.
	smallBody = 4 << 10
	// A larger body sets aside its length, within these bounds. The least keeps slow ones
	// from taking most places; past the most, a body is refused unread or goes to a file.
	leastBodyShare = 16 << 10
	mostBodyShare  = 4 << 20
)

var (
	errFull     = fault.Retry(fault.Busy, "this node is full", nil)
	errHalfBody = fault.Invalid("body", "did not arrive whole; send it again")
	errPanic    = fault.New(fault.Internal, "the shop failed; its log has the cause")

	closeAfterReply = []string{"close"}
	bodyBuffers     = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, smallBody) }}

	processID    = strings.ToLower(rand.Text()[:8]) + "-"
	requestCount atomic.Uint64
)

func requestID(number uint64) string {
	var id [32]byte
	return string(strconv.AppendUint(append(id[:0], processID...), number, 10))
}

// track gives each request an id, and notes that its connection is no longer waiting for the client.
func (g *gate) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, number := connOf(r.Context()), requestCount.Add(1)
		c.request.Store(number)
		c.stalled = 0
		c.waitingSince.Store(0)
		w.Header()["X-Request-Id"] = []string{requestID(number)}
		if g.draining.Load() || c.connections.Load() == 0 {
			w.Header()["Connection"] = closeAfterReply
		}
		next.ServeHTTP(w, r)
		c.waitingSince.Store(clock())
	})
}

// admit runs the rest of the request if the gate has room for it.
func (g *gate) admit(ctx *gin.Context) {
	r := ctx.Request
	c := connOf(r.Context())
	if c == nil {
		return // the router was called directly, with no client to wait for
	}
	defer c.endRequest(r)
	share, err := c.openBody(r)
	if share > 0 {
		ctx.Writer = reply{ctx.Writer, c}
	}
	switch {
	case err != nil:
		refuse(ctx, errHalfBody)
	case c.connections.Load() == 0, share > 0 && !g.take(&g.bodyBytes, c, share), !g.take(&g.requests, c, 1):
		g.shed.Add(1)
		refuse(ctx, errFull)
	default:
		ctx.Next()
	}
}

// refuse answers for a request that its own handler cannot.
func refuse(c *gin.Context, err error) {
	if strings.HasPrefix(c.Request.URL.Path, "/api/") {
		api.Refuse(c, err)
		return
	}
	problem := page.Explain(c, err)
	page.SetHeaders(c)
	c.String(problem.Status, "%s\n", problem.Message)
	c.Abort()
}

// A body counts the time spent reading it against its client.
type body struct {
	io.ReadCloser // net/http's own
	conn          *conn
	buffer        *bufio.Reader
	whole         bool // all of it is in buffer
}

func (b *body) Read(p []byte) (int, error) {
	if b.whole {
		return b.buffer.Read(p)
	}
	return b.conn.await(b.buffer.Read, p)
}

// A reply to a large body counts its writes against the client: before
// net/http sends the first bytes, it waits for the body that the handler left unread.
type reply struct {
	gin.ResponseWriter
	conn *conn
}

func (r reply) Write(p []byte) (int, error)       { return r.conn.await(r.ResponseWriter.Write, p) }
func (r reply) WriteString(s string) (int, error) { return r.Write([]byte(s)) }
func (r reply) Unwrap() http.ResponseWriter       { return r.ResponseWriter }

// openBody reads a small body ahead, and says how many bytes to set aside for a large one.
func (c *conn) openBody(r *http.Request) (share int64, err error) {
	if r.ContentLength == 0 {
		return 0, nil
	}
	c.body = body{ReadCloser: r.Body, conn: c, buffer: bodyBuffers.Get().(*bufio.Reader)}
	c.body.buffer.Reset(r.Body)
	r.Body = &c.body
	if r.ContentLength >= smallBody {
		return min(max(r.ContentLength, leastBodyShare), mostBodyShare), nil
	}
	_, err = c.await(func([]byte) (int, error) {
		_, err := c.body.buffer.Peek(smallBody)
		return 0, err
	}, nil)
	if c.body.whole = errors.Is(err, io.EOF); c.body.whole {
		return 0, nil
	}
	return api.MaxBody, err // chunked, of unknown length
}

func (c *conn) endRequest(r *http.Request) {
	c.gate.requests.release(c)
	c.gate.bodyBytes.release(c)
	if c.body.buffer != nil {
		// Given its own body back, net/http answers without waiting for the rest of a refused one.
		r.Body = c.body.ReadCloser
		c.body.buffer.Reset(nil)
		bodyBuffers.Put(c.body.buffer)
		c.body = body{}
	}
}
