package app

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/gin-gonic/gin"
)

func TestOneVisitorWhoCallsWithoutEndLeavesRoomForOrders(t *testing.T) {
	const requests = 256
	paths := []string{"/", "/?q=a", "/pictures/a", "/static/a", "/api/docs/a", "/admin/sign-in", "/api/v1/orders", "/checkout", "/no/page"}
	l, err := newLimiter(OperationFlags{MaxConnections: requests, MaxRequests: requests})
	if err != nil {
		t.Fatal(err)
	}
	admitted, proceed := make(chan bool), make(chan struct{})
	stay := func(*gin.Context) { admitted <- true; <-proceed }
	router := gin.New()
	router.Use(l.admit, l.ration(func(secret string) bool { return secret == "good" }))
	router.NoRoute(stay)
	for _, route := range []string{"/", "/pictures/:name", "/static/*name", "/api/docs/*file", "/admin/sign-in", "/api/v1/orders", "/checkout"} {
		router.GET(route, stay)
	}
	var calls sync.WaitGroup
	call := func(address, path, token string) bool {
		calls.Go(func() {
			if callFrom(t, l, router, address, path, token).Code == http.StatusServiceUnavailable {
				admitted <- false
			}
		})
		return <-admitted
	}
	for i := range requests * len(paths) {
		call(fmt.Sprintf("[2001:db8:0:%x::1]", i%256), paths[i%len(paths)], "wrong")
	}
	for i, path := range paths {
		if !call(fmt.Sprint("192.0.2.", i), path, "") {
			t.Errorf("another visitor is refused %s", path)
		}
	}
	for i := range requests * len(paths) { // a crowd
		call(fmt.Sprintf("10.0.%d.%d", i/256, i%256), paths[i%len(paths)], "wrong")
	}
	for i := range requests / 8 {
		if !call("192.0.2.1", "/api/v1/orders", "good") {
			t.Errorf("order %d is refused", i)
		}
	}
	close(proceed)
	calls.Wait()
	for k := range l.reserves {
		if len(l.reserves[k].byVisitor) > 0 || l.public.used.Load() > 0 {
			t.Error("a share was not given back")
		}
	}
}

func TestACrowdedNodeKeepsConnectionsOnlyForTokens(t *testing.T) {
	l, err := newLimiter(OperationFlags{MaxConnections: 16, MaxRequests: 16})
	if err != nil {
		t.Fatal(err)
	}
	router := gin.New()
	router.GET("/api/v1/orders", l.ration(func(secret string) bool { return secret == "good" }))
	for _, c := range []struct {
		open        int64
		token, want string
	}{{14, "wrong", ""}, {15, "wrong", "close"}, {15, "good", ""}} {
		l.connections.used.Store(c.open)
		if got := callFrom(t, l, router, "192.0.2.1", "/api/v1/orders", c.token).Header().Get("Connection"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// callFrom sends a request over a connection that the limiter has accepted.
func callFrom(t *testing.T, l *limiter, router http.Handler, address, path, token string) *httptest.ResponseRecorder {
	c := &conn{limiter: l, slot: share{budget: &l.connections}}
	c.slot.amount.Store(1)
	request, reply := httptest.NewRequestWithContext(context.WithValue(t.Context(), connKey{}, c), http.MethodGet, path, nil), httptest.NewRecorder()
	request.RemoteAddr = address + ":1"
	request.Header.Set("Authorization", "Bearer "+token)
	l.track(router).ServeHTTP(reply, request)
	return reply
}
