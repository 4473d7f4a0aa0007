package endtoend

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// changes are the calls that change orders, on two nodes under one strategy.
type changes struct {
	*testing.T
	nodes    [2]*shoptest.Client
	strategy string
	prefix   string // of SKUs; bodies write it as @
}

func TestOrdersChangeOnTwoNodes(t *testing.T) {
	dsn := testdb.DSN(t)
	first, second := shoptest.Serve(t, "--dsn", dsn), shoptest.Serve(t, "--dsn", dsn)
	for _, strategy := range []string{"for-update", "cas", "unique-index"} {
		for name, run := range map[string]func(changes){
			"an edit keeps the last unit":    changes.keepsTheLastUnit,
			"extending races expiry":         changes.extendingRacesExpiry,
			"editing races paying":           changes.editingRacesPaying,
			"refunds add up":                 changes.refundsAddUp,
			"a shipment or refund goes once": changes.once,
			"an exchange moves no money":     changes.exchange,
		} {
			t.Run(strategy+"/"+name, func(t *testing.T) {
				run(changes{t, [2]*shoptest.Client{shoptest.NewClient(t, first.URL), shoptest.NewClient(t, second.URL)}, strategy, rand.Text()})
			})
		}
	}
	shoptest.Audit(t, testdb.Open(t, dsn))
}

func (c changes) call(node int, method, path, key, body string) shoptest.Reply {
	return c.nodes[node%2].Do(shoptest.Call{Method: method, Path: path + "?strategy=" + c.strategy, Key: key, Body: strings.ReplaceAll(body, "@", c.prefix)})
}

func (c changes) place(body string) api.Order {
	c.Helper()
	return shoptest.Must[api.Order](c, c.call(0, "POST", "/orders", rand.Text(), `{"customer":"@",`+body+`}`), http.StatusCreated)
}

func (c changes) paid(body string) string {
	c.Helper()
	return shoptest.Must[api.Order](c, c.call(1, "POST", "/orders/"+c.place(body).ID+"/pay", "", ""), http.StatusOK).ID
}

func (c changes) add(node int, id, what, body string) api.Order {
	c.Helper()
	return shoptest.Must[api.Order](c, c.call(node, "POST", "/orders/"+id+"/"+what, rand.Text(), body), http.StatusCreated)
}

func (c changes) wantStock(sku string, stock, committed int64) {
	c.Helper()
	if p := c.nodes[0].Product(c.prefix + sku); p.Stock != stock || p.Committed != committed {
		c.Errorf("%s has stock %d and committed %d, want %d and %d", sku, p.Stock, p.Committed, stock, committed)
	}
}

func (c changes) wantTally(replies []shoptest.Reply, want map[string]int) {
	c.Helper()
	if got := shoptest.Tally(replies); !maps.Equal(got, want) {
		c.Errorf("got %v, want %v", got, want)
	}
}

func (c changes) keepsTheLastUnit() {
	c.nodes[0].AddProduct(c.prefix+"last", 1)
	c.nodes[0].AddProduct(c.prefix+"sock", 10)
	path := "/orders/" + c.place(`"lines":[{"sku":"@last","quantity":1}]`).ID
	c.wantTally(shoptest.AtOnce(24, func(i int) shoptest.Reply {
		if i < 8 {
			return c.call(i, "PATCH", path, "", fmt.Sprintf(`{"lines":[{"sku":"@sock","quantity":%d},{"sku":"@last","quantity":1}]}`, i+1))
		}
		return c.nodes[i%2].Place("", shoptest.Cart("rival", c.prefix+"last"))
	}), map[string]int{"200": 8, "out_of_stock": 16})

	before := c.nodes[0].GetOrder(strings.TrimPrefix(path, "/orders/"))
	c.wantTally([]shoptest.Reply{
		c.call(0, "PATCH", path, "", `{"reference":"new","hold_seconds":5,"lines":[{"sku":"@sock","quantity":11}]}`),
		c.call(1, "PATCH", path, "", `{"version":1,"reference":"late"}`),
		c.call(1, "PATCH", path, "", `{"lines":[]}`),
		c.call(1, "PATCH", path, "", `{"lines":null}`),
	}, map[string]int{"out_of_stock": 1, "stale": 1, "invalid_request": 2})
	if after := c.nodes[1].GetOrder(before.ID); !reflect.DeepEqual(after, before) || after.Version != 9 {
		c.Errorf("refused edits took the order from %+v to %+v", before, after)
	}
	c.wantStock("last", 0, 1)
	c.wantStock("sock", 10-before.Lines[0].Quantity, before.Lines[0].Quantity)
}

// The extensions are spread over the time in which the holds end and the job finds them.
func (c changes) extendingRacesExpiry() {
	const orders = 30
	c.nodes[0].AddProduct(c.prefix+"a", orders)
	extended := shoptest.AtOnce(orders, func(i int) shoptest.Reply {
		id := c.call(i, "POST", "/orders", rand.Text(), `{"customer":"@","hold_seconds":1,"lines":[{"sku":"@a","quantity":1}]}`).Order().ID
		time.Sleep(900*time.Millisecond + time.Duration(i)*25*time.Millisecond)
		return c.call(i, "PATCH", "/orders/"+id, "", `{"hold_seconds":600}`)
	})
	marker := c.place(`"hold_seconds":1,"lines":[{"sku":"` + c.nodes[0].AddProduct(c.prefix+"b", 1).SKU + `","quantity":1}]`)
	testdb.Eventually(c, "the job has passed all those holds", func() bool { return c.nodes[0].GetOrder(marker.ID).Status == "expired" })
	var kept int64
	for _, reply := range extended {
		if reply.Status == http.StatusOK && c.nodes[0].GetOrder(reply.Order().ID).Status == "pending" {
			kept++
		} else if reply.Outcome() != "invalid_transition" {
			c.Errorf("an order is not pending after %v", reply)
		}
	}
	c.wantStock("a", orders-kept, kept)
}

func (c changes) editingRacesPaying() {
	c.nodes[0].AddProduct(c.prefix+"a", 100)
	for range 10 {
		id := c.place(`"lines":[{"sku":"@a","quantity":1}]`).ID
		replies := shoptest.AtOnce(2, func(i int) shoptest.Reply {
			if i == 0 {
				return c.call(0, "PATCH", "/orders/"+id, "", `{"lines":[{"sku":"@a","quantity":2}]}`)
			}
			return c.call(1, "POST", "/orders/"+id+"/pay", "", `{"amount":100}`)
		})
		o := c.nodes[0].GetOrder(id)
		got := fmt.Sprintln(replies[0].Outcome(), replies[1].Outcome(), o.Status, o.Total, o.Paid, o.WrongPayment)
		if got != "invalid_transition 200 paid 100 100 false\n" && got != "200 wrong_amount pending 200 100 true\n" {
			c.Errorf("got %s", got)
		}
	}
}

func (c changes) refundsAddUp() {
	c.nodes[0].AddProduct(c.prefix+"a", 3)
	id := c.paid(`"lines":[{"sku":"@a","quantity":3,"price":1000}],
		"charges":[{"kind":"discount","amount":-500},{"kind":"shipping","amount":499},{"kind":"tax","amount":571}]`)
	c.add(0, id, "shipments", `{"lines":[{"sku":"@a","quantity":2}]}`)
	const cancelOne, returnOne = `{"cancel":[{"sku":"@a","quantity":1}]}`, `{"return":[{"sku":"@a","quantity":1,"restock":true}]}`
	var got []string
	for i, body := range []string{cancelOne, returnOne, returnOne} {
		o := c.add(i, id, "refunds", body)
		got = append(got, fmt.Sprint(o.Status, " ", o.Refunds[i].Amount, o.Refunds[i].Tax, o.Paid-o.Refunded))
	}
	if want := "[shipped 1190 190 2380 shipped 1190 190 1190 refunded 1190 191 0]"; fmt.Sprint(got) != want {
		c.Errorf("got %v, want %s", got, want)
	}
	fourth := shoptest.AtOnce(3, func(i int) shoptest.Reply {
		return c.call(i, "POST", "/orders/"+id+"/refunds", rand.Text(), []string{cancelOne, returnOne, `{"amount":1}`}[i])
	})
	c.wantTally(fourth, map[string]int{"invalid_transition": 3})
	c.wantStock("a", 3, 0)
}

func (c changes) once() {
	c.nodes[0].AddProduct(c.prefix+"a", 2)
	id := c.paid(`"lines":[{"sku":"@a","quantity":2}]`)
	for _, step := range [][2]string{{"shipments", `{"lines":[{"sku":"@a","quantity":1}]}`}, {"refunds", `{"return":[{"sku":"@a","quantity":1,"restock":true}]}`}} {
		path := "/orders/" + id + "/" + step[0]
		repeats := shoptest.AtOnce(8, func(i int) shoptest.Reply { return c.call(i, "POST", path, step[0], step[1]) })
		c.wantTally(repeats, map[string]int{"201": 8})
		fresh := 0
		for _, reply := range repeats {
			if reply.Header.Get("Idempotent-Replayed") == "" {
				fresh++
			}
		}
		other := c.call(0, "POST", path, step[0], strings.Replace(step[1], "1", "2", 1))
		if fresh != 1 || other.Outcome() != "idempotency_mismatch" {
			c.Errorf("%d %s were no replays, and another under the key got %v", fresh, step[0], other)
		}
		rivals := shoptest.AtOnce(8, func(i int) shoptest.Reply { return c.call(i, "POST", path, rand.Text(), step[1]) })
		c.wantTally(rivals, map[string]int{"201": 1, "invalid_transition": 7})
	}
	if o := c.nodes[1].GetOrder(id); len(o.Shipments) != 2 || len(o.Refunds) != 2 || o.Refunded != 200 || o.Status != "refunded" {
		c.Errorf("got %+v", o)
	}
	c.wantStock("a", 2, 0)
}

func (c changes) exchange() {
	id := c.shipSize42WithSocks().ID
	another := func() string { return c.nodes[1].Place("", shoptest.Cart(c.prefix, c.prefix+"43")).Outcome() }
	before := another()
	o := c.add(1, id, "refunds", `{"return":[{"sku":"@42","quantity":1,"restock":true}],"amount":0}`)
	free := c.place(`"lines":[{"sku":"@43","quantity":1,"price":0}]`)
	if after := another(); before != "limit_exceeded" || after != before || o.Status != "shipped" || o.Refunded != 0 || free.Total != 0 {
		c.Errorf("one more gave %s and then %s, around %+v and %+v", before, after, o, free)
	}
	c.wantStock("42", 5, 0)
	c.wantStock("43", 4, 1)
	c.wantStock("sock", 4, 0)
}
