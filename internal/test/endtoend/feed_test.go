package endtoend

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

type feedItem struct {
	ID string `json:"id"`
	post
}

type feedPage struct {
	Items []feedItem `json:"items"`
	Next  string     `json:"next"`
	More  bool       `json:"more"`
}

func readFeed(t *testing.T, c *shoptest.Client, query string) feedPage {
	t.Helper()
	return shoptest.Must[feedPage](t, c.Do(shoptest.Call{Method: "GET", Path: "/events?" + query}), http.StatusOK)
}

// quantities are the fields that a product and its events share.
type quantities struct {
	Stock     int64               `json:"stock"`
	Short     int64               `json:"short"`
	OnHand    int64               `json:"on_hand"`
	Committed int64               `json:"committed"`
	Incoming  int64               `json:"incoming"`
	Tracked   bool                `json:"tracked"`
	Locations []api.LocationStock `json:"locations"`
}

func wantMirrored(t *testing.T, c *shoptest.Client, sku string, got quantities) {
	t.Helper()
	if want := shoptest.Must[quantities](t, c.Do(shoptest.Call{Method: "GET", Path: "/products/" + sku}), http.StatusOK); !reflect.DeepEqual(got, want) {
		t.Errorf("the mirror of %s is %+v, want %+v", sku, got, want)
	}
}

// A mirror is all that a reader of the feed has stored.
type mirror struct {
	ids      map[string]bool
	orders   map[string]int64 // the last version
	versions map[string]int64
	products map[string]quantities
}

func (m *mirror) store(t *testing.T, page feedPage) {
	t.Helper()
	for _, item := range page.Items {
		if m.ids[item.ID] {
			t.Errorf("%s came twice", item.ID)
		}
		m.ids[item.ID] = true
		if id := item.order().ID; id != "" {
			if m.orders[id]++; m.orders[id] != item.Version {
				t.Errorf("order %s: version %d came as number %d", id, item.Version, m.orders[id])
			}
		} else if item.Type == "product.stock_changed" {
			sku := shoptest.Must[api.Product](t, shoptest.Reply{Body: item.Data}, 0).SKU
			m.products[sku] = shoptest.Must[quantities](t, shoptest.Reply{Body: item.Data}, 0).over(m.products[sku])
			if last, seen := m.versions[sku]; seen && item.Version != last+1 {
				t.Errorf("product %s: version %d came after %d", sku, item.Version, last)
			}
			m.versions[sku] = item.Version
		}
	}
}

func (q quantities) over(old quantities) quantities {
	if q.Locations == nil {
		q.Locations = old.Locations
	}
	return q
}

// readerScript stores each page as a numbered file, and resumes from the last. A link appears whole or not at all.
const readerScript = `
	n=0; while [ -e $((n+1)) ]; do n=$((n+1)); done
	while :; do
		[ $n = 0 ] || cursor=$(sed 's/.*"next":"\([^"]*\)".*/\1/' $n)
		rm -f page.$$
		curl -sf -o page.$$ -H "Authorization: Bearer $2" "$1/events?limit=37&cursor=$cursor" || continue
		n=$((n+1)); ln page.$$ $n
	done`

type readerProcess struct {
	dir   string
	pages int // that runAndKill has given
}

// runAndKill lets the reader store three more pages, kills it wherever it then is, and gives all that it has stored since the last call.
func (r *readerProcess) runAndKill(t *testing.T, node *shoptest.Client) (pages []feedPage) {
	t.Helper()
	cmd := exec.Command("sh", "-c", readerScript, "sh", node.URL+api.Prefix, node.Token)
	cmd.Dir, cmd.SysProcAttr = r.dir, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill := sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	defer kill()
	read := func(ahead int) ([]byte, error) { return os.ReadFile(filepath.Join(r.dir, strconv.Itoa(r.pages+ahead))) }
	testdb.Eventually(t, "the reader stores pages", func() bool { _, err := read(3); return err == nil })
	kill()
	for body, err := read(1); err == nil; body, err = read(1) {
		pages, r.pages = append(pages, shoptest.Must[feedPage](t, shoptest.Reply{Body: body}, 0)), r.pages+1
	}
	return pages
}

func TestAReaderThatIsKilledGetsEveryEventOnceWhileTwoNodesSell(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	db, nodes := testdb.Open(t, dsn), []*shoptest.Process{shoptest.Serve(t, "--dsn", dsn), shoptest.Serve(t, "--dsn", dsn)}
	m := mirror{ids: map[string]bool{}, orders: map[string]int64{}, versions: map[string]int64{}, products: map[string]quantities{}}
	reader := readerProcess{dir: t.TempDir()}
	for _, strategy := range []string{"cas", "for-update", "unique-index", "atomic"} {
		scarce, ample := "scarce-"+strategy, "ample-"+strategy
		nodes[0].AddProduct(scarce, 20)
		nodes[1].AddProduct(ample, 1000)
		var sold atomic.Bool
		go func() {
			defer sold.Store(true)
			shoptest.AtOnce(16, func(buyer int) bool {
				for i := range 6 {
					placed := nodes[buyer%2].Place(strategy, shoptest.Cart("ada", []string{ample, scarce}[:1+i%2]...))
					for _, name := range [][]string{{"cancel"}, {"pay", "ship"}, {"pay", "refund"}}[(buyer+i)%3] {
						if placed.Status == http.StatusCreated {
							nodes[i%2].Step("", placed.Order().ID, name, nil)
						}
					}
				}
				return true
			})
		}()
		for polls, caughtUp := 0, false; !caughtUp; polls++ {
			over := sold.Load()
			for _, page := range reader.runAndKill(t, nodes[polls%2].Client) {
				m.store(t, page)
				caughtUp = over && !page.More
			}
		}
		wantMirrored(t, nodes[0].Client, scarce, m.products[scarce])
		wantMirrored(t, nodes[0].Client, ample, m.products[ample])
	}
	var changes int64
	for _, version := range m.orders {
		changes += version
	}
	if want := testdb.Value[int64](t, db, "SELECT SUM(version) FROM orders"); changes != want || want < 400 {
		t.Errorf("%d events for %d changes of orders", changes, want)
	}
	shoptest.Audit(t, db)
}

func TestEachChangeOfQuantitiesIsOneEventAndOneWebhook(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, acceptAtOnce)
	shop := shoptest.Start(t, testdb.DSN(t), rc.webhooks, func(c *app.Config) { c.Messaging.WebhookEvents = []event.Type{event.StockChanged} })
	var mirrored quantities
	var cursor string
	for i, c := range []struct {
		call, body string
		events     int
	}{
		{"POST /products", `{"sku":"A","name":"A","price":1,"stock":0}`, 1},
		{"POST /locations", `{"code":"berlin","name":"Berlin"}`, 0},
		{"POST /products/A/adjustments", `{"delta":9,"reason":"Delivery"}`, 1},
		{"POST /products/A/adjustments", `{"incoming":1}`, 1},
		{"POST /transfers", `{"sku":"A","quantity":4,"from":"main","to":"berlin"}`, 1},
		{"POST /orders", `{"customer":"ada","lines":[{"sku":"A","quantity":8}]}`, 1},
		{"POST /counts", `{"counts":[{"sku":"A","on_hand":5}]}`, 0},
		{"POST /counts", `{"counts":[{"sku":"A","on_hand":0}]}`, 1},
		{"PATCH /products/A", `{"price":2}`, 0},
		{"PATCH /products/A", `{"tracked":false}`, 1},
	} {
		method, path, _ := strings.Cut(c.call, " ")
		reply := shop.Do(shoptest.Call{Method: method, Path: path, Key: fmt.Sprint(i), Body: c.body})
		page := readFeed(t, shop.Client, "type=product.stock_changed&cursor="+cursor)
		if cursor = page.Next; reply.Status/100 != 2 || len(page.Items) != c.events {
			t.Fatalf("%s %s: %v, and %d events", c.call, c.body, reply, len(page.Items))
		}
		for _, item := range page.Items {
			mirrored = shoptest.Must[quantities](t, shoptest.Reply{Body: item.Data}, 0).over(mirrored)
		}
		wantMirrored(t, shop.Client, "A", mirrored)
	}
	testdb.AwaitDrained(t, shop.DB)
	feed := string(shop.Do(shoptest.Call{Method: "GET", Path: "/events"}).Body)
	for _, p := range rc.all() {
		if !strings.Contains(feed, `{"id":"`+p.ID+`",`+p.Body[1:]) {
			t.Errorf("the feed lacks the webhook %s: %s", p.ID, p.Body)
		}
	}
	if len(rc.all()) != 7 || len(rc.ofType("product.stock_changed")) != 7 {
		t.Errorf("posted %v", rc.all())
	}
	for query, want := range map[string]string{
		"type=order.lost": "invalid_request", "cursor=x": "invalid_request", "limit=0": "invalid_request", "cursor=99.msg_" + strings.Repeat("0", 32): "cursor_expired",
	} {
		if reply := shop.Do(shoptest.Call{Method: "GET", Path: "/events?" + query}); reply.Outcome() != want {
			t.Errorf("%s: %v", query, reply)
		}
	}
}

func TestTheCommandsOfTheSyncPage(t *testing.T) {
	t.Parallel()
	shop := shoptest.Start(t, testdb.DSN(t))
	shop.AddProduct("MUG-1", 3)
	shop.AddProduct("A", 5)
	place(t, shop.Client)
	doc, err := os.ReadFile("../../../docs/sync.md")
	if err != nil {
		t.Fatal(err)
	}
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(doc, -1) {
		script.Write(block[1])
	}
	bash := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script.String())
	bash.Dir, bash.Env = t.TempDir(), append(os.Environ(), "API="+shop.URL+api.Prefix, "TOKEN="+shop.Token)
	if output, err := bash.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var stored struct {
		Products map[string]quantities `json:"products"`
	}
	if text, err := os.ReadFile(bash.Dir + "/mirror.json"); err != nil || json.Unmarshal(text, &stored) != nil || stored.Products["MUG-1"].Stock != 25 {
		t.Fatalf("%v: %s", err, text)
	}
	wantMirrored(t, shop.Client, "MUG-1", stored.Products["MUG-1"])
	wantMirrored(t, shop.Client, "A", stored.Products["A"])
}
