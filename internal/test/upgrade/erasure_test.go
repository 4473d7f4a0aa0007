package upgrade

import (
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestReleasedBuyersAreErased(t *testing.T) {
	dsn := Load(t)
	node := shoptest.Serve(t, "--dsn="+dsn)
	orders := shoptest.Must[api.OrderList](t, node.Do(shoptest.Call{Method: "GET", Path: "/orders?limit=1000"}), http.StatusOK).Items
	personal := map[string]bool{}
	for _, o := range orders {
		for _, text := range []string{o.Customer, o.Email, o.Phone, o.ShipTo.Name, o.ShipTo.Address} {
			if line, _, _ := strings.Cut(text, "\n"); len(line) > 6 {
				personal[line] = true
			}
		}
		node.Step("", o.ID, "settle", nil)
		if step := map[api.Status]string{"pending": "cancel", "paid": "refund"}[o.Status]; step != "" {
			node.Step("", o.ID, step, nil)
		} else if o.NeedsRefund {
			node.Step("", o.ID, "refund", nil)
		}
	}
	db := testdb.Open(t, dsn)
	const whole = `SELECT COUNT(*) FROM outbox WHERE body LIKE '%"customer"%'`
	before := testdb.Dump(t, dsn)
	if testdb.Value[int](t, db, whole) == 0 || len(personal) < 5 {
		t.Fatalf("the dump has no whole webhook, or few buyers: %v", personal)
	}
	queued := testdb.Value[int](t, db, "SELECT COUNT(*) FROM outbox WHERE channel = 'webhook'")
	for _, o := range orders {
		shoptest.Must[api.Erasure](t, node.Do(shoptest.Call{Method: "POST", Path: "/erasures", Body: api.NewErasure{Order: o.ID}}), http.StatusOK)
		if now := node.GetOrder(o.ID); now.Total != o.Total || now.Paid != o.Paid || now.Customer != "erased:"+o.ID {
			t.Errorf("%+v became %+v", o, now)
		}
	}
	after := testdb.Dump(t, dsn)
	for text := range personal {
		if !before.Has(text) || after.Has(text) {
			t.Errorf("%q is in the dump: %t before, and %t after", text, before.Has(text), after.Has(text))
		}
	}
	if left := testdb.Value[int](t, db, "SELECT COUNT(*) FROM outbox WHERE channel = 'webhook'"); left != queued {
		t.Errorf("%d of %d webhooks are left", left, queued)
	}
	audit(t, dsn)
}
