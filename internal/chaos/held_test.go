package chaos

import (
	"net/http"
	"testing"
	"time"

	"shop/internal/shoptest"
)

// TestHeldRow is somebody who ran SELECT ... FOR UPDATE in a console, and went for coffee.
func TestHeldRow(t *testing.T) {
	overlap(t)
	f := startFleet(t, startServer(t), 3)
	stop := f.trade(f.roundRobin)
	f.sell(hot, f.nodes...)
	console, err := outside(t, f.dsn).BeginTx(t.Context(), nil)
	must(t, err)
	_, err = console.ExecContext(t.Context(), "SELECT stock FROM product WHERE sku = ? FOR UPDATE", hot)
	must(t, err)

	refusal := make(chan shoptest.Reply, 1)
	go func() {
		refusal <- f.nodes[0].Once(shoptest.Call{Method: "POST", Path: "/orders", Key: "held", Body: shoptest.Cart("ann", hot)})
	}()
	var waits []time.Duration
	for end := time.Now().Add(scale(4*time.Second, 20*time.Second)); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		start := time.Now()
		f.sell(shelf[len(waits)%len(shelf)], f.nodes...)
		waits = append(waits, time.Since(start))
	}
	within(t, 3*time.Second, "other products sell while an outside session holds a row", waits...)
	if reply := <-refusal; reply.Status != http.StatusServiceUnavailable || reply.Header.Get("Retry-After") == "" {
		t.Errorf("an order for the held product got %v", reply)
	}

	must(t, console.Rollback())
	start := time.Now()
	f.sell(hot, f.nodes...)
	within(t, 3*time.Second, "the held product sells again", time.Since(start))
	stop()
	f.verify()
}
