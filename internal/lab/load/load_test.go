package load_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/lab/load"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func postIndex(index int, r *load.Request) {
	r.Header.SetMethod(http.MethodPost)
	r.Header.SetRequestURI("/echo?x=1")
	r.SetBodyString(strconv.Itoa(index))
}

func byStatus(_ int, reply *load.Reply) load.Outcome {
	if reply.StatusCode() == http.StatusServiceUnavailable {
		return load.Again
	}
	return load.Outcome(strconv.Itoa(reply.StatusCode()))
}

func TestEachRequestIsSentOnceOnKeptConnections(t *testing.T) {
	var mu sync.Mutex
	bodies, peers := map[string]int{}, map[string]bool{}
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies[string(body)]++
		peers[r.RemoteAddr+r.Host] = true
		w.Header().Set("Echo", r.URL.String())
		_, _ = io.WriteString(w, string(body)+strings.Repeat(" ", 9000)) // long enough to be chunked
	}
	done := 0
	result, err := load.Run(t.Context(), load.Plan{
		URLs: []string{serve(t, echo), serve(t, echo)}, Connections: 4, Requests: 200, Build: postIndex,
		Judge: func(index int, reply *load.Reply) load.Outcome {
			if strings.TrimSpace(string(reply.Body())) != strconv.Itoa(index) {
				return "another's reply"
			}
			return load.Outcome(reply.Header.Peek("Echo"))
		},
		Progress: func(n int, _ time.Duration) { done = n },
	})
	if err != nil || result.Outcomes["/echo?x=1"] != 200 || result.Replies != 200 || result.Errors != 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if len(bodies) != 200 || len(peers) > 4 || done != 200 {
		t.Errorf("%d distinct requests on %d connections, progress ended at %d", len(bodies), len(peers), done)
	}
	if result.P50 <= 0 || result.P99 < result.P50 || result.Rate() != result.RateOf("/echo?x=1") {
		t.Errorf("figures disagree: %+v", result)
	}
}

func TestResendsWhenToldAndSurvivesBrokenConnections(t *testing.T) {
	var calls atomic.Int64
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch calls.Add(1) {
		case 1, 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 4:
			panic(http.ErrAbortHandler)
		case 5:
			w.Header().Set("Connection", "close")
		}
	})
	result, err := load.Run(t.Context(), load.Plan{URLs: []string{url}, Connections: 1, Requests: 4, Build: postIndex, Judge: byStatus})
	if err != nil || result.Outcomes["200"] != 3 || result.Resent != 2 || result.Errors != 1 || result.FirstError == nil {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestEndsByDurationTimeoutOrContext(t *testing.T) {
	busy := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	plan := load.Plan{URLs: []string{busy}, Connections: 1, Duration: 500 * time.Millisecond, Timeout: 200 * time.Millisecond, Build: postIndex, Judge: byStatus}
	if result, err := load.Run(t.Context(), plan); err != nil || result.Replies != 0 || result.Elapsed < plan.Duration {
		t.Errorf("against a server that is always busy: %+v, %v", result, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		cancel()
		<-r.Context().Done()
	})
	plan.URLs, plan.Duration, plan.Timeout = []string{silent}, time.Hour, time.Hour
	if result, err := load.Run(ctx, plan); !errors.Is(err, context.Canceled) || result.Errors != 0 {
		t.Errorf("interrupted: %+v, %v", result, err)
	}
}

func TestPercentileIsByNearestRank(t *testing.T) {
	sorted := make([]time.Duration, 200)
	for i := range sorted {
		sorted[i] = time.Duration(i + 1)
	}
	if p50, p99, only := load.Percentile(sorted, 50), load.Percentile(sorted, 99), load.Percentile(sorted[:1], 50); p50 != 100 || p99 != 198 || only != 1 {
		t.Errorf("got %d, %d and %d, want 100, 198 and 1", p50, p99, only)
	}
}
