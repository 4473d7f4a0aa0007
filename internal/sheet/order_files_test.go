package sheet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/testdb"
)

// An orderBook is a shop that sells one product.
type orderBook struct {
	shop
	sheet.Shipper
}

func newOrderBook(t *testing.T) orderBook {
	s := newShop(t)
	s.load("sku,name,price,stock\ntee,Tee,10.00,50\n", keep)
	return orderBook{s, sheet.Shipper{Orders: must(order.New(s.DB, lock.New(s.DB), s.Inventory, order.Config{})), Inventory: s.Inventory, Catalog: s.Catalog}}
}

// order places three units with shipping and tax, for 41.61, and takes steps.
func (b orderBook) order(key string, steps ...order.Change) string {
	id := must(b.Orders.Place(b.t.Context(), order.Request{
		Key: key, Customer: "c", Lines: []order.Line{{SKU: "tee", Quantity: 3}},
		Charges: []pricing.Charge{{Kind: "shipping", Amount: 497}, {Kind: "tax", Amount: 664}},
		Contact: order.Contact{ShipName: "=1+1", Phone: "+14155550123", Address: order.Address{Line1: "1 Road", City: "Boston", Postcode: "02134", Country: "US"}},
	})).ID
	for _, step := range steps {
		step.ID = id
		_, _ = b.Orders.Apply(b.t.Context(), step) // a payment that is refused is still recorded
	}
	return id
}

func (b orderBook) table(what, from, to string) (rows []map[string]string) {
	var out strings.Builder
	exporter := sheet.Exporter{DB: b.DB, Period: must(sheet.ParsePeriod(from, to))}
	all := records(strings.TrimPrefix(must(&out, exporter.Export(b.t.Context(), &out, what, "USD")).String(), "\uFEFF"))
	for _, record := range all[1:] {
		row := map[string]string{}
		for i, name := range all[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func cents(rows []map[string]string, column string) (sum int64) {
	for _, row := range rows {
		var amount int64
		_, _ = fmt.Sscan(strings.TrimLeft(strings.NewReplacer(".", "", "-", "").Replace(row[column]), "0"), &amount)
		if strings.HasPrefix(row[column], "-") {
			amount = -amount
		}
		sum += amount
	}
	return sum
}

var pay = order.Change{Step: order.Pay, Reference: "=pay"}

func TestPaymentsAddUpToTheOrders(t *testing.T) {
	t.Parallel()
	b := newOrderBook(t)
	cancelOne := order.Change{Step: order.AddRefund, Key: "r", Units: []order.Units{{SKU: "tee", Quantity: 1}}, Reason: "@why"}
	b.order("unpaid")
	b.order("wrong", order.Change{Step: order.Pay, Amount: new(int64(100))})
	b.order("twice", pay, order.Change{Step: order.Pay, Reference: "again"}, order.Change{Step: order.Settle})
	b.order("late", order.Change{Step: order.Cancel}, pay, order.Change{Step: order.Refund})
	b.order("whole", pay, cancelOne, order.Change{Step: order.Refund})
	part := b.order("part", pay, cancelOne)
	testdb.Exec(t, b.DB, "UPDATE order_event SET happened_at = '2999-03-31 23:59:59.9' WHERE order_id = ? AND version = 3", part)

	payments, orders := b.table("payments", "", ""), b.table("orders", "", "")
	if got, want := cents(payments, "amount"), cents(orders, "paid")-cents(orders, "refunded"); got != want || got != 100+4161+2774 {
		t.Errorf("the payments add up to %d, and the orders to %d", got, want)
	}
	if tax := cents(payments, "tax"); tax != 664+443 || cents(orders, "line_total")+cents(orders, "charges") != cents(orders, "order_total") {
		t.Errorf("the tax is %d, and the orders are %v", tax, orders)
	}
	if last := orders[5]; last["order_number"] != order.Number(part) || last["cancelled"] != "1" || last["ship_postcode"] != "'02134" || orders[1]["wrong_payment"] != "true" {
		t.Errorf("got %v", orders)
	}
	march := b.table("payments", "2999-03-01", "2999/3/31")
	if len(march) != 1 || march[0]["amount"] != "-13.87" || march[0]["country"] != "US" || march[0]["reason"] != "'@why" || payments[1]["reference"] != "'=pay" {
		t.Errorf("March has %v", march)
	}
	if rest := b.table("payments", "", "2999-04-01 00:00 +01:00"); len(rest) != len(payments)-1 {
		t.Errorf("%d of %d rows are before April in Berlin", len(rest), len(payments))
	}
	yesterday, later := time.Now().AddDate(0, 0, -2).Format(time.DateOnly), time.Now().AddDate(0, 0, 2).Format(time.DateOnly)
	for _, what := range []string{"orders", "movements"} {
		if len(b.table(what, later, ""))+len(b.table(what, "", yesterday)) > 0 || len(b.table(what, yesterday, later)) != len(b.table(what, "", "")) {
			t.Errorf("the period does not narrow the %s", what)
		}
	}
	for _, bad := range [][2]string{{"01/02/2030", ""}, {"2030-02-30", ""}, {"2030-02-02", "2030-02-01"}, {"", "0001-01-01"}} {
		if _, err := sheet.ParsePeriod(bad[0], bad[1]); err == nil {
			t.Errorf("%q is taken", bad)
		}
	}
}

func TestTrackingNumbersShipOrdersOnce(t *testing.T) {
	t.Parallel()
	b := newOrderBook(t)
	one, two, three, unpaid := b.order("1", pay), b.order("2", pay), b.order("3", pay), b.order("4")
	toShip := b.table("to-ship", "", "")
	if row := toShip[0]; len(toShip) != 3 || row["order_id"] != one || row["name"] != "'=1+1" || row["postcode"] != "02134" || row["items"] != "3 x Tee (tee)" {
		t.Fatalf("got %v", toShip)
	}
	file := strings.Join([]string{
		"Labels of today", "Order ID;Order #;Tracking Number;Carrier;Status;Location",
		"77;#" + strings.ToLower(order.Number(one)) + `;"=""9400111899223197428490""";USPS;;`, two + ";;A1;;;Main", two + ";;A2;;;", "",
		three + ";;V;;Voided;", three + ";;B;;;attic", unpaid + ";;C;;;", ";00000-00000;D;;;", "",
	}, "\r\n")
	take := func() (outcomes []string) {
		parcels := must(b.Plan(t.Context(), must(sheet.ReadTracking(strings.NewReader(file))), "Post", ""))
		must(0, b.Ship(t.Context(), parcels, "test"))
		for _, p := range parcels {
			outcomes = append(outcomes, p.Skipped+p.Refused)
		}
		return outcomes
	}
	rest := []string{"the label was voided", `there is no location "attic"`, "the order is pending, and nothing of it can be shipped", `no order has the number or id "00000-00000"`}
	if got := take(); !slices.Equal(got, append([]string{"", "", "its tracking number goes with row 4"}, rest...)) {
		t.Errorf("got %q", got)
	}
	if got := take(); !slices.Equal(got, append(slices.Repeat([]string{"it was shipped with this tracking number already"}, 3), rest...)) {
		t.Errorf("the second time, got %q", got)
	}
	for id, want := range map[string]string{one: "USPS 9400111899223197428490", two: "Post A1, A2"} {
		if o := must(b.Orders.Get(t.Context(), id)); o.Status != order.Shipped || len(o.Shipments) != 1 || o.Shipments[0].Carrier+" "+o.Shipments[0].Tracking != want {
			t.Errorf("got %+v, want %s", o, want)
		}
	}
	if left := b.table("to-ship", "", ""); len(left) != 1 {
		t.Errorf("left to ship: %v", left)
	}
}

func TestOfTwoFilesForOneOrderTheFirstShips(t *testing.T) {
	t.Parallel()
	b := newOrderBook(t)
	id := b.order("1", pay)
	plan := func(tracking string) []*sheet.Parcel {
		return must(b.Plan(t.Context(), []sheet.Label{{Names: []string{id}, Tracking: tracking}}, "", ""))
	}
	first, second := plan("A"), plan("B")
	must(0, b.Ship(t.Context(), first, "one"))
	must(0, b.Ship(t.Context(), second, "other"))
	if !first[0].Ships() || !strings.Contains(second[0].Refused, "another file has shipped") {
		t.Errorf("got %+v and %+v", first[0], second[0])
	}
}

func TestALabelsLocationIsACodeBeforeItIsAName(t *testing.T) {
	t.Parallel()
	b := newOrderBook(t)
	for _, l := range []stock.Location{{Code: "annex", Name: "North"}, {Code: "north", Name: "Depot"}} {
		must(0, b.Inventory.AddLocation(t.Context(), l))
	}
	id := b.order("1", pay)
	for written, want := range map[string]string{"NORTH": "north", "depot": "north", "Annex": "annex"} {
		if got := must(b.Plan(t.Context(), []sheet.Label{{Names: []string{id}, Tracking: "A", Location: written}}, "", ""))[0].Location; got != want {
			t.Errorf("%s is taken for %s, want %s", written, got, want)
		}
	}
}

func TestTrackingNumbersThatLostDigitsAreRefused(t *testing.T) {
	t.Parallel()
	workbook := func(number float64) string {
		return asWorkbook([][]string{{"order", "tracking"}, {"x", ""}}, func(f *excelize.File) error { return f.SetCellValue(f.GetSheetName(0), "B2", number) })
	}
	for _, file := range []string{"order,tracking\nx,9.40011E+21\n", "order;tracking\nx;9,40011E+21\n", "order,tracking\nx,9400111899223190000000\n", workbook(9400111899223197428490)} {
		if _, err := sheet.ReadTracking(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), "row 2: tracking: 9") {
			t.Errorf("%.60q: %v", file, err)
		}
	}
	for file, want := range map[string]string{"order,tracking\nx,'9400111899223190000000\n": "9400111899223190000000", workbook(794644790132): "794644790132"} {
		if got := must(sheet.ReadTracking(strings.NewReader(file)))[0].Tracking; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
