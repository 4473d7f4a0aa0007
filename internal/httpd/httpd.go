// Package httpd runs a net/http handler, such as Gin, on fasthttp's server.
//
// With orders batched, net/http's server would be the largest cost of an order: for
// each request it starts a goroutine, reads once more and copies the headers.
// fasthttp's own adaptor also starts a goroutine, and takes every body into memory.
//
// A handler meets these differences:
//   - Its request's context does not end when the client hangs up.
//   - It must not keep the request or its header map after it returns.
//   - It is called when the start of the body has arrived, which Expect does not change.
//   - It removes the files of a multipart form itself.
package httpd

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	maxHead      = 16 << 10
	readTimeout  = 15 * time.Second
	writeTimeout = 30 * time.Second
	idleTimeout  = 2 * time.Minute
	maxLinger    = time.Second
)

// A Server serves HTTP/1 connections.
type Server struct {
	handler http.Handler
	maxBody func(target string) int64
	fast    fasthttp.Server
}

// New makes a server. A body that is announced as longer than maxBody is not
// waited for: the handler gets its length, and an error if it reads.
func New(handler http.Handler, maxBody func(target string) int64) *Server {
	s := &Server{handler: handler, maxBody: maxBody}
	s.fast = fasthttp.Server{
		Handler: s.serve, HeaderReceived: s.disownLongBody,
		ConnState:   func(c net.Conn, _ fasthttp.ConnState) { c.(*conn).answered = false }, // between requests
		ReadTimeout: readTimeout, IdleTimeout: idleTimeout, ReadBufferSize: maxHead,
		// With streaming on, the limit is only how much is read before the handler is called.
		StreamRequestBody: true, MaxRequestBodySize: SmallBody, DisablePreParseMultipartForm: true,
		// Wanted because it sends each reply at once, which streaming relies on.
		ReduceMemoryUsage:     true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, LazyRequestTime: true, SecureErrorLogMessage: true,
		Logger: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	return s
}

// ServeConn answers requests on c until either side ends it, and closes it. They all have the context ctx.
func (s *Server) ServeConn(ctx context.Context, c net.Conn) {
	blank := (&http.Request{RemoteAddr: c.RemoteAddr().String(), Header: http.Header{}, ProtoMajor: 1}).WithContext(ctx)
	// An error is the client's, and has been answered where it could be.
	_ = s.fast.ServeConn(&conn{Conn: c, blank: blank, reply: reply{header: http.Header{}}})
}

// A conn carries one request at a time, so it lends each the same memory.
type conn struct {
	net.Conn
	blank   *http.Request
	request http.Request
	body    body
	reply   reply
	// answered is set when a reply has been streamed. fasthttp then writes an empty one, which is dropped.
	answered bool
}

func (s *Server) serve(ctx *fasthttp.RequestCtx) {
	c := ctx.Conn().(*conn)
	defer c.forget()
	if err := c.readRequest(ctx); err != nil {
		ctx.Error("the request is malformed, or did not arrive whole\n", http.StatusBadRequest)
		ctx.SetConnectionClose()
		return
	}
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it in the same way
			slog.Error("panic", "error", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
		hangUp(ctx)
	}()
	c.reply.ctx = ctx
	s.handler.ServeHTTP(&c.reply, &c.request)
	c.answered = c.reply.finish()
}

func (c *conn) forget() {
	clear(c.blank.Header)
	clear(c.reply.header)
	c.request, c.body, c.reply = http.Request{}, body{}, reply{header: c.reply.header}
}

// Write keeps its own deadline. fasthttp's would be the last reply's, and long past, when it writes "100 Continue".
func (c *conn) Write(p []byte) (int, error) {
	if c.answered {
		return len(p), nil
	}
	if !c.reply.ownDeadline {
		_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // if it is closed, the write says so
	}
	return c.Conn.Write(p)
}

// hangUp has fasthttp close the connection, and send nothing more.
func hangUp(ctx *fasthttp.RequestCtx) {
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(net.Conn) {})
}

// Close first lets a client finish sending. Otherwise the kernel would reset
// the connection, and the client would never see why it was refused.
func (c *conn) Close() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = c.SetReadDeadline(time.Now().Add(maxLinger))
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Conn.Close()
}
