package main

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A field is some server processes on one database, and the strategies that calls to them ask for.
type field struct {
	nodes         []*shoptest.Process
	db            *store.DB
	place, status []string // call i takes the i-th, round and round
	races         int      // how often a race is run
	t             *testing.T
}

func (f field) node(i int) *shoptest.Client {
	return shoptest.NewClient(f.t, f.nodes[i%len(f.nodes)].URL)
}

func (f field) sku(name string) string {
	return fmt.Sprintf("%x %s", crc32.ChecksumIEEE([]byte(f.t.Name())), name)
}

func (f field) add(name string, stock int64, options ...func(*api.NewProduct)) string {
	f.t.Helper()
	return f.node(0).AddProduct(f.sku(name), stock, options...).SKU
}

func (f field) buy(i int, order api.NewOrder) shoptest.Reply {
	return f.nodes[i%len(f.nodes)].Place(f.place[i/len(f.nodes)%len(f.place)], order)
}

func (f field) mustBuy(i int, order api.NewOrder) string {
	f.t.Helper()
	return shoptest.Must[api.Order](f.t, f.buy(i, order), 201).ID
}

func (f field) step(i int, id, step string) shoptest.Reply {
	return f.nodes[i%len(f.nodes)].Step(f.status[i/len(f.nodes)%len(f.status)], id, step, nil)
}

func (f field) expectStock(sku string, stock, committed int64) {
	f.t.Helper()
	if p := f.node(1).Product(sku); p.Stock != stock || p.Committed != committed {
		f.t.Errorf("stock is %d and committed %d, want %d and %d", p.Stock, p.Committed, stock, committed)
	}
}

func (f field) expect(want map[string]int, replies ...shoptest.Reply) {
	f.t.Helper()
	if got := shoptest.Tally(replies); !maps.Equal(got, want) {
		f.t.Errorf("replies were %v, want %v", got, want)
	}
}

type tally = map[string]int

func TestCasesFromTheField(t *testing.T) {
	for name, flags := range map[string][][]string{
		"one process":             {{}},
		"two processes":           {{}, {}},
		"two processes unbatched": {{"--max-batch=1"}, {"--max-batch=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			dsn := testdb.DSN(t)
			f := field{db: testdb.Open(t, dsn), races: 20}
			if name == "two processes" {
				f.races = 500
			}
			for _, more := range flags {
				f.nodes = append(f.nodes, shoptest.Serve(t, append(more, "--dsn", dsn)...))
			}
			for strategy, names := range map[string][2][]string{
				"cas":          {{"cas"}, {"cas"}},
				"for-update":   {{"for-update"}, {"for-update"}},
				"unique-index": {{"unique-index"}, {"unique-index"}},
				"atomic":       {{"atomic"}, {""}},
				"mixed":        {{"cas", "for-update", "unique-index", "atomic"}, {"cas", "for-update", "unique-index"}},
			} {
				f.place, f.status = names[0], names[1]
				for title, scenario := range fieldCases {
					t.Run(strategy+"/"+title, func(t *testing.T) {
						f := f
						f.t = t
						scenario(f)
					})
				}
			}
			if audit := shoptest.Run(t, "audit", "--dsn", dsn); audit.Code != 0 {
				t.Errorf("audit: %+v", audit)
			}
		})
	}
}

var fieldCases = map[string]func(field){
	"120 buyers race for 4 units": func(f field) {
		sku := f.add("a", 4)
		f.expect(tally{"201": 4, "out_of_stock": 116}, shoptest.AtOnce(120, func(i int) shoptest.Reply { return f.buy(i, shoptest.Cart(fmt.Sprint(i), sku)) })...)
		f.expectStock(sku, 0, 4)
	},
	"lines of one SKU are added up": func(f field) {
		sku := f.add("a", 108)
		f.expect(tally{"out_of_stock": 1}, f.buy(0, api.NewOrder{Customer: "c", Lines: []api.NewLine{{SKU: sku, Quantity: 97}, {SKU: sku, Quantity: 23}}}))
		f.expectStock(sku, 108, 0)
	},
	"one key makes one order, also after the sell-out": func(f field) {
		for _, stock := range []int64{1, 100} {
			sku := f.add(fmt.Sprint(stock), stock)
			send := func(i int) shoptest.Reply {
				return f.nodes[i%len(f.nodes)].Do(shoptest.Call{Method: "POST", Path: "/orders?strategy=" + f.place[i%len(f.place)], Key: sku, Body: shoptest.Cart("c", sku)})
			}
			ids, fresh := tally{}, 0
			for _, reply := range append(shoptest.AtOnce(50, send), send(0), send(1)) {
				if ids[shoptest.Must[api.Order](f.t, reply, 201).ID]++; reply.Header.Get("Idempotent-Replayed") == "" {
					fresh++
				}
			}
			if len(ids) != 1 || fresh != 1 {
				f.t.Errorf("replies carried %v, and %d were not replays", ids, fresh)
			}
			f.expectStock(sku, stock-1, 1)
		}
	},
	"carts in opposite order all succeed": func(f field) {
		a, b := f.add("a", 1000), f.add("b", 1000)
		carts := []api.NewOrder{shoptest.Cart("c", a, b), shoptest.Cart("c", b, a), shoptest.Cart("c", b, a)}
		f.expect(tally{"201": 90}, shoptest.AtOnce(90, func(i int) shoptest.Reply { return f.buy(i, carts[i%3]) })...)
		f.expectStock(a, 910, 90)
		f.expectStock(b, 910, 90)
	},
	"the winner of the last unit cancels": func(f field) {
		sku := f.add("a", 1)
		replies := shoptest.AtOnce(2, func(i int) shoptest.Reply { return f.buy(i, shoptest.Cart("c", sku)) })
		f.expect(tally{"201": 1, "out_of_stock": 1}, replies...)
		winner := replies[0].Order().ID + replies[1].Order().ID
		f.expect(tally{"200": 6}, shoptest.AtOnce(6, func(i int) shoptest.Reply { return f.step(i, winner, "cancel") })...)
		f.expectStock(sku, 1, 0)
	},
	"a cancel after a refund returns nothing more": func(f field) {
		sku := f.add("a", 100)
		id := f.mustBuy(0, shoptest.Cart("c", sku))
		f.expect(tally{"200": 2, "invalid_transition": 1}, f.step(1, id, "pay"), f.step(2, id, "refund"), f.step(3, id, "cancel"))
		f.expectStock(sku, 100, 0)
	},
	"a payment confirmed many times at once is one transition": func(f field) {
		id := f.mustBuy(0, shoptest.Cart("c", f.add("a", 1)))
		f.expect(tally{"200": 12}, shoptest.AtOnce(12, func(i int) shoptest.Reply { return f.step(i, id, "pay") })...)
		if history := shoptest.Must[api.EventList](f.t, f.node(0).Do(shoptest.Call{Method: "GET", Path: "/orders/" + id + "/history"}), 200); len(history.Items) != 2 {
			f.t.Errorf("history is %+v", history.Items)
		}
	},
	"pay races cancel": func(f field) {
		sku := f.add("a", int64(f.races))
		ids := f.buyMany(sku)
		var paid int64
		for round := range slices.Chunk(ids, 50) {
			replies := shoptest.AtOnce(2*len(round), func(i int) shoptest.Reply { return f.step(i+i/2, round[i/2], []string{"pay", "cancel"}[i%2]) })
			for i, id := range round {
				o := f.nodes[0].GetOrder(id)
				switch outcome := fmt.Sprint(replies[2*i].Status, " ", replies[2*i+1].Status, " ", o.Status, " ", o.NeedsRefund); outcome {
				case "200 409 paid false":
					paid++
				case "409 200 cancelled true":
				default:
					f.t.Errorf("pay, cancel and the order say %s", outcome)
				}
			}
		}
		f.expectStock(sku, int64(f.races)-paid, paid)
	},
	"pay races expiry": func(f field) {
		sku := f.add("a", int64(f.races))
		ids := f.buyMany(sku)
		first, last := ids[0], ids[len(ids)-1]
		f.step(0, first, "pay")
		testdb.Exec(f.t, f.db, "UPDATE orders SET expires_at = NOW(6) WHERE status = 'pending' AND id IN ('"+strings.Join(ids, "','")+"')")
		// Payments are spread over a tick of the expiry job. The first is sure to come before it, and the last after.
		f.expect(tally{"200": f.races}, shoptest.AtOnce(f.races, func(i int) shoptest.Reply {
			time.Sleep(time.Duration(i) * 500 * time.Millisecond / time.Duration(f.races))
			for tries := 0; ids[i] == last && tries < 3000 && f.nodes[0].Do(shoptest.Call{Method: "GET", Path: "/orders/" + last}).Order().Status != api.StatusExpired; tries++ {
				time.Sleep(20 * time.Millisecond)
			}
			return f.step(i, ids[i], "pay")
		})...)
		histories := testdb.Value[string](f.t, f.db, `SELECT GROUP_CONCAT(DISTINCT history ORDER BY history SEPARATOR ' or ') FROM (
			SELECT GROUP_CONCAT(kind ORDER BY version) AS history FROM order_event WHERE order_id IN ('`+strings.Join(ids, "','")+`') GROUP BY order_id) AS each_order`)
		if histories != "expired,paid or paid" {
			f.t.Errorf("the histories are %s", histories)
		}
		f.expectStock(sku, 0, int64(f.races))
	},
	"a late payment is refused only if the stock has gone": func(f field) {
		gone, free := f.add("gone", 1), f.add("free", 1)
		var ids []string
		for _, sku := range []string{gone, free} {
			ids = append(ids, f.mustBuy(0, shoptest.Cart("a", sku)))
			testdb.Exec(f.t, f.db, "UPDATE orders SET expires_at = NOW(6) WHERE id = ?", ids[len(ids)-1])
		}
		testdb.Eventually(f.t, "the holds have ended", func() bool { return f.nodes[0].GetOrder(ids[1]).Status == api.StatusExpired })
		f.mustBuy(1, shoptest.Cart("b", gone))
		refused, revived := f.step(0, ids[0], "pay"), f.step(1, ids[1], "pay")
		if o := f.node(1).GetOrder(ids[0]); refused.Status != 409 || !o.NeedsRefund || o.Status != api.StatusExpired || revived.Order().Status != api.StatusPaid {
			f.t.Errorf("got %v and %v, leaving %+v", refused, revived, o)
		}
		f.expectStock(gone, 0, 1)
		f.expectStock(free, 0, 1)
	},
	"a limit spans sizes and outlasts shipping": func(f field) {
		var sizes []string
		for size := range 10 {
			sizes = append(sizes, f.add(fmt.Sprint(size), 5, func(p *api.NewProduct) { p.Group, p.LimitPerCustomer = f.sku("shoe"), new(int64(1)) }))
		}
		replies := shoptest.AtOnce(10, func(i int) shoptest.Reply { return f.buy(i, shoptest.Cart(f.sku("fan"), sizes[i])) })
		f.expect(tally{"201": 1, "limit_exceeded": 9}, replies...)
		var winner string
		for _, reply := range replies {
			winner += reply.Order().ID
		}
		f.expect(tally{"200": 2, "limit_exceeded": 1}, f.step(0, winner, "pay"), f.step(1, winner, "ship"), f.buy(1, shoptest.Cart(f.sku("fan"), sizes[0])))
	},
}

func (f field) buyMany(sku string) []string {
	order := shoptest.Cart("c", sku)
	var ids []string
	for _, reply := range shoptest.AtOnce(f.races, func(i int) shoptest.Reply { return f.buy(i, order) }) {
		ids = append(ids, shoptest.Must[api.Order](f.t, reply, 201).ID)
	}
	return ids
}
