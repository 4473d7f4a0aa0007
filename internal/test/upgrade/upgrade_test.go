package upgrade

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// An upgraded shop is this binary, serving the released dump.
type upgraded struct {
	recording
	dsn  string
	node *shoptest.Process
}

func TestReleasedDataOpensWhole(t *testing.T) {
	s := upgraded{dsn: Load(t)}
	text, err := os.ReadFile(recordingFile)
	must(t, err)
	must(t, json.Unmarshal(text, &s.recording))
	s.node = shoptest.Serve(t, "--dsn="+s.dsn)

	audit(t, s.dsn)
	t.Run("replies, replays, limits and tokens", s.checkReplies)
	t.Run("sessions and pages", s.checkPages)
	t.Run("codes belong to no browser", func(t *testing.T) {
		if testdb.Value[int](t, testdb.Open(t, s.dsn), "SELECT COUNT(*) FROM sms_code WHERE asker = '' AND used") != 2 {
			t.Error("the two codes that shoppers used are not as they were")
		}
	})
	t.Run("a picture is the first of its product's", func(t *testing.T) {
		if poster := s.node.Product("POSTER"); poster.Picture == "" || !slices.Equal(poster.Pictures, []string{poster.Picture}) {
			t.Errorf("it has %q and %q", poster.Picture, poster.Pictures)
		}
	})
	t.Run("search", s.checkSearch)
	t.Run("stock", s.checkStock)
	t.Run("leases", s.checkLeases)
	t.Run("queued messages", s.checkMessages)
	t.Run("next steps", s.checkSteps)
	audit(t, s.dsn)
}

func audit(t *testing.T, dsn string) {
	t.Helper()
	if got := shoptest.Run(t, "audit", "--dsn="+dsn); got.Code != 0 {
		t.Errorf("audit: %+v", got)
	}
}

func (s upgraded) checkReplies(t *testing.T) {
	for _, want := range s.Exchanges {
		got := want.send(s.node)
		call := want.Method + " " + want.Path + " " + want.Key
		if got.Status != want.Status || got.Replayed != want.Replayed {
			t.Errorf("%s: got %d (replayed: %t) %s, want %d (%t)", call, got.Status, got.Replayed, got.Reply, want.Status, want.Replayed)
			continue
		}
		compare(t, call+": ", got.Reply, want.Reply, func(field string) bool {
			// A problem's detail is prose, and Load moves the times of messages.
			return field == "detail" || strings.HasPrefix(want.Path, "/sms/") && strings.HasSuffix(field, "_at")
		})
	}
}

// compare wants every released field unchanged, and allows new ones.
func compare(t *testing.T, where string, got, want jsontext.Value, ignored func(field string) bool) {
	t.Helper()
	var gotFields, wantFields map[string]jsontext.Value
	var gotItems, wantItems []jsontext.Value
	switch {
	case want.Kind() == '{' && json.Unmarshal(got, &gotFields) == nil && json.Unmarshal(want, &wantFields) == nil:
		for field, value := range wantFields {
			if !ignored(field) {
				compare(t, where+"."+field, gotFields[field], value, ignored)
			}
		}
	case want.Kind() == '[' && got.Kind() == '[' && json.Unmarshal(got, &gotItems) == nil && json.Unmarshal(want, &wantItems) == nil && len(gotItems) == len(wantItems):
		for i := range wantItems {
			compare(t, fmt.Sprintf("%s[%d]", where, i), gotItems[i], wantItems[i], ignored)
		}
	case got.Format() != nil || want.Format() != nil || got.String() != want.String():
		t.Errorf("%s is %s, want %s", where, got, want)
	}
}

func (s upgraded) checkPages(t *testing.T) {
	for _, c := range []struct{ who, path, want string }{
		{"guest", "/", "Released Shop"},
		{"guest", "/orders/" + s.Orders["guest"], "Pay by bank transfer."},
		{"guest", "/product?sku=MUG", "€"},
		{"guest", s.Pages["picture"], string(s.Picture)},
		{"shopper", "/orders", s.Orders["shopper"]},
		{"shopper", "/orders", s.Orders["former-guest"]},
		{"mexican", "/orders", s.Orders["mexican"]},
		{"mexican", "/orders", s.Orders["mexican-api"]},
		{"admin", "/admin/settings", "Europe/Berlin"},
		{"admin", "/admin/access", "Revoke"},
		{"admin", "/admin/product?sku=SHOE-9", "Find them all in the list"},
		{"admin", "/admin/orders/" + s.Orders["shipped"], "Test Buyer"},
		{"admin", s.Pages["upload"], "UPLOADED"},
	} {
		if got := s.Browsers[c.who].get(t, s.node, c.path); got.status != http.StatusOK || !strings.Contains(got.text, c.want) {
			t.Errorf("%s, for the %s, lacks %q: %+v", c.path, c.who, c.want, got)
		}
	}
	if got := s.Browsers["guest"].checkOut(t, s.node, "third", "MUG"); !strings.Contains(got.text, "waiting to be paid") {
		t.Errorf("a guest with two unpaid orders got %+v", got)
	}
	if got := s.Browsers["mexican"].checkOut(t, s.node, "third", "SHOE-9"); !strings.Contains(got.text, "over the limit") {
		t.Errorf("a shopper at the limit got %+v", got)
	}
}

func (s upgraded) checkLeases(t *testing.T) {
	lock := func(name string) shoptest.Result {
		return shoptest.Run(t, "lock", "run", "--dsn="+s.dsn, name, "--", "printenv", "SHOP_LOCK_TOKEN")
	}
	if got := lock("nightly"); got.Code != 75 {
		t.Errorf("a lease that was held: %+v", got)
	}
	got := lock("another")
	if token, err := strconv.ParseInt(strings.TrimSpace(got.Stdout), 10, 64); err != nil || token <= s.LeaseToken {
		t.Errorf("got %+v, want a token above %d", got, s.LeaseToken)
	}
}

func (s upgraded) checkMessages(t *testing.T) {
	sink := newReceiver(t, func(string) int { return http.StatusOK })
	shoptest.Serve(t, append(sink.flags, "--dsn="+s.dsn)...)
	for id, want := range s.Messages {
		testdb.Eventually(t, id+" is delivered", func() bool {
			got, ok := sink.bodies.Load(id)
			if ok && got != want {
				t.Errorf("%s is %s, want %s", id, got, want)
			}
			return ok
		})
	}
}

func (s upgraded) checkSteps(t *testing.T) {
	for _, c := range []struct {
		order, step, body, want string
		stock, committed        int64 // changes, of MUG
	}{
		{"pending", "pay", `{"reference":"new"}`, "paid", 0, 0},
		{"pending", "ship", "", "shipped", 0, -2},
		{"pending-to-cancel", "cancel", "", "cancelled", 2, -2},
		{"paid", "pay", `{"reference":"first"}`, "paid", 0, 0},
		{"paid", "refund", "", "refunded", 2, -2},
		{"named", "ship", "", "shipped", 0, -2},
		{"shipped", "refund", `{"restock":true}`, "refunded", 2, 0},
		{"returned", "refund", `{"restock":true}`, "refunded", 0, 0},
		{"expired", "pay", "", "paid", -1, 1},
		{"needs-refund", "refund", "", "refunded", 0, 0},
		{"double-payment", "settle", "", "paid", 0, 0},
	} {
		before := s.node.Product("MUG")
		reply := s.node.Step("", s.Orders[c.order], c.step, c.body)
		order, after := reply.Order(), s.node.Product("MUG")
		if string(order.Status) != c.want || order.NeedsRefund || order.DoublePayment || after.Stock-before.Stock != c.stock || after.Committed-before.Committed != c.committed {
			t.Errorf("%+v: got %v, and MUG went from %+v to %+v", c, reply, before, after)
		}
	}
	id := s.Orders["pending-to-expire"]
	testdb.Exec(t, testdb.Open(t, s.dsn), "UPDATE orders SET expires_at = NOW() WHERE id = ?", id)
	testdb.Eventually(t, "a released hold ends", func() bool { return s.node.GetOrder(id).Status == "expired" })
}

func (s upgraded) checkSearch(t *testing.T) {
	reply, err := s.node.HTTP.Get(s.node.URL + "/?q=mugs")
	must(t, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	must(t, err)
	if !bytes.Contains(page, []byte("/product?sku=MUG")) || bytes.Contains(page, []byte("/product?sku=LAST")) {
		t.Errorf("a search for the released mug gave %s", page)
	}
}
