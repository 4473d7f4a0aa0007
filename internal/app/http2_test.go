package app

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

// stream starts a request on the rig's one HTTP/2 connection. A failure gives status 0.
func (r *limiterRig) stream(ctx context.Context, method, path string, body io.Reader) <-chan rawReply {
	done := make(chan rawReply, 1)
	go func() {
		defer close(done)
		request, _ := http.NewRequestWithContext(ctx, method, r.secureURL+path, body)
		response, err := r.http2.Do(request)
		if err != nil {
			return
		}
		defer response.Body.Close()
		if text, err := io.ReadAll(response.Body); err == nil && response.ProtoMajor == 2 {
			done <- rawReply{status: response.StatusCode, header: response.Header, text: string(text)}
		}
	}()
	return done
}

func TestHTTP2StreamsAreCountedApart(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string][2]uint16{"requests": {100, 3}, "connections": {3, 100}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newLimiterRig(t, limits[0], limits[1])
			ctx, abandon := context.WithCancel(t.Context())
			defer abandon()
			var waiters []<-chan rawReply
			for i := range int64(2) {
				waiters = append(waiters, r.stream(t.Context(), http.MethodGet, "/api/id", nil))
				r.await(&r.requests, i+1)
			}
			r.stream(ctx, http.MethodGet, "/api/abandoned", nil)
			r.await(&r.requests, 3)
			if got := <-r.stream(t.Context(), http.MethodGet, "/api/id", nil); got.status != http.StatusServiceUnavailable || r.open() != 1 {
				t.Errorf("one stream too many got %+v, with %d connections open", got, r.open())
			}
			abandon()
			r.await(&r.requests, 2)
			r.stop() // draining lets the others finish
			r.proceed()
			first, second := <-waiters[0], <-waiters[1]
			if first.text == second.text || first.text != first.header.Get("X-Request-Id") || second.status != http.StatusOK {
				t.Errorf("two streams got %+v and %+v", first, second)
			}
		})
	}
}

func TestHTTP2SlowClientsAreEvicted(t *testing.T) {
	t.Parallel()
	for name, stall := range map[string]func(*limiterRig) *budget{
		"reply never read": func(r *limiterRig) *budget {
			response, err := r.http2.Get(r.secureURL + "/endless")
			if err != nil {
				r.t.Fatal(err)
			}
			r.t.Cleanup(func() { _ = response.Body.Close() })
			return &r.requests
		},
		"bodies never sent": func(r *limiterRig) *budget {
			for i := range int64(2) {
				body, sender := io.Pipe()
				r.t.Cleanup(func() { _ = sender.Close() })
				r.stream(r.t.Context(), http.MethodPost, "/api/echo", body)
				testdb.Eventually(r.t, "the stream has begun", func() bool {
					return r.connections.used.Load() == i+1 && len(r.slowest(&r.connections)) > 0
				})
			}
			return &r.connections
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newLimiterRig(t, 2, 1)
			full := stall(r)
			testdb.Eventually(t, "the client has been slow", func() bool { return len(r.slowest(full)) > 0 })
			if got := r.send(rawPost("/api/echo", 2, "hi")).reply(); got.text != "hi" || r.evicted.Load() != 1 {
				t.Errorf("an honest client got %+v after %d evictions", got, r.evicted.Load())
			}
		})
	}
}

func TestHTTP2AbortFailsOnlyItsStream(t *testing.T) {
	t.Parallel()
	r := newLimiterRig(t, 100, 100)
	if got := <-r.stream(t.Context(), http.MethodGet, "/half", nil); got.status != 0 {
		t.Errorf("half a reply passed for a whole one: %+v", got)
	}
	if got := <-r.stream(t.Context(), http.MethodPost, "/api/echo", strings.NewReader("hi")); got.text != "hi" {
		t.Errorf("the next stream got %+v", got)
	}
}
