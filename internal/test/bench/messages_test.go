package bench

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/test/testdb"
)

var signingSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("only ever used on loopback......"))

func messageWorkloads() []workload {
	all := []workload{{"webhooks", func(r *fixture) figures {
		return r.delivered(r.hot(), func(url string) []string { return []string{"--webhook-url", url, "--webhook-secret", signingSecret} })
	}}}
	for n, strategy := range []string{"unique-index", "cas", "for-update"} {
		all = append(all, workload{"sms/" + strategy, func(r *fixture) figures {
			codes := traffic{status: http.StatusAccepted, build: func(i int, request *load.Request) {
				callAPI(request, http.MethodPost, "/sms/codes?strategy="+strategy)
				request.SetBodyString(fmt.Sprintf(`{"phone":"+1415%d%06d"}`, 2+n, i))
			}}
			return r.delivered(codes, func(url string) []string {
				return []string{"--sms-provider=http", "--sms-url", url, "--sms-secret", signingSecret, "--sms-countries=US", "--sms-codes-per-day=10000000"}
			})
		}})
	}
	return all
}

// delivered drives traffic in which each request causes one message, and times until a local receiver has them all.
func (r *fixture) delivered(t traffic, flags func(url string) []string) figures {
	var received, sent atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		received.Add(1)
	}))
	r.Cleanup(receiver.Close)
	plan := r.plan(t, r.serve(flags(receiver.URL)...))
	plan.Progress = func(done int, _ time.Duration) { sent.Store(int64(done)) }
	start := time.Now()
	f := r.runPlan(plan)
	testdb.Eventually(r, "every message has arrived", func() bool { return received.Load() >= sent.Load()-int64(f.errors) })
	return f.with("delivered/s", float64(received.Load())/time.Since(start).Seconds())
}
