package chaos

import (
	"net/http"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
)

// TestLockedRow leaves a product's row locked from outside, as a forgotten SELECT ... FOR UPDATE does.
func TestLockedRow(t *testing.T) {
	overlap(t)
	f := startFleet(t, startServer(t), 3)
	stop := f.midSale()
	// This hold ends while the row is locked, and its expiry wants every other product's row as well.
	everything := shoptest.Cart("ann", append([]string{hot}, otherSKUs...)...)
	everything.HoldSeconds = new(int64(1))
	f.place("", everything, f.roundRobin(0))
	console, err := connectPlain(t, f.dsn).BeginTx(t.Context(), nil)
	must(t, err)
	_, err = console.ExecContext(t.Context(), "SELECT stock FROM product WHERE sku = ? FOR UPDATE", hot)
	must(t, err)

	refusal := make(chan shoptest.Reply, 1)
	go func() {
		refusal <- f.nodes[0].Once(shoptest.Call{Method: "POST", Path: "/orders", Key: "held", Body: shoptest.Cart("ann", hot)})
	}()
	var waits, allWaits []time.Duration
	for end := time.Now().Add(scale(4*time.Second, 20*time.Second)); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		start, sku := time.Now(), otherSKUs[len(waits)%len(otherSKUs)]
		f.sellUnder([]string{""}, sku, f.nodes...)
		waits = append(waits, time.Since(start))
		f.sell(sku, f.nodes...)
		allWaits = append(allWaits, time.Since(start))
	}
	within(t, 3*time.Second, "other products sell while an outside session locks a row", waits...)
	// unique-index waits for a name first, whose holder may be waiting for rows.
	within(t, othersBound, "the same, under every strategy", allWaits...)
	if reply := <-refusal; reply.Status != http.StatusServiceUnavailable || reply.Header.Get("Retry-After") == "" {
		t.Errorf("an order for the locked product got %v", reply)
	}

	must(t, console.Rollback())
	start := time.Now()
	f.sell(hot, f.nodes...)
	within(t, 3*time.Second, "the locked product sells again", time.Since(start))
	stop()
	f.verify()
}
