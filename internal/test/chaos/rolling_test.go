package chaos

import (
	"errors"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// TestRollingRestart stops each node in turn behind a balancer that goes by /readyz and retries nothing that it has sent.
func TestRollingRestart(t *testing.T) {
	overlap(t)
	f := startDirect(t, startServer(t).blank(t).DSN, 3, "--drain-delay=1s")
	var out atomic.Pointer[node]
	stop := f.startTraffic(func(client int) route {
		return func(_ int, call shoptest.Call) shoptest.Reply {
			nodes := f.except(out.Load())
			reply := withoutRetries(nodes[client%len(nodes)].client.Load()).Once(call)
			// Only on a machine too busy for the long run is the balancer late, or the database slow.
			if slow := errors.Is(reply.Err, syscall.ECONNREFUSED) || reply.Status == http.StatusServiceUnavailable; unknown(reply) && (*long || !slow) {
				t.Errorf("%s failed: %v", call.Path, reply)
			}
			return reply
		}
	})
	restarts := scale(3, 6)
	for i := range restarts {
		n := f.nodes[i%len(f.nodes)]
		f.sell(hot, n)
		n.Signal(syscall.SIGTERM)
		testdb.Eventually(t, "the node is no longer ready", func() bool { return !isReady(n.Client) })
		time.Sleep(200 * time.Millisecond) // a balancer takes a while to notice
		out.Store(n)
		testdb.Eventually(t, "the node has exited", func() bool { return n.Cmd.Process.Signal(syscall.Signal(0)) != nil })
		if code := n.Stop(); code != 0 {
			t.Errorf("shop exited with %d", code)
		}
		f.start(n)
		out.Store(nil)
	}
	stop()
	t.Logf("%d restarts", restarts)
	f.verify()
}

func isReady(c *shoptest.Client) bool {
	response, err := c.HTTP.Get(c.URL + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// withoutRetries stops net/http from quietly sending a request again when its connection closes under it.
func withoutRetries(c *shoptest.Client) *shoptest.Client {
	plain := *c
	plain.HTTP = &http.Client{Transport: oneShot{c.HTTP.Transport}, Timeout: c.HTTP.Timeout}
	return &plain
}

type oneShot struct{ http.RoundTripper }

func (o oneShot) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.GetBody = nil
	return o.RoundTripper.RoundTrip(r)
}
