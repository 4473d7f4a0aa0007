package chaos

import (
	"bufio"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

var metricsURL = regexp.MustCompile(`http://[\d.:]+/metrics`)

// scrape gives a node's metrics, by name and labels.
func scrape(t *testing.T, p *shoptest.Process) map[string]float64 {
	t.Helper()
	testdb.Eventually(t, "metrics are served", func() bool { return metricsURL.MatchString(p.Output()) })
	response, err := p.HTTP.Get(metricsURL.FindString(p.Output()))
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("metrics: %s", response.Status)
	}
	values := map[string]float64{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if name, value, _ := strings.Cut(lines.Text(), " "); name != "#" {
			values[name], _ = strconv.ParseFloat(value, 64)
		}
	}
	return values
}

func TestOperation(t *testing.T) {
	overlap(t)
	database := startServer(t)
	f := startFleet(t, database, 1, "--metrics-addr=127.0.0.1:0", "--log-format=json", "--log-level=debug")
	n := f.nodes[0]

	t.Run("metrics", func(t *testing.T) {
		call := shoptest.Call{Method: "POST", Path: "/orders", Key: "once", Body: shoptest.Cart("ann", scarce)}
		n.Step("", n.Do(call).Order().ID, "pay", nil)
		n.Do(call)
		shoptest.AtOnce(6, func(int) shoptest.Reply { return n.Place("", shoptest.Cart("bob", scarce)) })
		n.Place("", shoptest.Cart("bob"))
		var got map[string]float64
		testdb.Eventually(t, "a scrape has heard from the database", func() bool {
			got = scrape(t, n.Process)
			_, heard := got[`shop_outbox_messages{channel="webhook",state="queued"}`]
			return heard && got["shop_ready"] == 1
		})
		for name, want := range map[string]float64{
			`shop_orders_total{outcome="accepted"}`:             5,
			`shop_orders_total{outcome="replayed"}`:             1,
			`shop_orders_total{outcome="out_of_stock"}`:         2,
			`shop_orders_total{outcome="invalid_request"}`:      1,
			`shop_order_steps_total{outcome="done",step="pay"}`: 1,
			`shop_outbox_lag_seconds{channel="webhook"}`:        0,
			`shop_conflicts_total`:                              0,
			`shop_pool_size{pool="readiness"}`:                  1,
		} {
			if value, ok := got[name]; !ok || value != want {
				t.Errorf("%s is %v (present: %v), want %v", name, value, ok, want)
			}
		}
		if batched := got[`shop_batch_size_sum{endpoint="place-order",strategy="cas"}`]; batched < 8 {
			t.Errorf("batches held %v orders, want at least 8", batched)
		}
		public, err := n.HTTP.Get(n.URL + "/metrics")
		must(t, err)
		if public.Body.Close(); public.StatusCode != http.StatusNotFound {
			t.Errorf("the public address answers /metrics with %s", public.Status)
		}
	})

	t.Run("readiness and the log follow the database", func(t *testing.T) {
		const phone = "+12025550143"
		testdb.Eventually(t, "the node is ready", func() bool { return isReady(n.Client) })
		thaw, start := database.freeze(t), time.Now()
		testdb.Eventually(t, "the node is not ready", func() bool { return !isReady(n.Client) })
		within(t, 2*time.Second, "/readyz fails after the database stalls", time.Since(start))
		order := shoptest.Cart(phone, hot)
		order.Phone = phone
		failed := n.Once(shoptest.Call{Method: "POST", Path: "/orders", Key: "stalled", Body: order})
		thaw()
		start = time.Now()
		testdb.Eventually(t, "the node is ready", func() bool { return isReady(n.Client) })
		within(t, 2*time.Second, "/readyz passes after the database is back", time.Since(start))

		n.Do(shoptest.Call{Method: "GET", Path: "/orders?customer=%2B" + phone[1:]})
		testdb.Eventually(t, "the failure is logged under the reply's request id", func() bool {
			for text := range strings.Lines(n.Output()) {
				var line map[string]any
				if json.Unmarshal([]byte(text), &line) == nil && line["level"] == "ERROR" && line["request"] == failed.Header.Get("X-Request-Id") {
					return line["route"] == "/api/v1/orders"
				}
			}
			return false
		})
		for _, secret := range []string{phone[1:], shoptest.Token} {
			if strings.Contains(n.Output(), secret) {
				t.Errorf("the log holds %s", secret)
			}
		}
	})
}
