package admin_test

import (
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shop/shop/internal/admin"
	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const markup = `"></title></textarea><i id=planted>`

// plantMarkup puts markup in all that a shopper, a file or a program can name, and gives an order and an upload.
func plantMarkup(t *testing.T, node *shoptest.Node) (orderID, upload string) {
	t.Helper()
	for _, sku := range []string{markup, "sibling"} {
		node.AddProduct(sku, 3, func(p *api.NewProduct) { p.Name, p.Variant, p.Group, p.Description = markup, markup, markup, markup })
	}
	cart := shoptest.Cart(markup, markup)
	cart.ShipTo, cart.Reference = api.ShipTo{Name: markup, Address: markup}, markup
	orderID = place(t, node, cart)
	for _, reference := range []string{markup, "second"} {
		node.Step("", orderID, "pay", map[string]string{"reference": reference})
	}
	_, err := node.Tokens.Create(t.Context(), markup, "orders", markup)
	if err := errors.Join(err, node.Settings.Update(t.Context(), func(s *settings.Settings) { s.Name, s.PaymentInstructions = markup, markup })); err != nil {
		t.Fatal(err)
	}
	addFailedMessage(t, node, markup)
	cell := `"` + strings.ReplaceAll(markup, `"`, `""`) + `"`
	return orderID, signedIn(t, node).upload("sku,name,price\n" + cell + "," + cell + ",9.00\n")
}

func addFailedMessage(t *testing.T, node *shoptest.Node, problem string) {
	t.Helper()
	testdb.Exec(t, node.DB, `INSERT INTO outbox (id, channel, kind, recipient, body, state, problem, created_at, due_at, life)
		VALUES (?, 'notice', 'order.paid', '+14155550100', 'Paid', 'failed', ?, NOW(6), NOW(6), 0)`, outbox.NewID(), problem)
}

// Together with the merchant's day, this puts every page before axe-core.
func TestMarkupIsTextOnEveryPage(t *testing.T) {
	t.Parallel()
	node := start(t)
	id, upload := plantMarkup(t, node)
	b, quoted := signedInBrowser(t, node, markup), url.QueryEscape(markup)
	inspect := func(name string, withAxe bool) {
		// Two pages have the shop's name alone, which stands outside main.
		if b.Count("#planted") > 0 || !strings.Contains(b.Text("main"), markup[1:]) && name != "settings" && name != "refused" {
			t.Errorf("%s does not show the markup as text:\n%s", name, b.Text("main"))
		}
		if withAxe {
			b.Check("admin-markup-" + name)
		}
	}
	b.Phone()
	for _, page := range []struct {
		name, path string
		withAxe    bool
	}{
		{"dashboard", "/admin", true},
		{"order", "/admin/orders/" + id, true},
		{"messages", "/admin/messages", true},
		{"access", "/admin/access", true},
		{"problem", "/admin/product?sku=" + url.QueryEscape(markup[1:]), true},
		{"orders", "/admin/orders?q=" + quoted, false},
		{"review", "/admin/orders/review?step=ship&id=" + id, false},
		{"left-out", "/admin/orders/review?step=cancel&id=" + id, false},
		{"product", "/admin/product?sku=" + quoted, false},
		{"preview", upload, false},
		{"settings", "/admin/settings", false},
		{"products", "/admin/products?q=" + quoted, false},
	} {
		b.Open(page.path)
		inspect(page.name, page.withAxe)
	}
	b.Click("#tick-all")
	b.Press("Schedule a drop")
	inspect("drop", false)

	b.Open("/admin/products/new")
	for field, value := range map[string]string{"#sku": "new", "#name": markup, "#price": markup[1:]} {
		b.Fill(field, value)
	}
	b.Press("Add the product")
	inspect("new-product", true)

	b.Open("/admin/orders/review?step=ship&id=" + id)
	node.Step("", id, "refund", nil)
	b.Press("Confirm")
	inspect("refused", true)
}

// photo is a JPEG of 4 by 2 pixels that was taken on its side, with a place in each spot where cameras put one.
func photo() string {
	var plain strings.Builder
	_ = jpeg.Encode(&plain, image.NewGray(image.Rect(0, 0, 4, 2)), nil)
	segment := func(marker, body string) string {
		return "\xFF" + marker + string([]byte{0, byte(len(body) + 2)}) + body
	}
	exif := "Exif\x00\x00II*\x00\x08\x00\x00\x00\x02\x00" +
		"\x0E\x01\x02\x00\x04\x00\x00\x00HOME" + "\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00" + "\x00\x00\x00\x00"
	return "\xFF\xD8" + segment("\xE1", exif) + segment("\xE1", "<xmp>HOME</xmp>") + segment("\xE2", "HOME") +
		segment("\xEB", "HOME") + segment("\xED", "HOME") + segment("\xFE", "HOME") + plain.String()[2:] + "HOME"
}

func TestAPhotoLosesItsPlaceAndStaysUpright(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	file := filepath.Join(t.TempDir(), "photo.jpg")
	if err := os.WriteFile(file, []byte(photo()), 0o600); err != nil {
		t.Fatal(err)
	}
	b := signedInBrowser(t, node, "Owner")
	b.Open(hatPage)
	b.Upload("#picture_file", file)
	b.Press("Save the product")
	b.WaitFor(`document.querySelector(".preview").naturalWidth > 0`)
	if height := browsertest.Eval[int](b, `document.querySelector(".preview").naturalHeight`); height != 4 {
		t.Errorf("the photo is %d high, want 4", height)
	}
	if newClient(t, node).get(product(t, node, "hat").Picture).want(http.StatusOK).has("HOME") {
		t.Error("the public picture says where it was taken")
	}
	for end := range len(photo()) - len("HOME") {
		if _, err := catalog.NewPictures(node.DB).Add(t.Context(), strings.NewReader(photo()[:end])); err == nil {
			t.Fatalf("a photo that breaks off after %d bytes was taken", end)
		}
	}
}

func TestASearchGoesOnByItself(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedOrders(t, node, 3*order.SearchWindow)
	testdb.Exec(t, node.DB, "UPDATE orders SET ship_name = 'Needle' WHERE customer IN ('c1', ?)", fmt.Sprint("c", order.SearchWindow*7/5))
	b := signedInBrowser(t, node, "Owner")
	b.Open("/admin/orders?q=needle")
	b.WaitFor(`document.querySelectorAll("#rows tr").length == 2 && !document.querySelector("#pager").children.length`)
	b.Open("/admin/orders?q=nobody")
	b.See("No order matches")

	b.DisableScript()
	b.Open("/admin/orders?q=needle")
	b.Press("Keep searching")
	b.See("Needle")
}

func TestSigningInWithoutScripts(t *testing.T) {
	t.Parallel()
	node := start(t)
	b, link := browsertest.New(t, node.URL), node.URL+admin.LinkPath(newSecret(t, node))
	b.DisableScript()
	b.Open(link)
	b.Fill("#link", link)
	b.Fill("#name", "Owner")
	b.DoubleClick("#sign-in button")
	b.See("Set up your first sale")
}

func TestDashboardRetriesAMessageAndNamesTheCap(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Demo, c.Messaging.SMSCodesPerDay = true, 1 })
	addFailedMessage(t, node, "the provider was down")
	node.Do(shoptest.Call{Method: http.MethodPost, Path: "/sms/codes", Body: map[string]string{"phone": "+14155550101"}})
	c, retry := signedIn(t, node), "/admin/messages/retry"
	form := c.get("/admin").want(http.StatusOK, "the provider was down", "No shopper can sign in until midnight").form(retry)
	for range 2 {
		if page := c.post(retry, form).want(http.StatusOK, "Sending again"); page.path != "/admin" || page.has("the provider was down") {
			t.Errorf("after a retry, %s shows:\n%s", page.path, page.text())
		}
	}
	testdb.Eventually(t, "the text to be sent", func() bool {
		return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM outbox WHERE kind = 'order.paid' AND state = 'sent'") == 1
	})
	c.get("/admin/messages").want(http.StatusOK, "1 of 1")
}
