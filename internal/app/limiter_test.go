package app

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/testdb"
)

var longReply = make([]byte, 32<<20) // more than the kernel holds

// A limiterRig is a limiter in front of handlers that need no database.
type limiterRig struct {
	*limiter
	t         *testing.T
	address   string
	proceed   func() // lets /api/wait answer
	stop      func()
	served    chan error
	secureURL string
	http2     *http.Client
}

func newLimiterRig(t *testing.T, connections, requests uint16) *limiterRig {
	t.Helper()
	l, err := newLimiter(OperationFlags{MaxConnections: connections, MaxRequests: requests})
	if err != nil {
		t.Fatal(err)
	}
	proceed := make(chan struct{})
	router := gin.New()
	router.Use(recoverPanic, l.admit)
	router.Any("/api/wait", func(*gin.Context) { <-proceed })
	router.GET("/long", func(c *gin.Context) { _, _ = c.Writer.Write(longReply) })
	router.POST("/upload", func(*gin.Context) { <-proceed })
	router.Any("/api/abandoned", func(c *gin.Context) { <-c.Request.Context().Done() })
	router.GET("/api/id", func(c *gin.Context) {
		<-proceed
		c.String(http.StatusOK, "%s", requestOf(c.Request.Context()).id[0])
	})
	router.GET("/half", func(c *gin.Context) {
		c.String(http.StatusOK, "half")
		c.Writer.Flush()
		panic(http.ErrAbortHandler)
	})
	router.GET("/api/panic", func(*gin.Context) { panic("oops") })
	router.GET("/endless", func(c *gin.Context) {
		for err := error(nil); err == nil; {
			_, err = c.Writer.Write(make([]byte, 1<<16))
		}
	})
	router.POST("/page", func(c *gin.Context) { c.String(http.StatusOK, "%s", make([]byte, 1<<16)) })
	router.POST("/api/echo", func(c *gin.Context) {
		if c.Request.ContentLength > api.MaxBody {
			c.Status(http.StatusRequestEntityTooLarge)
		} else if text, err := io.ReadAll(c.Request.Body); err == nil {
			c.String(http.StatusOK, "%s", text)
		}
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	secure, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	certified := httptest.NewUnstartedServer(nil) // lends its certificate, and a client that trusts it
	certified.EnableHTTP2 = true
	certified.StartTLS()
	t.Cleanup(certified.Close)
	ctx, stop := context.WithCancel(context.Background())
	r := &limiterRig{l, t, listener.Addr().String(), sync.OnceFunc(func() { close(proceed) }), stop, make(chan error), "https://" + secure.Addr().String(), certified.Client()}
	go func() {
		r.served <- l.serve(ctx, router, 0, l.limit(listener), tls.NewListener(l.limit(secure), certified.TLS))
		close(r.served)
	}()
	t.Cleanup(func() {
		r.proceed()
		r.http2.CloseIdleConnections()
		stop()
		if err := <-r.served; err != nil {
			t.Error(err)
		}
		testdb.Eventually(t, "every share is given back", func() bool {
			return l.connections.used.Load() == 0 && l.requests.used.Load() == 0 && l.bodyBytes.used.Load() == 0
		})
	})
	return r
}

type rawClient struct {
	*net.TCPConn
	t *testing.T
}

// send opens a connection and writes text, which need not be a whole request.
func (r *limiterRig) send(text string) rawClient {
	r.t.Helper()
	c, err := net.Dial("tcp", r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = c.Close() })
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(c, text) // a refusal may cut it short
	return rawClient{c.(*net.TCPConn), r.t}
}

type rawReply struct {
	status int
	header http.Header
	text   string
	closes bool
}

func (c rawClient) reply() rawReply {
	c.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return rawReply{response.StatusCode, response.Header, string(text), response.Close}
}

func rawGet(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: shop\r\n\r\n" }

func rawPost(path string, length int, text string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: shop\r\nContent-Length: %d\r\n\r\n%s", path, length, text)
}

func (r *limiterRig) await(b *budget, used int64) {
	r.t.Helper()
	testdb.Eventually(r.t, fmt.Sprint(used, " is in use"), func() bool { return b.used.Load() == used })
}

func TestLimiterRefusesTheExcess(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", smallBody+1)
	for name, c := range map[string]struct {
		connections, requests uint16
		waiters               int64
		waiter                string
	}{
		"requests":    {100, 2, 2, rawGet("/api/wait")},
		"connections": {2, 100, 2, rawGet("/api/wait")},
		"body bytes":  {100, 100, maxBodyBytes / mostBodyShare, rawPost("/upload", mostBodyShare, large)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newLimiterRig(t, c.connections, c.requests)
			var waiters []rawClient
			for range c.waiters {
				waiters = append(waiters, r.send(c.waiter))
			}
			r.await(&r.requests, c.waiters)
			time.Sleep(slowAfter) // waiting for the node, however long, is not the client's fault
			for path, kind := range map[string]string{"/api/echo": "application/problem+json", "/cart": "text/plain"} {
				got := r.send(rawPost(path, len(large), large)).reply()
				if got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") != "1" ||
					!strings.HasPrefix(got.header.Get("Content-Type"), kind) || got.header.Get("X-Request-Id") == "" {
					t.Errorf("%s got %+v", path, got)
				}
			}
			r.proceed()
			for _, waiter := range waiters {
				if got := waiter.reply(); got.status != http.StatusOK {
					t.Errorf("a request that was let in got %+v", got)
				}
			}
		})
	}
}

func TestLimiterEvictsSlowClients(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", api.MaxBody)
	connections := func(r *limiterRig) *budget { return &r.connections }
	for name, c := range map[string]struct {
		text    string
		clients int
		fills   func(*limiterRig) *budget
	}{
		"silent":            {"", 32, connections},
		"idle":              {rawGet("/"), 32, connections},
		"slow head":         {"GET / HTTP/1.1\r\nHo", 32, connections},
		"slow small body":   {rawPost("/api/echo", 100, "x"), 32, connections},
		"slow large body":   {rawPost("/api/echo", api.MaxBody, large[:smallBody]), 16, func(r *limiterRig) *budget { return &r.bodyBytes }},
		"unwanted body":     {rawPost("/page", 100_000, large[:smallBody]), 32, connections},
		"long reply unread": {rawGet("/long"), 20, func(r *limiterRig) *budget { return &r.requests }},
		"reply never read":  {rawGet("/endless"), 20, func(r *limiterRig) *budget { return &r.requests }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newLimiterRig(t, 32, 20)
			for range c.clients {
				r.send(c.text)
			}
			r.await(c.fills(r), c.fills(r).limit)
			testdb.Eventually(t, "the clients have been slow", func() bool { return len(r.slowest(c.fills(r))) > 0 })
			if got := r.send(rawPost("/api/echo", len(large), large)).reply(); got.text != large {
				t.Errorf("an honest client got %d", got.status)
			}
			if evicted := r.evicted.Load(); evicted == 0 || evicted > 2 {
				t.Errorf("%d clients were evicted to make room for one", evicted)
			}
		})
	}
}

func TestLimiterAnswersWhatNoHandlerCan(t *testing.T) {
	t.Parallel()
	r := newLimiterRig(t, 100, 100)
	for path, length := range map[string]int{"/api/echo": api.MaxBody + 1, "/page": 1 << 40} {
		if got := r.send(rawPost(path, length, "")).reply(); !got.closes {
			t.Errorf("%d bytes for %s, announced and not sent, got %d", length, path, got.status)
		}
	}
	if got := r.send(rawGet("/api/panic")).reply(); got.status != http.StatusInternalServerError || !strings.Contains(got.text, `"internal"`) {
		t.Errorf("a panic got %+v", got)
	}
}

func TestLimiterDrains(t *testing.T) {
	t.Parallel()
	r := newLimiterRig(t, 100, 100)
	idle, working, reading := r.send(""), r.send(rawGet("/api/wait")), r.send(rawGet("/long"))
	r.await(&r.requests, 2)
	r.stop()
	if _, err := idle.Read(make([]byte, 1)); err == nil {
		t.Error("an idle connection was not closed")
	}
	if got := reading.reply(); len(got.text) != len(longReply) {
		t.Errorf("a slow reader got %d bytes", len(got.text))
	}
	r.proceed()
	if got := working.reply(); got.status != http.StatusOK {
		t.Errorf("a request in progress got %+v", got)
	}
	_, _ = io.WriteString(working, rawGet("/api/wait"))
	if got := working.reply(); got.status != http.StatusOK || !got.closes {
		t.Errorf("the next request on its connection got %+v, want an answer and a close", got)
	}
}

func TestABodyCutShortGetsAProblem(t *testing.T) {
	t.Parallel()
	client := newLimiterRig(t, 100, 100).send(rawPost("/api/echo", 100, "x"))
	_ = client.CloseWrite()
	if got := client.reply(); got.header.Get("Content-Type") != "application/problem+json" || !strings.Contains(got.text, "did not arrive whole") {
		t.Errorf("got %+v", got)
	}
}

func TestHangingUpEndsTheContext(t *testing.T) {
	t.Parallel()
	r := newLimiterRig(t, 100, 100)
	for _, text := range []string{rawGet("/api/abandoned"), rawPost("/api/abandoned", 2, "{}")} {
		client := r.send(text)
		r.await(&r.requests, 1)
		_ = client.Close()
		r.await(&r.requests, 0)
	}
}
