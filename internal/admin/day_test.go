package admin_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A day is one merchant's, from an empty shop to the export of its orders, in a browser alone.
type day struct {
	*testing.T
	node *shoptest.Node
	b    *browsertest.Browser
}

func TestMerchantsDay(t *testing.T) {
	t.Parallel()
	node := start(t)
	d := day{t, node, browsertest.New(t, node.URL)}
	d.signIn()
	d.setUpShop()
	d.importHidden()
	d.scheduleDrop()
	d.watchItSell()
	d.takePaymentAndShip()
	d.export()
	shoptest.Audit(t, node.DB)
}

// check looks at the open page on a laptop and on a phone.
func check(b *browsertest.Browser, name string) {
	b.Check("admin-" + name)
	b.Phone()
	b.Check("admin-" + name + "-phone")
	b.Desktop()
}

func (d day) signIn() {
	link, err := d.node.FirstAdminLink(d.Context())
	if err != nil {
		d.Fatal(err)
	}
	d.b.Open("/admin")
	d.b.See("shop admin")
	d.b.Check("admin-signed-out")
	d.b.Open("/")
	d.b.Open(link)
	if address := browsertest.Eval[string](d.b, "location.href"); strings.Contains(address, "#") {
		d.Errorf("the secret stays in the address bar: %s", address)
	}
	d.b.Fill("#name", "Owner")
	d.b.Fill("#time_zone", "Asia/Kolkata")
	check(d.b, "sign-in")
	d.b.Press("Sign in")
	d.b.See("Set up your first sale")
	check(d.b, "empty")
}

func (d day) setUpShop() {
	d.b.Press("Name your shop and say how to pay")
	d.b.Fill("#name", "Fieldwork")
	d.b.Fill("#currency", "eur")
	d.b.Fill("#payment_instructions", "Transfer the total to our account, and give the order number.")
	d.b.Fill("#hold", "2")
	d.b.Fill("#hold_unit", "days")
	d.b.Press("Save the settings")
	d.b.See("The settings are saved")
	check(d.b, "settings")
	if hold := d.node.Hold(); hold != 48*time.Hour {
		d.Errorf("the hold is %v", hold)
	}
}

func (d day) importHidden() {
	file, _ := filepath.Abs("testdata/products_export.csv")
	d.b.Press("Import and export")
	d.b.Upload("#file", file)
	check(d.b, "files")
	d.b.Press("Upload and preview")
	d.b.See("6 new")
	check(d.b, "preview")
	if n := testdb.Value[int](d, d.node.DB, "SELECT COUNT(*) FROM product"); n != 0 {
		d.Fatalf("the preview made %d products", n)
	}
	d.b.Press("Import")
	d.b.See("The import is done")
	check(d.b, "imported")
	if n := testdb.Value[int](d, d.node.DB, "SELECT COUNT(*) FROM product WHERE hidden"); n != 6 {
		d.Fatalf("%d products are hidden, want 6", n)
	}
}

func (d day) scheduleDrop() {
	year := time.Now().Year() + 2
	d.b.Press("Go to the products")
	d.b.Click("#tick-all")
	d.b.Press("Schedule a drop")
	d.b.Fill("#sale_starts_at", fmt.Sprintf("%d-03-01T18:00", year))
	d.b.Fill("#limit_per_customer", "2")
	d.b.See("They could not sign in")
	check(d.b, "drop")
	d.b.Fill("#limit_per_customer", "")
	d.b.Press("Schedule")
	d.b.See(fmt.Sprintf("1 Mar %d, 18:00 Asia/Kolkata (UTC+05:30)", year))
	check(d.b, "products")

	p, err := d.node.Catalog.Get(d.Context(), "JACKET-M")
	if want := time.Date(year, 3, 1, 12, 30, 0, 0, time.UTC); err != nil || p.Hidden || !p.SaleStartsAt.Equal(want) {
		d.Fatalf("got %+v (%v), want it shown and starting at %v", p, err, want)
	}
	if early := d.node.Place("", shoptest.Cart("early", "JACKET-M")).Outcome(); early != "not_on_sale" {
		d.Fatalf("an early order got %s", early)
	}
}

func (d day) watchItSell() {
	d.b.Press("Dashboard")
	d.b.See("No orders yet")
	testdb.Exec(d, d.node.DB, "UPDATE product SET sale_starts_at = NOW(6)") // the day has come

	shopper := browsertest.New(d, d.node.URL)
	shopper.Open("/product?sku=CAP")
	shopper.Follow("#add")
	shopper.Open("/checkout")
	shopper.Fill("#name", "First Shopper")
	shopper.Fill("#address", "1 Quay Street\n20457 Hamburg")
	shopper.Fill("#email", "first@example.com")
	shopper.Follow("#place")
	shopper.See("Transfer the total to our account")
	d.b.See("23 left")

	for i := range 23 {
		order := shoptest.Cart(fmt.Sprint("customer-", i), "CAP", []string{"JACKET-M", "JACKET-L", "TOTE"}[i%3])
		order.ShipTo = api.ShipTo{Name: fmt.Sprint("Shopper ", i), Address: fmt.Sprint(i+2, " Quay Street\n20457 Hamburg")}
		place(d.T, d.node, order)
	}
	d.b.WaitFor(`document.querySelector("#selling").innerText.includes("Sold out") && document.querySelector("#low").innerText.includes("Wool cap")`)
	d.b.WaitFor(`document.querySelector("#workload b").innerText == "24" && document.querySelector("#rate strong").innerText != "0"`)
	check(d.b, "dashboard")
}

func (d day) takePaymentAndShip() {
	d.b.Press("Orders")
	d.b.Fill("[name=q]", "first@example")
	d.b.Press("Search")
	d.b.Press("First Shopper")
	d.b.See("1 Quay Street")
	check(d.b, "order")
	d.b.Fill("#reference", "bank line 17")
	d.b.Press("Mark paid")
	d.b.See("Paid by Owner")

	d.b.Press("Orders")
	d.b.Press("Awaiting payment")
	for row := 1; row <= 4; row++ {
		d.b.Click(fmt.Sprintf("#rows tr:nth-child(%d) input", row))
	}
	check(d.b, "orders")
	d.b.Press("Mark paid")
	d.b.Press("Confirm")
	d.b.See("4 orders marked paid")

	d.b.Press("Paid")
	d.b.Click("#tick-all")
	d.b.Press("Ship")
	d.b.See("1 Quay Street")
	check(d.b, "ship")
	d.b.Press("Confirm")
	d.b.See("5 orders marked shipped")

	d.b.Open("/admin/product?sku=CAP")
	d.b.See("Shipped")
	check(d.b, "product")
	if p := d.node.Product("CAP"); p.Stock != 0 || p.Committed != 19 {
		d.Errorf("got %+v, want stock 0 and 19 committed", p)
	}
}

func (d day) export() {
	folder := d.TempDir()
	d.b.Press("Import and export")
	browsertest.Run(d.b, "allow downloads", allowDownloads(folder))
	d.b.Click(`[aria-label="Download orders"]`)
	var files []string
	testdb.Eventually(d, "the download", func() bool {
		files, _ = filepath.Glob(filepath.Join(folder, "orders-*.csv"))
		return len(files) == 1
	})
	content, _ := os.ReadFile(files[0])
	rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	_, body, _ := strings.Cut(string(content), "\n") // the header has a column named shipped
	if err != nil || len(rows) != 1+1+2*23 || strings.Count(body, ",shipped,") != 1+2*4 {
		d.Errorf("the export has %d rows (%v):\n%s", len(rows), err, content)
	}
}

func allowDownloads(folder string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
		return err
	})
}
