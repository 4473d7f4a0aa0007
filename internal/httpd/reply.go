package httpd

import (
	"io"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/valyala/fasthttp"
)

// maxHeld bounds the memory that a reply takes after its handler has returned.
const maxHeld = 64 << 10

// A reply is left to fasthttp, to send when the handler returns. One that is
// flushed, or longer than maxHeld, is streamed instead.
type reply struct {
	ctx         *fasthttp.RequestCtx
	header      http.Header
	headerDone  bool
	ownDeadline bool // the handler has set one for writes

	stream  io.Writer
	chunked bool
	err     error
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
	if len(r.ctx.Response.Body())+len(p) > maxHeld {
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
	request := &r.ctx.Request.Header
	if request.ConnectionClose() || !request.IsHTTP11() {
		response.SetConnectionClose()
	}
	switch {
	case request.IsHead():
		r.stream = io.Discard
	case request.IsHTTP11():
		response.Header.SetContentLength(chunked)
		r.stream, r.chunked = httputil.NewChunkedWriter(c), true
	default:
		r.stream = c
	}
	if _, r.err = c.Write(response.Header.Header()); r.err == nil {
		_, r.err = r.stream.Write(response.Body())
	}
	response.ResetBody()
}

// finish reports whether the reply has been streamed.
func (r *reply) finish() bool {
	r.WriteHeader(http.StatusOK)
	if r.chunked && r.err == nil {
		_, r.err = io.WriteString(r.ctx.Conn(), "0\r\n\r\n") // the last chunk
	}
	if r.err != nil {
		hangUp(r.ctx)
	}
	return r.stream != nil
}

// SetReadDeadline and SetWriteDeadline are for http.ResponseController.

func (r *reply) SetReadDeadline(t time.Time) error { return r.ctx.SetReadDeadline(t) }

func (r *reply) SetWriteDeadline(t time.Time) error {
	r.ownDeadline = true
	return r.ctx.Conn().SetWriteDeadline(t)
}
