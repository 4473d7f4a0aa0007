package httpd

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"strconv"

	"github.com/valyala/fasthttp"
)

// A body of up to SmallBody bytes has arrived whole before the handler is
// called, and has a ContentLength even if it came in chunks.
const SmallBody = 4 << 10

// disownLongBody tells fasthttp that there is no body to wait for. readRequest still finds the length that was sent.
func (s *Server) disownLongBody(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if length := int64(h.ContentLength()); length > SmallBody && length > s.maxBody(string(h.RequestURI())) {
		h.SetContentLength(0)
		h.Del("Expect")
		h.SetConnectionClose()
	}
	return fasthttp.RequestConfig{}
}

// readRequest copies what it takes from ctx, whose bytes the next request overwrites.
func (c *conn) readRequest(ctx *fasthttp.RequestCtx) (err error) {
	h, r := &ctx.Request.Header, &c.request
	*r = *c.blank
	r.Method, r.RequestURI, r.Host, r.Proto = string(h.Method()), string(h.RequestURI()), string(ctx.Host()), "HTTP/1.0"
	if h.IsHTTP11() {
		r.Proto, r.ProtoMinor = "HTTP/1.1", 1
	}
	if r.URL, err = url.ParseRequestURI(r.RequestURI); err != nil {
		return err
	}
	for name, value := range h.AllInOrder() { // as they were sent
		key := string(name)
		r.Header[key] = append(r.Header[key], string(value))
	}

	r.Body, c.body.source = &c.body, ctx.RequestBodyStream()
	if h.ContentLength() == chunked {
		err = c.readAhead()
	} else if length := r.Header["Content-Length"]; length != nil {
		r.ContentLength, err = strconv.ParseInt(length[0], 10, 64)
	}
	c.body.left = r.ContentLength
	return err
}

// chunked is what both libraries give as the length of a body that names none.
const chunked = -1

func (c *conn) readAhead() error {
	start, err := io.ReadAll(io.LimitReader(c.body.source, SmallBody+1))
	c.body.source = io.MultiReader(bytes.NewReader(start), c.body.source)
	if c.request.ContentLength = int64(len(start)); len(start) > SmallBody {
		c.request.ContentLength = chunked
	}
	return err
}

// A body fails if it is cut short. fasthttp's would simply end, and half a file would pass for a whole one.
type body struct {
	source io.Reader
	left   int64 // or chunked
}

func (b *body) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	n, err := b.source.Read(p)
	if b.left == chunked {
		return n, err
	}
	if b.left -= int64(n); b.left > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (*body) Close() error { return nil }
