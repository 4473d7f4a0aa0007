package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// TestOverload stalls the database under more buyers than a node has room for, each on a connection of their own.
func TestOverload(t *testing.T) {
	overlap(t)
	database := startServer(t)
	buyers, room := scale(300, 10_000), scale(64, 4096)
	f := startDirect(t, database.blank(t).DSN, 1, "--metrics-addr=127.0.0.1:0", fmt.Sprint("--max-requests=", room))
	n := f.nodes[0]
	thaw := database.freeze(t)

	c := &crowd{node: n}
	var all sync.WaitGroup
	t.Cleanup(all.Wait)
	for i := range buyers {
		all.Go(func() { f.place("", shoptest.Cart(fmt.Sprint("buyer-", i), hot), c.join(t)) })
		if i%250 == 0 {
			time.Sleep(50 * time.Millisecond) // or the kernel's queue of new connections overflows
		}
	}
	testdb.Eventually(t, "every buyer is connected, and some are turned away", func() bool {
		now := scrape(t, n.Process)
		if now["shop_http_requests"] > float64(room) {
			t.Fatalf("%v requests are in progress, past the limit of %d", now["shop_http_requests"], room)
		}
		return now["shop_http_connections"] >= float64(buyers) && c.refusals.Load() > 0
	})
	testdb.Eventually(t, "the node is not ready", func() bool { return !isReady(n.Client) })
	time.Sleep(scale(0, 10*time.Second)) // past every timeout, so that all queues have turned over

	thaw()
	start := time.Now()
	testdb.Eventually(t, "the node is ready", func() bool { return isReady(n.Client) })
	for range 10 {
		f.sell(otherSKUs[0], n)
	}
	within(t, 5*time.Second, "normal service returns after the stall", time.Since(start))
	all.Wait()
	t.Logf("all %d buyers had their order %.2f s after the stall", buyers, time.Since(start).Seconds())
	within(t, 2*time.Second, "the excess gets 503", c.shed...)
	within(t, 15*time.Second, "those let in get 503 from the stalled database", append(c.stalled, 0)...)
	checkMemory(t, n, buyers, 512)
	if lines := strings.Count(n.Output(), "\n"); lines > int(c.refusals.Load())/10+100 {
		t.Errorf("%d lines were logged for %d refusals", lines, c.refusals.Load())
	}
	f.verify()
}

// TestMemoryInASale keeps 256 connections as busy as they can be.
func TestMemoryInASale(t *testing.T) {
	overlap(t)
	const buyers = 256
	f := startDirect(t, startServer(t).blank(t).DSN, 1)
	shoptest.AtOnce(buyers, func(i int) (last *entry) {
		r := (&crowd{node: f.nodes[0]}).join(t)
		for range scale(2, 100) {
			last = f.place("", shoptest.Cart(fmt.Sprint("buyer-", i), hot), r)
		}
		return last
	})
	checkMemory(t, f.nodes[0], buyers, 150)
	f.verify()
}

func checkMemory(t *testing.T, n *node, connections, boundMiB int) {
	t.Helper()
	if !*long {
		return
	}
	peak, err := peakMemory(n.Process)
	must(t, err)
	t.Logf("peak memory at %d connections: %d MiB (bound %d MiB)", connections, peak, boundMiB)
	if peak >= boundMiB {
		t.Error("that is too much")
	}
}

// A crowd is buyers who wait as long as Retry-After asks, and time their refusals.
type crowd struct {
	node     *node
	refusals atomic.Int64

	mu            sync.Mutex
	shed, stalled []time.Duration
}

func (c *crowd) join(t *testing.T) route {
	client := shoptest.NewClient(t, c.node.URL)
	return func(attempt int, call shoptest.Call) shoptest.Reply {
		if attempt > 0 {
			time.Sleep(time.Second + rand.N(time.Second))
		}
		start := time.Now()
		reply := client.Once(call)
		took := time.Since(start)
		if reply.Status == 0 {
			t.Errorf("a buyer got no reply: %v", reply.Err)
		}
		if reply.Status == http.StatusServiceUnavailable {
			times := &c.stalled
			if strings.Contains(reply.Problem().Detail, "node is full") {
				times = &c.shed
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			*times = append(*times, took)
			c.refusals.Add(1)
		}
		return reply
	}
}
