package httpd

import (
	"io"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/valyala/fasthttp"
)

// maxHeld is how much of a reply may wait in memory for more to be written.
const maxHeld = 64 << 10

// A reply is left to fasthttp, to send when the handler returns. One that is
// flushed, or keeps growing, is streamed instead, and is its connection's last.
type reply struct {
	ctx        *fasthttp.RequestCtx
	header     http.Header
	headerDone bool
	deadline   bool // the handler has set its own

	stream io.Writer
	chunks io.WriteCloser // the stream, if nothing else would show where it ends
	err    error
}

func (r *reply) Header() http.Header { return r.header }

func (r *reply) WriteHeader(status int) {
	if r.headerDone {
		return
	}
	r.headerDone = true
	r.ctx.SetStatusCode(status)
	for name, values := range r.header {
		for _, value := range values {
			r.ctx.Response.Header.Add(name, value)
		}
	}
}

func (r *reply) Write(p []byte) (n int, err error) {
	r.WriteHeader(http.StatusOK)
	if len(r.ctx.Response.Body()) >= maxHeld {
		r.Flush()
	}
	if r.stream == nil {
		return r.ctx.Write(p)
	}
	if r.err == nil {
		n, r.err = r.stream.Write(p)
	}
	return n, r.err
}

func (r *reply) Flush() {
	if r.stream != nil {
		return
	}
	r.WriteHeader(http.StatusOK)
	c, response := r.ctx.Conn(), &r.ctx.Response
	response.SetConnectionClose()
	switch {
	case r.ctx.IsHead():
		r.stream = io.Discard
	case r.header["Content-Length"] == nil && r.ctx.Request.Header.IsHTTP11():
		response.Header.SetContentLength(chunked)
		r.chunks = httputil.NewChunkedWriter(c)
		r.stream = r.chunks
	default:
		r.stream = c
	}
	if !r.deadline {
		_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // if it is closed, the write says so
	}
	if _, r.err = c.Write(response.Header.Header()); r.err == nil {
		_, r.err = r.stream.Write(response.Body())
	}
	response.ResetBody()
}

func (r *reply) finish() {
	r.WriteHeader(http.StatusOK)
	if r.stream == nil {
		return
	}
	if r.chunks != nil && r.err == nil && r.chunks.Close() == nil {
		_, _ = io.WriteString(r.ctx.Conn(), "\r\n") // there are no trailers
	}
	hangUp(r.ctx)
}

// SetReadDeadline and SetWriteDeadline are for http.ResponseController.

func (r *reply) SetReadDeadline(t time.Time) error { return r.ctx.SetReadDeadline(t) }

func (r *reply) SetWriteDeadline(t time.Time) error {
	r.deadline = true
	return r.ctx.SetWriteDeadline(t)
}
