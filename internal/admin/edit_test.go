package admin_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const (
	listPage     = "/admin/products"
	newPage      = "/admin/products/new"
	settingsPage = "/admin/settings"
)

var dropRules = catalog.Rules{LimitPerCustomer: 2, SaleStartsAt: time.Date(2090, 1, 1, 9, 0, 30, 0, time.UTC)}

func changeHat(t *testing.T, node *shoptest.Node, edit func(*catalog.Details)) {
	t.Helper()
	if _, err := node.Catalog.Update(t.Context(), "hat", 0, edit); err != nil {
		t.Fatal(err)
	}
}

// startDrop makes a shop whose hat and cap are one scheduled, limited group.
func startDrop(t *testing.T) (*shoptest.Node, client) {
	t.Helper()
	node := start(t)
	for _, sku := range []string{"hat", "cap"} {
		node.AddProduct(sku, 5, func(p *api.NewProduct) { p.Group = "hats" })
	}
	changeHat(t, node, func(d *catalog.Details) { d.Rules = dropRules })
	return node, signedIn(t, node)
}

func (c client) plan(skus ...string) reply {
	return c.post(listPage, url.Values{"action": {"plan"}, "sku": skus}).want(http.StatusOK)
}

func TestTwoPeopleSaveTheSettings(t *testing.T) {
	t.Parallel()
	node := start(t)
	c := signedIn(t, node)
	opened := c.get(settingsPage)
	save := func(changes ...string) reply {
		return c.post(settingsPage, opened.form(settingsPage, append(changes, "hold_unit", "minutes")...))
	}
	save("payment_instructions", "New bank").want(http.StatusOK)
	save("name", "Hats").want(http.StatusOK)
	asked := save("name", "Caps", "hold", "30").want(http.StatusConflict, ">Hats<", ">Caps<")
	c.post(settingsPage, asked.form(settingsPage, "keep_name", "theirs")).want(http.StatusOK)
	if s := node.Settings.Get(); s.Name != "Hats" || s.PaymentInstructions != "New bank" || s.HoldSeconds != 1800 {
		t.Errorf("got %+v", s)
	}
}

func TestAnAnsweredConflictChangesOnlyTheEditedField(t *testing.T) {
	t.Parallel()
	node, c := startDrop(t)
	opened := c.get(hatPage)
	later := dropRules.SaleStartsAt.AddDate(1, 0, 0)
	changeHat(t, node, func(d *catalog.Details) { d.Price, d.SaleStartsAt = 700, later })
	asked := c.post(hatPage, opened.form(hatPage, "price", "8")).want(http.StatusConflict, "$7.00", "$8.00")
	changeHat(t, node, func(d *catalog.Details) { d.Price = 900 })
	asked = c.post(hatPage, asked.form(hatPage)).want(http.StatusConflict, "$9.00", "$8.00")
	c.post(hatPage, asked.form(hatPage)).want(http.StatusOK, "saved")
	if hat, other := product(t, node, "hat"), product(t, node, "cap"); hat.Price != 800 || !hat.SaleStartsAt.Equal(later) || other.Rules != hat.Rules {
		t.Errorf("got %+v and %+v", hat, other)
	}
}

func TestTheDropFormKeepsWhatItWasNotGiven(t *testing.T) {
	t.Parallel()
	node, c := startDrop(t)
	node.AddProduct("sock", 1)
	opened := c.plan("hat").want(http.StatusOK, `value="2090-01-01T10:00"`, "2 per customer")
	c.post(listPage, c.plan("hat", "sock").form(listPage, "limit_per_customer", "3")).want(http.StatusOK, "each keeps its start")
	asked := c.post(listPage, opened.form(listPage, "limit_per_customer", "4")).want(http.StatusConflict, "3 per customer", "4 per customer")
	c.post(listPage, asked.form(listPage)).want(http.StatusOK, "starts on")
	hat, sock := product(t, node, "hat"), product(t, node, "sock")
	if hat.LimitPerCustomer != 4 || !hat.SaleStartsAt.Equal(dropRules.SaleStartsAt) || sock.Rules != (catalog.Rules{LimitPerCustomer: 3}) {
		t.Errorf("got %+v and %+v", hat.Rules, sock.Rules)
	}
}

func TestAChangeThatOpensASaleIsAskedFirst(t *testing.T) {
	t.Parallel()
	node, c := startDrop(t)
	node.AddProduct("sock", 1, func(p *api.NewProduct) { p.Hidden = true })
	hat := func(changes ...string) url.Values { return c.get(hatPage).form(hatPage, changes...) }
	before := product(t, node, "hat")
	for _, tc := range []struct {
		path string
		form url.Values
		want string
	}{
		{hatPage, hat("sale_starts_at", "2020-01-01T10:00"), "is in the past"},
		{hatPage, hat("sale_starts_at", ""), "2 products (cap; hat) will be on sale at once"},
		{hatPage, hat("limit_per_customer", ""), "no limit"},
		{hatPage, hat("group", ""), "leave the group"},
		{newPage, c.get(newPage).form(newPage, "sku", "new", "name", "New", "price", "1", "group", "hats", "sale_starts_at", "2020-01-01T10:00"), "on sale at once"},
		{listPage, c.plan("hat").form(listPage, "sale_starts_at", ""), "on sale at once"},
		{listPage, c.plan("hat", "sock").form(listPage, "start_now", "on"), "3 products"},
		{listPage, url.Values{"action": {"show"}, "sku": {"sock"}}, "on sale at once"},
	} {
		c.post(tc.path, tc.form).want(http.StatusConflict, tc.want)
		if now := product(t, node, "hat"); now != before || product(t, node, "cap").Rules != dropRules || !product(t, node, "sock").Hidden {
			t.Fatalf("%v changed a product before the answer", tc.form)
		}
	}
	c.post(hatPage, c.post(hatPage, hat("sale_starts_at", "")).form(hatPage)).want(http.StatusOK, "saved")
	if start := product(t, node, "cap").SaleStartsAt; !start.IsZero() {
		t.Errorf("after the answer, the group starts at %v", start)
	}
}

func TestALongListIsAskedBeforeItsFirstChange(t *testing.T) {
	t.Parallel()
	node := start(t)
	seedProducts(t, node, 300)
	testdb.Exec(t, node.DB, "UPDATE product SET hidden = TRUE, sale_starts_at = IF(sku < 'P00299', '2090-01-01', NULL)")
	c := signedIn(t, node)
	shown := func() int { return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM product WHERE NOT hidden") }
	asked := c.post(listPage, url.Values{"action": {"show"}, "all": {"on"}}).want(http.StatusConflict, "1 product (P00299)")
	before := shown()
	c.post(listPage, asked.form(listPage)).want(http.StatusOK)
	if after := shown(); before != 0 || after != 300 {
		t.Errorf("%d were shown before the answer, and %d after", before, after)
	}
}

func TestARefusedCountKeepsItsBaseline(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 149)
	c := signedIn(t, node)
	opened := c.get(hatPage)
	id := place(t, node, shoptest.Cart("buyer", "hat"))
	node.Step("", id, "pay", nil)
	node.Step("", id, "ship", nil)
	refused := c.post(hatCount, opened.form(hatCount, "on_hand", "149x")).want(http.StatusBadRequest, "the number of units")
	c.post(hatCount, refused.form(hatCount, "on_hand", "149")).want(http.StatusOK, "148 on hand")
}

func TestSizesKeepTheOrderInWhichTheyWereAdded(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 1, func(p *api.NewProduct) { p.Price = new(int64(1950)) })
	c, path := signedIn(t, node), "/admin/product/size?sku=hat"
	size := c.get(hatPage).form(path, "first_variant", "S", "variant", "M", "sku", "b", "stock", "4")
	c.post(path, size).want(http.StatusOK, "The size is added", `value="19.50"`)
	c.post(path, size).want(http.StatusConflict, "this SKU already")
	large := c.get(newPage).form(newPage, "sku", "a", "name", "hat", "price", "1", "variant", "L", "group", "HAT")
	refused := c.post(newPage, large).want(http.StatusBadRequest, "only in letter case from the group “hat”")
	c.post(newPage, refused.form(newPage, "group", "hat")).want(http.StatusOK)

	siblings, err := node.Catalog.Siblings(t.Context(), product(t, node, "hat"), 10)
	var sizes []string
	for _, p := range siblings {
		sizes = append(sizes, p.Variant)
	}
	if !slices.Equal(sizes, []string{"S", "M", "L"}) {
		t.Errorf("got %v (%v)", sizes, err)
	}
	shoptest.Audit(t, node.DB)
}

func TestNamesAreCountedInCharacters(t *testing.T) {
	t.Parallel()
	node := start(t)
	long := strings.Repeat("🎩", catalog.MaxName)
	node.AddProduct("hat", 1, func(p *api.NewProduct) { p.Name, p.Variant, p.Group = strings.Repeat("é", 200), long, long })
	if p := product(t, node, "hat"); p.Variant != long || p.Group != long {
		t.Errorf("got %+v", p)
	}
	cart := shoptest.Cart("buyer", "hat")
	cart.ShipTo, cart.Reference = api.ShipTo{Name: long, Address: long}, long
	place(t, node, cart)
	c := signedIn(t, node)
	c.post(hatPage, c.get(hatPage).form(hatPage, "name", long+"é")).want(http.StatusBadRequest, "at most 255 characters, not 256")
	c.post("/admin/access/tokens", url.Values{"name": {strings.Repeat("🎩", 64)}, "scope": {"orders"}}).want(http.StatusOK, "Made by Owner")
	for _, blank := range []string{"   ", "\u3000\u200b"} {
		if _, err := node.Catalog.Update(t.Context(), "hat", 0, func(d *catalog.Details) { d.Name = blank }); err == nil {
			t.Errorf("%q is a name", blank)
		}
	}
}

func TestALimitWithoutSMSIsPointedOut(t *testing.T) {
	t.Parallel()
	node, c := startDrop(t)
	c.get("/admin").want(http.StatusOK, "Nobody can buy products with a limit")
	c.get(hatPage).want(http.StatusOK, "Nobody can buy this")
	c.get(listPage).want(http.StatusOK, "Needs SMS")
	changeHat(t, node, func(d *catalog.Details) { d.LimitPerCustomer = 0 })
	if c.get("/admin").has("Nobody can buy") {
		t.Error("the warning outlives the limit")
	}
}

func TestSigningOutOneColleague(t *testing.T) {
	t.Parallel()
	node := start(t)
	stays, leaves, owner := signedIn(t, node), signedIn(t, node), signedIn(t, node)
	const path = "/admin/access/sign-out"
	owner.post(path, owner.get("/admin/access").form(path)).want(http.StatusOK, "That browser is signed out") // the newest other
	stays.get("/admin").want(http.StatusOK, "Signed in as")
	leaves.get("/admin/products?q=a+hat").want(http.StatusOK, "Sign in to the admin")
	if page := leaves.enter(newSecret(t, node)); page.path != "/admin/products?q=a+hat" {
		t.Errorf("signing in led to %s", page.path)
	}
}

func TestAnOpenPageOnAPhone(t *testing.T) {
	t.Parallel()
	node, _ := startDrop(t)
	b := signedInBrowser(t, node, "Phone")
	b.Phone()
	b.Open(hatPage)
	changeHat(t, node, func(d *catalog.Details) { d.Price, d.Hidden = 700, true })
	b.See("It stays hidden even then")
	b.Click("#size summary")
	b.Check("admin-edit-product")
	b.Fill("#price", "8")
	b.Fill("#limit_per_customer", "")
	b.Press("Save the product")
	b.Check("admin-edit-conflict")
	b.Press("Save these choices")
	b.Check("admin-edit-opening")
	b.Press("Yes, go on")
	b.See("The product is saved")

	b.Open(settingsPage)
	if err := (auth.Merchants{DB: node.DB}).SignOutOthers(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	b.See("Sign in to the admin")
}

func TestTheDropFormNoticesAChangeMadeWhileItWaitedForItsRows(t *testing.T) {
	t.Parallel()
	node, c := startDrop(t)
	node.AddProduct("sock", 1)
	form := c.plan("sock").form(listPage, "limit_per_customer", "4")
	colleague, err := node.DB.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer colleague.Rollback()
	if _, err := colleague.Conn().ExecContext(t.Context(), "UPDATE product SET limit_per_customer = 1, version = version + 1 WHERE sku = 'sock'"); err != nil {
		t.Fatal(err)
	}
	var saving sync.WaitGroup
	saving.Go(func() { c.post(listPage, form) })
	testdb.Eventually(t, "the form waits for the row", func() bool {
		return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%FROM product%FOR UPDATE%'") > 0
	})
	if err := colleague.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	saving.Wait()
	if limit := product(t, node, "sock").LimitPerCustomer; limit != 1 {
		t.Errorf("the colleague's limit of 1 became %d", limit)
	}
	c.post(listPage, form).want(http.StatusConflict, "1 per customer", "4 per customer")
}
