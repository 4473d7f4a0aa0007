package audit_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestFaultsInLocationsPartsAndTalliesAreFound(t *testing.T) {
	node := shoptest.Start(t, testdb.Blank(t))
	post := func(path, body string) {
		t.Helper()
		if reply := node.Do(shoptest.Call{Method: http.MethodPost, Path: path, Key: path, Body: body}); reply.Status/100 != 2 {
			t.Fatalf("%s: %v", path, reply)
		}
	}
	post("/products", `{"sku":"a","name":"a","price":100,"stock":10,"limit_per_customer":9}`)
	node.AddProduct("short", 2)
	node.AddLocation("back", "Back")
	node.Adjust("a", api.NewAdjustment{Incoming: 5})
	post("/transfers", `{"sku":"a","quantity":4,"from":"main","to":"back"}`)
	parts := "/orders/" + node.Place("", shoptest.Cart("parts", "a", "a", "a", "a")).Order().ID
	post(parts+"/pay", `{}`)
	post(parts+"/shipments", `{"lines":[{"sku":"a","quantity":2}],"location":"back"}`)
	post(parts+"/refunds", `{"cancel":[{"sku":"a","quantity":1}],"return":[{"sku":"a","quantity":1,"restock":true}]}`)
	node.Place("", shoptest.Cart("unpaid", "short", "short"))
	node.Count("short", 1, time.Time{})
	shoptest.Audit(t, node.DB)

	testdb.Exec(t, node.DB, "ALTER TABLE location_stock DROP CONSTRAINT location_not_negative")
	tables := []string{"product", "orders", "order_event", "movement", "location_stock", "shortage", "tally"}
	for _, table := range tables {
		testdb.Exec(t, node.DB, "CREATE TABLE sound_"+table+" LIKE "+table)
		testdb.Exec(t, node.DB, "INSERT INTO sound_"+table+" SELECT * FROM "+table)
	}
	const setDetail = "UPDATE order_event SET details = JSON_REPLACE(details, "
	for _, c := range []struct{ plant, want string }{
		{"UPDATE location_stock SET on_hand = on_hand + IF(location = 'back', 1, -1) WHERE sku = 'a'", `has 3 at "back", but its movements there add up to 2`},
		{"UPDATE location_stock SET on_hand = -1 WHERE location = 'back'", `has -1 at "back"`},
		{"DELETE FROM location_stock WHERE location = 'back'", "has 9 on hand, but its locations have 7"},
		{"UPDATE product SET incoming = 6, stock = stock + 1 WHERE sku = 'a'", "and 6 incoming, but its movements add up to 0 and 5"},
		{"UPDATE product SET stock = 1, deficit = 2 WHERE sku = 'short'", "has stock 1, though it is 2 short"},
		{"DELETE FROM shortage", "the list of shortages disagrees"},
		{"INSERT INTO shortage VALUES ('a')", "the list of shortages disagrees"},
		{`UPDATE movement SET items = REPLACE(items, '"count"', '"sale"')`, "a sale made it short"},
		{setDetail + "'$.shipment.lines[0].quantity', 4)", "4 were shipped, 1 cancelled and 1 returned"},
		{setDetail + "'$.refund.returned[0].quantity', 3)", "2 were shipped, 1 cancelled and 3 returned"},
		{setDetail + "'$.refund.returned[0].restock', FALSE)", "but its movements keep 2 out of stock"},
		{setDetail + "'$.refund.amount', 401)", "400 was paid for it and 401 refunded"},
		{"UPDATE order_event SET details = '[' WHERE details IS NOT NULL", "its history cannot be read"},
		{"DELETE FROM order_event WHERE kind = 'paid'", "is at version 4, but its history has 3 entries"},
		{"UPDATE orders SET total = 1", "has a total of 1, but its lines come to 400"},
		{"UPDATE orders SET status = 'shipped' WHERE customer = 'parts'", `is shipped, but 1 of "a" wait`},
		{"UPDATE orders SET status = 'paid'", "is paid, but its history leaves it pending"},
		{"UPDATE orders SET status = 'pending'", "is pending, but its history leaves it paid"},
		{"UPDATE tally SET units = 1 WHERE units = 2", "has 1 units towards the limit"},
	} {
		testdb.Exec(t, node.DB, c.plant)
		expectFinding(t, node.DB, c.plant, c.want)
		for _, table := range tables {
			testdb.Exec(t, node.DB, "DELETE FROM "+table)
			testdb.Exec(t, node.DB, "INSERT INTO "+table+" SELECT * FROM sound_"+table)
		}
	}
}
