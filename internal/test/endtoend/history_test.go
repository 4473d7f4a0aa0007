package endtoend

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestOthersBuyWhileALongHistoryIsCounted(t *testing.T) {
	const history = 100_000
	dsn := testdb.DSN(t)
	db, node := testdb.Open(t, dsn), serveInLittleMemory(t, dsn)
	node.AddProduct("hat", 1_000_000)
	first := shoptest.Must[api.Order](t, node.Place("", shoptest.Cart("whale", "hat")), http.StatusCreated)
	const digits = "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	for i := range history / 1000 {
		testdb.Exec(t, db, `INSERT INTO orders (id, request_key, request_digest, customer, status, total, created_at, phone, email, ship_name, ship_address, reference, line_items)
			SELECT LPAD(CONCAT(?, a.n, b.n, c.n), 24, '0'), CONCAT(LEFT(request_key, 8), LPAD(CONCAT(?, a.n, b.n, c.n), 12, '0')), 0, customer, 'paid', total, created_at, '', '', '', '', '', line_items
			FROM orders, `+digits+` a, `+digits+` b, `+digits+` c WHERE id = ?`, i, i, first.ID)
	}
	limit := shoptest.Call{Method: http.MethodPatch, Path: "/products/hat", Body: map[string]int{"limit_per_customer": history + 2}}
	shoptest.Must[api.Product](t, node.Do(limit), http.StatusOK)

	whale := make(chan shoptest.Reply, 1)
	go func() { whale <- node.Place("", shoptest.Cart("whale", "hat")) }()
	others := 0
	for ; len(whale) == 0; others++ {
		shoptest.Must[api.Order](t, node.Place("", shoptest.Cart(fmt.Sprint(others), "hat")), http.StatusCreated)
	}
	// Behind the count, one order would get in before it and one after.
	if t.Logf("%d others bought meanwhile", others); others < 4 {
		t.Error("they waited for the count")
	}
	shoptest.Must[api.Order](t, <-whale, http.StatusCreated)
	if got := node.Place("", shoptest.Cart("whale", "hat")).Outcome(); got != "limit_exceeded" {
		t.Errorf("past the limit: %s", got)
	}
}
