package sheet_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/test/testdb"
)

func TestExportOrders(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(fixture("own.csv"), keep)
	s.load("sku,name,variant,price,stock\n0042,Tee,M,19.50,9\n", keep)
	book := must(order.New(s.DB, lock.New(s.DB), s.Inventory, order.Config{}))
	placed := must(book.Place(t.Context(), order.Request{
		Key: "k", Customer: "=cmd", Lines: []order.Line{{SKU: "0042", Quantity: 2}, {SKU: "LACE", Quantity: 1}},
		Contact: order.Contact{Phone: "+14155550123", ShipName: "@x", ShipAddress: "1 High St;=1+1\n-2"},
	})).Order
	// Copies, whose ids sort last, take the export past its first page.
	for step := range 9 {
		testdb.Exec(t, s.DB, `INSERT INTO orders (id, request_key, request_digest, customer, total, created_at, phone, email, ship_name, ship_address, reference, line_items)
			SELECT CONCAT('~', LEFT(SHA2(CONCAT(id, ?), 256), 20)), UNHEX(LEFT(SHA2(CONCAT(id, ?), 256), 32)), 0, 'c', total, created_at, '', '', '', '', '', line_items FROM orders`, step, step)
	}

	var out strings.Builder
	rows := records(must(&out, (sheet.Exporter{DB: s.DB}).Orders(t.Context(), &out, "USD")).String())
	if len(rows) != 1+2*512 {
		t.Fatalf("got %d rows, want a header and two for each of 512 orders", len(rows))
	}
	contact := []string{"'@x", "1 High St;'=1+1\n'-2", "'+14155550123"}
	for i, line := range [][]string{
		{"pending", "'=cmd", "'0042", "Tee", "M", "2", "19.50", "39.00", "42.25", "USD"},
		{"pending", "'=cmd", "LACE", `Laces, 48" long`, "", "1", "3.25", "3.25", "", "USD"},
	} {
		if row, want := rows[1+i], slices.Concat(line, contact); row[0] != placed.ID || !slices.Equal(row[2:15], want) {
			t.Errorf("got %q, want %q", row, want)
		}
	}
	wantNotes(t, problems(t, out.String()), "only products")
}
