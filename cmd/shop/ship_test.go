package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestShipCommand(t *testing.T) {
	t.Parallel()
	dsn, path := testdb.DSN(t), filepath.Join(t.TempDir(), "labels.csv")
	node := shoptest.Start(t, dsn)
	node.AddProduct("MUG", 2)
	paid, unpaid := node.Place("", shoptest.Cart("ann", "MUG")).Order().ID, node.Place("", shoptest.Cart("bob", "MUG")).Order().ID
	node.Step("", paid, "pay", nil)
	label := "Order number,Tracking number\n" + order.Number(paid) + ",0042\n"
	for _, step := range []struct {
		file, args string
		code       int
		want       string
		shipments  int
	}{
		{label, "--dry-run", 0, "row 2: Would ship " + order.Number(paid) + " from main", 0},
		{label + unpaid + ",9.4E+21\n", "", 1, "Nothing was shipped.", 0},
		{label, "--location attic", 1, "attic", 0},
		{label + unpaid + ",0043\n", "--carrier DHL", 1, "Shipped: 1. Nothing to do: 0. Refused: 1.", 1},
		{label, "--carrier DHL", 0, "Shipped: 0. Nothing to do: 1. Refused: 0.", 1},
	} {
		if err := os.WriteFile(path, []byte(step.file), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		code := run(t.Context(), append([]string{"ship", "--dsn", dsn, path}, strings.Fields(step.args)...), console{&out, &out})
		if code != step.code || !strings.Contains(out.String(), step.want) {
			t.Fatalf("shop ship %s: exit %d, want %d and %q in:\n%s", step.args, code, step.code, step.want, &out)
		}
		o, err := node.Orders.Get(t.Context(), paid)
		if err != nil || len(o.Shipments) != step.shipments {
			t.Fatalf("shop ship %s left %+v, %v", step.args, o.Shipments, err)
		}
		for _, s := range o.Shipments {
			if o.Status != order.Shipped || s.Carrier != "DHL" || s.Tracking != "0042" {
				t.Errorf("the order is %s, with %+v", o.Status, s)
			}
		}
	}
	shoptest.Audit(t, node.DB)
}
