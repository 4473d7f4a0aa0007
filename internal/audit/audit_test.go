package audit_test

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/audit"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestEachPlantedFaultIsFoundAndLeft(t *testing.T) {
	dsn := testdb.Blank(t)
	node := shoptest.Start(t, dsn)
	node.AddProduct("a", 10)
	node.Place("", shoptest.Cart("kept", "a"))
	node.Step("", node.Place("", shoptest.Cart("cancelled", "a", "a")).Order().ID, "cancel", nil)
	if report := shoptest.Audit(t, node.DB); report.Products != 1 || report.Orders != 2 || report.Movements != 4 {
		t.Fatalf("read %+v", report)
	}
	testdb.Exec(t, node.DB, "ALTER TABLE product DROP CONSTRAINT product_not_oversold")
	testdb.Exec(t, node.DB, "ALTER TABLE orders DROP INDEX orders_once")
	tables := []string{"product", "orders", "movement"}
	for _, table := range tables {
		testdb.Exec(t, node.DB, "CREATE TABLE sound_"+table+" LIKE "+table)
		testdb.Exec(t, node.DB, "INSERT INTO sound_"+table+" SELECT * FROM "+table)
	}

	const returnAgain = "INSERT INTO movement SELECT sku, 99, delta, 11, created_at, items FROM sound_movement WHERE delta = 2; UPDATE product SET stock = 11"
	const returnAnother = "INSERT INTO product (sku, stock) VALUES ('b', 2); UPDATE product SET stock = 7 WHERE sku = 'a'; UPDATE movement SET sku = 'b' WHERE delta = 2"
	for plant, want := range map[string]string{
		"UPDATE product SET stock = -1":                          "is oversold",
		"UPDATE product SET stock = 10":                          "has stock 10, but its movements add up to 9",
		"UPDATE product SET committed = 0":                       "has 0 committed, but pending and paid orders hold 1",
		"DELETE FROM product":                                    "has movements or orders, but does not exist",
		"UPDATE movement SET delta = 9 WHERE delta = 10":         "add up to 10, but say 9",
		"DELETE FROM orders WHERE customer = 'cancelled'":        "has movements, but does not exist",
		"UPDATE orders SET request_key = '0123456789abcdef0123'": "one key made 2 orders",
		"UPDATE orders SET status = 'expired'":                   "is expired with 1 units, but its movements keep 1",
		"UPDATE orders SET line_items = '' WHERE total = 200":    "its lines cannot be read",
		returnAgain:   "is cancelled with 2 units, but its movements keep -2",
		returnAnother: "too much of one product and too little of another",
	} {
		for statement := range strings.SplitSeq(plant, "; ") {
			testdb.Exec(t, node.DB, statement)
		}
		for range 2 { // the first run must not have repaired it
			expectFinding(t, node.DB, plant, want)
		}
		for _, table := range tables {
			testdb.Exec(t, node.DB, "DELETE FROM "+table)
			testdb.Exec(t, node.DB, "INSERT INTO "+table+" SELECT * FROM sound_"+table)
		}
	}
}

func expectFinding(t *testing.T, db *store.DB, plant, want string) {
	t.Helper()
	report, err := audit.Run(t.Context(), db)
	if findings := strings.Join(report.Findings, "\n"); err != nil || report.OK() || !strings.Contains(findings, want) {
		t.Errorf("after %s: %v, found %q, want %q", plant, err, findings, want)
	}
}

func TestAnAuditDuringASaleSeesOneMoment(t *testing.T) {
	node := shoptest.Start(t, testdb.DSN(t))
	node.AddProduct("a", 1000)
	done := make(chan struct{})
	go func() {
		defer close(done)
		shoptest.AtOnce(4, func(int) bool {
			for range 40 {
				node.Step("", node.Place("", shoptest.Cart("c", "a")).Order().ID, "cancel", nil)
			}
			return true
		})
	}()
	for selling := true; selling; {
		select {
		case <-done:
			selling = false
		default:
		}
		if report := shoptest.Audit(t, node.DB); !selling && report.Orders != 160 {
			t.Errorf("read %d orders", report.Orders)
		}
	}
}
