package admin_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/internal/upload"
)

const delivery = "sku,name,price,stock\nhat,Hat,1.00,5\n"

// upload sends a file, and gives the path of its import.
func (c client) upload(content string) string {
	c.t.Helper()
	path, _, _ := strings.Cut(c.postFile("/admin/files", nil, "file", content).want(http.StatusOK, "Preview of").path, "?")
	return path
}

func (c client) awaitEnd(path string) (page reply) {
	c.t.Helper()
	testdb.Eventually(c.t, "the import to end", func() bool {
		page = c.get(path)
		return page.has("The import is done") || page.has("The import stopped")
	})
	return page
}

func TestADeliveryIsAddedOnceWhicheverNodeConfirmsIt(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	c := signedIn(t, node)
	clients := []client{c, c.at(shoptest.Start(t, node.Config.DSN))}
	path := c.upload(delivery + strings.Repeat("\n", 3<<20)) // in several parts

	unseen := c.post(path, c.get(path).form(path, "stock", "add")).want(http.StatusOK, "Nothing is imported yet", "gain 5 units")
	form := unseen.form(path)
	shoptest.AtOnce(6, func(i int) reply { return clients[i%2].post(path, form) })
	clients[1].awaitEnd(path).want(http.StatusOK, "The import is done")
	c.post(path, form).want(http.StatusOK, "The import is done")
	if units := node.Product("hat").Stock; units != 6 {
		t.Errorf("stock is %d, want 6", units)
	}
	c.get(hatPage).want(http.StatusOK, "Received by Owner")
	c.get(c.upload(delivery+strings.Repeat("\n", 3<<20))+"?stock=add").want(http.StatusOK, "This same file was added")
}

// A node that dies in an import leaves its upload running, and the next run of the job finds it so.
func TestAnInterruptedDeliveryIsNeverAddedTwice(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		done      int
		want      string
		hat, last int64
	}{
		"in the middle":        {1, "The import is done", 1, 6},
		"as it began or ended": {0, "interrupted as it began or as it ended", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			node := start(t)
			node.AddProduct("hat", 1)
			node.AddProduct("last", 1)
			c, file := signedIn(t, node), delivery+"last,Last,1.00,5\n"
			path := c.upload(file)
			if tc.done > 0 {
				testdb.Exec(t, node.DB, "INSERT INTO import_progress (digest, done) VALUES (UNHEX(SHA2(?, 256)), ?)", file, tc.done)
			}
			testdb.Exec(t, node.DB, "UPDATE upload SET state = 'running', stock_mode = 'add'")
			c.awaitEnd(path).want(http.StatusOK, tc.want)
			if hat, last := node.Product("hat").Stock, node.Product("last").Stock; hat != tc.hat || last != tc.last {
				t.Errorf("stock is %d and %d, want %d and %d", hat, last, tc.hat, tc.last)
			}
		})
	}
}

func TestABadFileIsExplainedAndNotKept(t *testing.T) {
	t.Parallel()
	node := start(t)
	c := signedIn(t, node)
	c.post("/admin/files", nil).want(http.StatusBadRequest, "Choose a file")
	c.postFile("/admin/files", nil, "file", "").want(http.StatusBadRequest, "the file is empty")
	c.postFile("/admin/files", nil, "file", delivery+"cap,Cap,cheap,1\nbag,Bag,2.00,many\n").want(http.StatusBadRequest, "Nothing was imported", `"cheap"`, `"many"`)
	if n := testdb.Value[int](t, node.DB, "SELECT (SELECT COUNT(*) FROM upload_part) + (SELECT COUNT(*) FROM product)"); n != 0 {
		t.Errorf("%d rows were written", n)
	}
}

func TestTheFileWinsOnlyTheConflictsThatWereShown(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	setPrice := func(price int) { testdb.Exec(t, node.DB, "UPDATE product SET price = ?", price) }
	setPrice(100)
	c := signedIn(t, node)
	path := c.upload(strings.Replace(c.get("/admin/export/products").body, ",1.00,", ",2.00,", 1))
	setPrice(300)
	shown := c.get(path+"?conflicts=file").want(http.StatusOK, "Whose values stand?", `"3.00" in the shop and "2.00" in the file`)
	setPrice(400)
	again := c.post(path, shown.form(path)).want(http.StatusOK, "Nothing is imported yet", `"4.00" in the shop`)
	c.post(path, again.form(path))
	c.awaitEnd(path).want(http.StatusOK, "price 4.00 → 2.00")
}

func TestOldUploadsAreSwept(t *testing.T) {
	t.Parallel()
	node := start(t)
	c := signedIn(t, node)
	old := c.upload(delivery)
	testdb.Exec(t, node.DB, "UPDATE upload SET changed_at = NOW() - INTERVAL 25 HOUR")
	fresh := c.upload(delivery)
	if err := (upload.Queue{DB: node.DB}).Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.get(old).want(http.StatusNotFound, "upload the file again")
	c.get(fresh).want(http.StatusOK, "1 new")
	if parts := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM upload_part"); parts != 1 {
		t.Errorf("%d parts are left, want 1", parts)
	}
}

func TestUploadsAndExportsOutlastTheServersTimeouts(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedOrders(t, node, 1)
	c := signedIn(t, node)
	// Each request starts with the server's own time used up.
	hasty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		if r.Method == http.MethodPost {
			_ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0))
		}
		node.Router.ServeHTTP(w, r)
	}))
	defer hasty.Close()
	c.site = hasty.URL
	c.upload(delivery + strings.Repeat("\n", 1<<20))
	for what, header := range map[string]string{"orders": "order_id,", "products": "sku,", "movements": "stock_after,"} {
		if got := c.get("/admin/export/"+what).want(http.StatusOK, header).header.Get("Content-Disposition"); !strings.Contains(got, `filename="`+what) {
			t.Errorf("%s is sent as %q", what, got)
		}
	}
	if c.get("/admin/settings").err == nil {
		t.Error("a usual page is not bound by the timeout either")
	}
}

func TestAFailedExportNeverLooksComplete(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedOrders(t, node, 2000)
	c := signedIn(t, node)
	spoil := func(n int) {
		testdb.Exec(t, node.DB, "UPDATE orders SET line_items = 'spoilt' WHERE id = ?", fmt.Sprintf("%024d", n))
	}
	spoil(1999)
	if got := c.get("/admin/export/orders"); !errors.Is(got.err, io.ErrUnexpectedEOF) || !got.has("THIS EXPORT IS INCOMPLETE") {
		t.Errorf("a failure in the middle ends with %v, after %q", got.err, got.body)
	}
	spoil(0)
	if got := c.get("/admin/export/orders").want(http.StatusInternalServerError); got.header.Get("Content-Disposition") != "" {
		t.Error("a failure at the start is saved as a file")
	}
}

func TestThePreviewAsksWhichColumnIsWhich(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	c, b := signedIn(t, node), signedInBrowser(t, node, "Owner")
	b.Phone()
	path, _, _ := strings.Cut(c.postFile("/admin/files", nil, "file", "Code;Nom;Prix;Reste\nBOL;Bol;4,50;7\n").want(http.StatusBadRequest, `no header for "sku"`).path, "?")
	b.Open(path + "?column=sku%3DCode&column=name%3DNom&column=price%3DPrix")
	b.See(`No column was found for "stock"`)
	browsertest.Eval[bool](b, `{ const s = document.querySelector("#column-stock"); s.value = "stock=Reste"; s.dispatchEvent(new Event("change", {bubbles: true})) }`)
	b.See("7 in stock")
	check(b, "preview-columns")
	b.Press("Import")
	b.See("The import is done")
	if p := node.Product("BOL"); p.Stock != 7 || p.Price != 450 {
		t.Errorf("got %+v", p)
	}

	path = c.upload(strings.Replace(c.get("/admin/export/products").body, ",4.50,", ",5.00,", 1))
	testdb.Exec(t, node.DB, "UPDATE product SET price = 600")
	b.Open(path)
	b.See("Whose values stand?")
	check(b, "preview-conflicts")
}

func TestThePreviewMakesLocationsAndCountsAtOne(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 12)
	c, b := signedIn(t, node), signedInBrowser(t, node, "Owner")
	b.Open(c.upload("Handle,SKU,Location,On hand\nhat,hat,Stall,2\nhat,hat,Depot,10\n") + "?stock=count")
	b.See(`A location would be made for each of "Stall", "Depot"`)
	check(b, "preview-locations")
	b.Press("Import")
	b.See("The import is done")

	counted := time.Now().UTC().Add(-time.Hour).Format("2006-01-02T15:04")
	path := c.upload("sku,stock\nhat,7\n")
	b.Phone()
	b.Open(path + "?stock=count&location=Depot&time_zone=UTC&as_of=" + counted)
	b.See("the shop has a later one")
	check(b, "preview-count")
	b.Press("Import")
	b.See("The import is done")
	b.See("the shop has a later one")

	b.Open(c.upload("sku,stock\nhat,7\n") + "?stock=count&location=Depot")
	b.Press("Import")
	b.See("on hand 12 → 9 (-3 at Depot)")
}

func TestAQueuedImportWinsNoConflictThatWasNotShown(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1)
	testdb.Exec(t, node.DB, "UPDATE product SET price = 100")
	c := signedIn(t, node)
	path := c.upload(strings.Replace(c.get("/admin/export/products").body, ",1.00,", ",2.00,", 1))
	testdb.Exec(t, node.DB, "UPDATE product SET price = 300")
	testdb.Exec(t, node.DB, "UPDATE upload SET state = 'queued', conflicts = 'file'")
	c.awaitEnd(path).want(http.StatusOK, "someone else changed it since the preview")
	if price := node.Product("hat").Price; price != 300 {
		t.Errorf("the price is %d", price)
	}
}
