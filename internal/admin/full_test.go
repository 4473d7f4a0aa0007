package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A tablespace that may not grow gives the error of a full disk, and takes no privilege to set up.
func TestAFullDiskFailsReadinessAndShowsOnTheDashboard(t *testing.T) {
	t.Parallel()
	server := testdb.NewServer(t, "--innodb-data-file-path=ibdata1:24M", "--innodb-file-per-table=0", "--loose-innodb-undo-tablespaces=2")
	node := shoptest.Start(t, server.DSN())
	node.AddProduct("a", 1_000_000)
	c := signedIn(t, node)
	b := signedInBrowser(t, node, "Phone")
	b.Phone()
	c.get("/readyz").want(http.StatusOK)
	// Rows that fit into a page: MariaDB 10.11 crashes when a longer one finds no room.
	server.Exec("CREATE TABLE shop.filler (id INT PRIMARY KEY AUTO_INCREMENT, bytes VARBINARY(7000))")
	for rows := 64; rows > 0; {
		insert := "INSERT INTO shop.filler (bytes) VALUES ('')" + strings.Repeat(", (REPEAT('x', 7000))", rows)
		if _, err := server.Root.ExecContext(t.Context(), insert); err != nil {
			rows /= 4
		}
	}

	orders := 0
	testdb.Eventually(t, "an order finds no room", func() bool {
		orders++
		cart := shoptest.Cart(fmt.Sprint(orders, strings.Repeat("c", 50)), "a")
		return node.Once(shoptest.Call{Method: http.MethodPost, Path: "/orders", Key: fmt.Sprint(orders), Body: cart}).Status == http.StatusServiceUnavailable
	})
	testdb.Eventually(t, "the node is not ready", func() bool { return c.get("/readyz").status == http.StatusServiceUnavailable })
	c.get("/admin").want(http.StatusOK, "Orders are failing: the database's disk is full")
	b.Open("/admin")
	b.Check("admin-dashboard-disk-full")
}
