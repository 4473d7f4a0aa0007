package upgrade

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// Each released order says what was paid, shipped and refunded, and takes the steps that its state allows.
func TestEachReleasedPaidOrderIsToShip(t *testing.T) {
	node := shoptest.Start(t, Load(t))
	paid := testdb.Value[int64](t, node.DB, "SELECT COUNT(*) FROM orders WHERE status = 'paid'")
	if work, err := node.Orders.Workload(t.Context()); err != nil || paid == 0 || work.ToShip != paid {
		t.Errorf("%d orders are paid, and the workload is %+v, %v", paid, work, err)
	}
}

func TestReleasedOrdersTakeTheNewSteps(t *testing.T) {
	dsn := Load(t)
	node := shoptest.Serve(t, "--dsn="+dsn)
	seen := map[api.Status]bool{}
	for _, o := range shoptest.Must[api.OrderList](t, node.Do(shoptest.Call{Method: "GET", Path: "/orders?limit=1000"}), http.StatusOK).Items {
		seen[o.Status] = true
		line := o.Lines[0]
		call := func(method, path, body string) shoptest.Reply {
			return node.Do(shoptest.Call{Method: method, Path: "/orders/" + o.ID + path, Key: rand.Text(), Body: body})
		}
		want := func(outcome string, reply shoptest.Reply) api.Order {
			t.Helper()
			if reply.Outcome() != outcome {
				t.Errorf("%+v got %v, want %s", o, reply, outcome)
			}
			return reply.Order()
		}
		one := fmt.Sprintf(`[{"sku":%q,"quantity":1`, line.SKU)
		ship, takeBack := `{"lines":`+one+`}]}`, `{"return":`+one+`,"restock":true}]}`

		if o.Currency == "" || (o.Paid >= o.Total && len(o.Payments) > 0) != (o.NeedsRefund || o.Status == "paid" || o.Status == "shipped" || o.Status == "refunded") {
			t.Errorf("got %+v", o)
		}
		if o.Reference != "" {
			found := shoptest.Must[api.OrderList](t, node.Do(shoptest.Call{Method: "GET", Path: "/orders?reference=" + url.QueryEscape(o.Reference)}), http.StatusOK)
			if len(found.Items) == 0 {
				t.Errorf("the reference %q finds nothing", o.Reference)
			}
		}
		want("200", call("PATCH", "", `{"metadata":{"a":"b"}}`))
		switch {
		case o.Status == "pending":
			want("200", call("PATCH", "", `{"hold_seconds":60,"lines":`+one+`,"price":7}]}`))
			want("200", call("POST", "/pay", `{"amount":7}`))
			fallthrough
		case o.Status == "paid":
			want("200", call("PATCH", "", `{"ship_to":{"name":"N","line1":"Weg 1","country":"DE"}}`))
			want("201", call("POST", "/shipments", ship))
			fallthrough
		case o.Status == "shipped":
			want("201", call("POST", "/refunds", takeBack))
			o = want("200", call("POST", "/refund", `{"restock":true}`))
		case o.NeedsRefund:
			want("201", call("POST", "/refunds", `{"amount":1}`))
			o = want("201", call("POST", "/refunds", fmt.Sprintf(`{"amount":%d}`, o.Total-1)))
		default:
			want("invalid_transition", call("POST", "/shipments", ship))
			want("invalid_transition", call("POST", "/refunds", takeBack))
			if o.Status != "refunded" {
				continue
			}
		}
		if o = want("200", call("POST", "/settle", "")); o.Status != "refunded" || o.Refunded != o.Paid || o.NeedsRefund {
			t.Errorf("in the end it is %+v", o)
		}
	}
	if len(seen) != 6 {
		t.Errorf("the dump has orders that are %v", seen)
	}
	audit(t, dsn)
}
