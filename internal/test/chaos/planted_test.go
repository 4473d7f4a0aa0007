package chaos

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
)

// TestCheckerFindsPlantedBugs shows that a clean result means something. Each bug is planted from outside the shop.
func TestCheckerFindsPlantedBugs(t *testing.T) {
	overlap(t)
	database := startServer(t)
	for _, bug := range []struct {
		want  kind
		plant func(*testing.T, *fleet)
	}{
		{oversold, loseUpdateOfStock},
		{lost, rollBackCommits},
		{duplicated, retryUnderAnotherKey},
		{leftUnknown, swallowReplies},
	} {
		t.Run(string(bug.want), func(t *testing.T) {
			f := startFleet(t, database, 1)
			buy := func(sku string) { f.place("", shoptest.Cart("ann", sku), via(f.nodes...)) }
			for range f.supply[scarce] + 1 {
				buy(scarce)
			}
			if found := f.check(); len(found) > 0 {
				t.Fatalf("before the bug: %v", found)
			}
			bug.plant(t, f)
			buy(hot)
			buy(scarce)
			found := f.check()
			t.Log(found)
			delete(found, wrongStock) // which may follow from any of them
			if len(found[bug.want]) == 0 || len(found) > 1 {
				t.Errorf("want only %s, got %v", bug.want, map[kind][]string(found))
			}
		})
	}
}

// loseUpdateOfStock writes back a stale number, as code without locks does.
func loseUpdateOfStock(t *testing.T, f *fleet) {
	execute(t, connectPlain(t, f.dsn), "UPDATE product SET stock = 1, version = version + 1 WHERE sku = ?", scarce)
}

// rollBackCommits is a database that confirms what it has not kept.
func rollBackCommits(_ *testing.T, f *fleet) {
	f.watcher.Store(new(func(_ *node, s *session, statement string) string {
		if atCommit(s, statement) {
			return strings.TrimSuffix(statement, "COMMIT") + "ROLLBACK"
		}
		return statement
	}))
}

// retryUnderAnotherKey is a gateway that sends each order twice, and makes up a key the second time.
func retryUnderAnotherKey(t *testing.T, f *fleet) {
	interpose(t, f.nodes[0], func(shop *shoptest.Client, call shoptest.Call) shoptest.Reply {
		shop.Do(call)
		call.Key += "-again"
		return shop.Do(call)
	})
}

// swallowReplies is a gateway that passes orders on and never says how they ended.
func swallowReplies(t *testing.T, f *fleet) {
	f.retryFor = 200 * time.Millisecond
	interpose(t, f.nodes[0], func(shop *shoptest.Client, call shoptest.Call) shoptest.Reply {
		shop.Do(call)
		return shoptest.Reply{Status: http.StatusGatewayTimeout}
	})
}

// interpose puts a gateway between the clients and a node.
func interpose(t *testing.T, n *node, forward func(*shoptest.Client, shoptest.Call) shoptest.Reply) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := forward(n.Client, shoptest.Call{Method: r.Method, Path: "/orders", Key: r.Header.Get("Idempotency-Key"), Body: string(body)})
		w.WriteHeader(reply.Status)
		_, _ = w.Write(reply.Body)
	}))
	t.Cleanup(gateway.Close)
	n.client.Store(shoptest.NewClient(t, gateway.URL))
}
