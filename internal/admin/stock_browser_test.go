package admin_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestADayInTheWarehouse(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 0, func(p *api.NewProduct) { p.Name = "Felt hat" })
	b := signedInBrowser(t, node, "Owner")
	look := func(name string) {
		b.Phone()
		b.Check("admin-warehouse-" + name + "-phone")
		b.Desktop()
		b.Screenshot("admin-warehouse-" + name)
	}
	send := func(form, button string, fields ...string) {
		b.Click("#" + form + " summary")
		for field := range slices.Chunk(fields, 2) {
			b.Fill("#"+form+"-"+field[0], field[1])
		}
		b.Press(button)
	}

	b.Open("/admin/settings")
	b.Press("Add a location")
	b.Fill("#name", "Warehouse")
	b.Press("Add the location")
	look("locations")

	b.Open(hatPage)
	send("expect", "Save what is incoming", "incoming", "7", "expected_on", "2090-03-01")
	var ids []string
	for _, name := range []string{"First Buyer", "Second Buyer", "Third Buyer"} {
		cart := shoptest.Cart(name, "hat", "hat")
		ids = append(ids, place(t, node, cart))
		node.Step("", ids[len(ids)-1], "pay", nil)
	}
	send("receive", "Add to stock", "units", "6", "location", "main")
	b.See("6 had been incoming")
	send("transfer", "Move the units", "quantity", "5", "from", "main", "to", "warehouse")
	b.See("Transferred 5 from Main to Warehouse")

	testdb.Exec(t, node.DB, "UPDATE location_stock SET counted_at = NULL")
	b.Fill("#count [name=as_of]", strconv.FormatInt(time.Now().Add(-time.Hour).UnixMicro(), 10))
	send("count", "Save the count", "on_hand", "2", "location", "warehouse")
	b.See("5 units reached the shelf")
	look("question")
	b.Click("#counted-now")
	b.Press("Save the count")
	b.See("2 short of what is sold")
	look("product")

	b.Open("/admin")
	look("dashboard")
	b.Press("Orders that cannot be filled")
	if b.See("Third Buyer"); b.Count("#rows tr") != 1 {
		t.Errorf("these go without:\n%s", b.Text("#rows"))
	}
	look("shortage")

	b.Open("/admin/orders/" + ids[0])
	b.See("Pre-order, expected 1 Mar 2090")
	b.Fill("#location", "main")
	b.Press("Mark shipped")
	b.See("does not have enough units")
	b.Fill("#location", "warehouse")
	look("order")
	b.Press("Mark shipped")
	b.Open("/admin/orders/review?step=refund&id=" + ids[0])
	b.Click("[name=restock]")
	b.Press("Confirm")
	b.Open(hatPage)
	b.See("Shipped from Warehouse by Owner")
	b.See("Returned at Main by Owner")
	if got := node.Product("hat"); got.Short != 0 || !slices.Equal(got.Locations, []api.LocationStock{{Location: "main", OnHand: 3}, {Location: "warehouse"}}) {
		t.Errorf("got %+v", got)
	}
	shoptest.Audit(t, node.DB)
}
