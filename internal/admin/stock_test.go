package admin_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const (
	hatIncoming   = "/admin/product/incoming?sku=hat"
	hatTransfer   = "/admin/product/transfer?sku=hat"
	hatShortage   = "/admin/product/shortage?sku=hat"
	locationsPage = "/admin/settings/locations"
)

func shipHat(t *testing.T, node *shoptest.Node) {
	t.Helper()
	id := place(t, node, shoptest.Cart("buyer", "hat"))
	node.Step("", id, "pay", nil)
	shoptest.Must[api.Order](t, node.Step("", id, "ship", nil), http.StatusOK)
}

func TestAShopWithOneLocationNeverSeesTheWord(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 3)
	shipHat(t, node)
	id := place(t, node, shoptest.Cart("buyer", "hat"))
	node.Step("", id, "pay", nil)
	c := signedIn(t, node)
	c.post(hatCount, c.get(hatPage).form(hatCount, "on_hand", "0")).want(http.StatusOK)
	for _, path := range []string{"/admin", hatPage, hatShortage, "/admin/products", "/admin/orders/" + id, "/admin/orders/review?step=ship&id=" + id} {
		if text := c.get(path).want(http.StatusOK).text(); strings.Contains(strings.ToLower(text), "location") {
			t.Errorf("%s says:\n%s", path, text)
		}
	}
	c.get("/admin/settings").want(http.StatusOK, locationsPage)
}

func TestStockAtASecondLocation(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	c := signedIn(t, node)
	added := c.get(locationsPage).form(locationsPage, "name", "Back Room")
	c.post(locationsPage, added).want(http.StatusOK, "back-room")
	c.post(locationsPage, added).want(http.StatusOK, "The location is added")
	c.post(locationsPage, url.Values{"name": {"Attic"}, "code": {"back-room"}}).want(http.StatusConflict, "this code already")

	opened := c.get(hatPage)
	c.post(hatReceive, opened.form(hatReceive, "units", "5", "location", "back-room")).want(http.StatusOK, "Received at Back Room by Owner")
	for range 2 {
		c.post(hatTransfer, opened.form(hatTransfer, "quantity", "4", "from", "main", "to", "back-room")).want(http.StatusOK, "Transferred 4 from Main to Back Room by Owner")
	}
	c.post(hatTransfer, c.get(hatPage).form(hatTransfer, "quantity", "7", "from", "main", "to", "back-room")).want(http.StatusConflict, "more than that location has")
	c.post(hatCount, c.get(hatPage).form(hatCount, "on_hand", "9", "location", "back-room")).want(http.StatusOK, "Counted at Back Room by Owner", "Matched")
	if got := node.Product("hat").Locations; !slices.Equal(got, []api.LocationStock{{Location: "main", OnHand: 6}, {Location: "back-room", OnHand: 9}}) {
		t.Errorf("got %v", got)
	}
	shoptest.Audit(t, node.DB)
}

func TestPreordersAreReceivedOnce(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 0)
	c := signedIn(t, node)
	want := func(onHand, incoming int64) {
		t.Helper()
		if p := product(t, node, "hat"); p.OnHand() != onHand || p.Incoming != incoming || p.ExpectedOn.Format(time.DateOnly) != "2090-03-01" {
			t.Fatalf("got %+v, want %d on hand and %d incoming", p, onHand, incoming)
		}
	}
	old := c.get(hatPage)
	expected := old.form(hatIncoming, "incoming", "100", "expected_on", "2090-03-01")
	c.post(hatIncoming, expected).want(http.StatusOK, "expected 1 Mar 2090", "Incoming changed by Owner")
	c.post(hatPage, old.form(hatPage, "name", "Top hat")).want(http.StatusOK)
	want(0, 100)

	// The old page knew of nothing incoming, and would have put these units on sale a second time.
	refused := c.post(hatReceive, old.form(hatReceive, "units", "40")).want(http.StatusConflict, "from 0 to 100")
	for range 2 {
		c.post(hatReceive, refused.form(hatReceive)).want(http.StatusOK, "40 had been incoming")
	}
	c.post(hatReceive, c.get(hatPage).form(hatReceive, "units", "5", "besides", "on")).want(http.StatusOK)
	want(45, 60)

	c.post(hatIncoming, refused.form(hatIncoming, "incoming", "120", "expected_on", "2090-04-01")).want(http.StatusConflict, "from 100 to 60")
	c.post(hatReceive, c.get(hatPage).form(hatReceive, "units", "70")).want(http.StatusOK, "60 had been incoming")
	c.post(hatIncoming, expected).want(http.StatusOK)
	want(115, 0)
	shoptest.Audit(t, node.DB)
}

func TestAnOldPageAsksWhenTheShelfWasCounted(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 10)
	testdb.Exec(t, node.DB, "UPDATE location_stock SET counted_at = counted_at - INTERVAL 30 DAY")
	c := signedIn(t, node)
	countFrom := func(age time.Duration, units string) reply {
		return c.post(hatCount, c.get(hatPage).form(hatCount, "on_hand", units, "as_of", strconv.FormatInt(time.Now().Add(-age).UnixMicro(), 10)))
	}
	countFrom(8*24*time.Hour, "9").want(http.StatusConflict, "over a week old")
	countFrom(3*time.Hour, "9").want(http.StatusOK, "9 on hand")
	shipHat(t, node)

	asked := countFrom(2*time.Hour, "7").want(http.StatusConflict, "1 unit left the shelf", "The shelf has 7.", "The shelf has 6 by now")
	answers := regexp.MustCompile(`name="as_of" value="(\d+)"`).FindAllStringSubmatch(asked.body, -1)
	if p := product(t, node, "hat"); p.OnHand() != 8 || len(answers) != 2 {
		t.Fatalf("got %+v, and the answers %v", p, answers)
	}
	c.post(hatCount, asked.form(hatCount, "as_of", answers[1][1])).want(http.StatusOK, "applied on top", "6 on hand")
	c.post(hatCount, asked.form(hatCount, "as_of", answers[0][1])).want(http.StatusOK, "7 on hand")

	stale := countFrom(time.Hour, "5").want(http.StatusConflict, "Someone has counted")
	c.post(hatCount, stale.form(hatCount)).want(http.StatusOK, "5 on hand")
}

func TestAShortageNamesTheNewestOrdersThatWait(t *testing.T) {
	t.Parallel()
	node := start(t)
	node.AddProduct("hat", 20)
	var ids []string
	for range 4 {
		ids = append(ids, place(t, node, shoptest.Cart("buyer", "hat", "hat")))
	}
	node.Step("", ids[2], "cancel", nil)
	shipHat(t, node)
	c := signedIn(t, node)
	c.post(hatCount, c.get(hatPage).form(hatCount, "on_hand", "3")).want(http.StatusOK, "3 short of what is sold", hatShortage)
	c.get("/admin").want(http.StatusOK, "3 short", hatShortage)
	if got, _ := c.list("/admin/products?filter=short"); !slices.Equal(got, []string{"hat"}) {
		t.Errorf("short: %v", got)
	}
	var got []string
	for _, row := range regexp.MustCompile(`(?s)class="id" href="/admin/orders/(\w+)".*?<strong>(\d+)`).FindAllStringSubmatch(c.get(hatShortage).want(http.StatusOK).body, -1) {
		got = append(got, row[1], row[2])
	}
	if want := []string{ids[3], "2", ids[1], "1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	c.post(hatPage, c.get(hatPage).form(hatPage, "untracked", "on")).want(http.StatusOK, "Made untracked by Owner", "never sells out")
	if page := c.get("/admin"); page.has(hatShortage) || page.has("Sold out") {
		t.Errorf("an untracked product is short:\n%s", page.text())
	}
	c.post(hatPage, c.get(hatPage).form(hatPage, "untracked", "")).want(http.StatusOK, "Made tracked by Owner", "count the shelf", hatShortage)
	c.post(hatReceive, c.get(hatPage).form(hatReceive, "units", "3")).want(http.StatusOK, "short -3")
	c.get(hatShortage).want(http.StatusOK, "not short")
	shoptest.Audit(t, node.DB)
}
