package app

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var (
	closeAfterReply = []string{"close"} // under HTTP/2, net/http sends GOAWAY for it

	processID    = strings.ToLower(rand.Text()[:8]) + "-"
	requestCount atomic.Uint64
)

// A request is what the limiter knows of one request. It stands in for the
// request's body and its ResponseWriter, to time how long they wait for the client.
type request struct {
	http.ResponseWriter
	body io.Reader
	id   [1]string // an array, so that the header's value needs no allocation

	slot, publicSlot, bodyBytes share
	// Each HTTP/2 stream costs about as much as a connection, so all but one take a connection's slot of their own.
	streamSlot   share
	usesConnSlot bool
	overLimit    bool // of connections

	waitingSince atomic.Int64 // an uptime during a read or a write, and otherwise zero
	stalled      int64        // the length of the reads and writes so far

	unreadHTTP1 bool // an HTTP/1 body has not been read to its end
	ownDeadline bool // the handler has set the write deadline
}

type requestKey struct{}

// requestOf gives the request of a context, or nil.
func requestOf(ctx context.Context) *request {
	r, _ := ctx.Value(requestKey{}).(*request)
	return r
}

// track gives each request an id, and makes it known to the limiter.
func (l *limiter) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		c := in.Context().Value(connKey{}).(*conn)
		var id [32]byte
		r := &request{
			ResponseWriter: w, body: in.Body, unreadHTTP1: in.ProtoMajor == 1 && in.ContentLength != 0,
			id:   [1]string{string(strconv.AppendUint(append(id[:0], processID...), requestCount.Add(1), 10))},
			slot: share{budget: &l.requests}, publicSlot: share{budget: &l.public},
			bodyBytes: share{budget: &l.bodyBytes}, streamSlot: share{budget: &l.connections},
		}
		defer c.end(r)
		first := c.begin(r)
		r.overLimit = !c.slot.uses(&l.connections) || !first && !l.take(&r.streamSlot, 1)
		if r.overLimit { // no limit counts it, so it must not stay
			_ = r.SetWriteDeadline(time.Now().Add(slowAfter))
		}
		w.Header()["X-Request-Id"] = r.id[:]
		if r.overLimit || l.draining.Load() {
			w.Header()["Connection"] = closeAfterReply
		}
		in = in.WithContext(context.WithValue(in.Context(), requestKey{}, r))
		in.Body = r
		next.ServeHTTP(r, in)
		if in.ProtoMajor == 2 {
			r.Flush() // a client can stall the end of each stream's reply, so that wait must count too
		}
	})
}

func (r *request) release() {
	r.slot.release()
	r.publicSlot.release()
	r.bodyBytes.release()
	r.streamSlot.release()
}

// startWait and endWait surround a read or a write that is only as quick as the client.
// The waits of one request add up, so that a trickle of bytes buys no time.
func (r *request) startWait() { r.waitingSince.Store(uptime() - r.stalled) }
func (r *request) endWait()   { r.stalled = uptime() - r.waitingSince.Swap(0) }

func (r *request) waited() time.Duration {
	if since := r.waitingSince.Load(); since != 0 {
		return time.Duration(uptime() - since)
	}
	return 0
}

func (r *request) Read(p []byte) (int, error) {
	r.startWait()
	defer r.endWait()
	n, err := r.body.Read(p)
	if err == io.EOF {
		r.unreadHTTP1 = false
	}
	return n, err
}

// Close does nothing, since net/http closes its own body.
func (*request) Close() error { return nil }

func (r *request) WriteHeader(status int) {
	// To keep the connection, net/http would wait for the rest of the body before it answered.
	if r.unreadHTTP1 {
		r.Header()["Connection"] = closeAfterReply
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *request) Write(p []byte) (int, error) {
	// The timeout is for each part of a long reply, so that a picture reaches a slow phone.
	if len(p) > smallBody && !r.ownDeadline {
		_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	}
	r.startWait()
	defer r.endWait()
	return r.ResponseWriter.Write(p)
}

func (r *request) Flush() {
	r.startWait()
	defer r.endWait()
	_ = http.NewResponseController(r.ResponseWriter).Flush() // the next write reports a client that has gone
}

func (r *request) SetWriteDeadline(deadline time.Time) error {
	r.ownDeadline = true
	return http.NewResponseController(r.ResponseWriter).SetWriteDeadline(deadline)
}

// Unwrap is for http.ResponseController.
func (r *request) Unwrap() http.ResponseWriter { return r.ResponseWriter }
