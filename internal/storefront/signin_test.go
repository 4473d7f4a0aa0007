package storefront_test

import (
	"encoding/hex"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const phone, otherPhone = "+447700900123", "+447700900456"

func TestOrdersBelongToTheirShopper(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	guest, member := newShopper(t, node), newShopper(t, node)
	member.signIn(phone)
	paths := []string{guest.buy("MUG"), member.buy("MUG")}

	nobody, otherGuest, otherMember := newShopper(t, node), newShopper(t, node), newShopper(t, node)
	otherGuest.add("MUG", "1")
	otherMember.signIn(otherPhone)
	for _, stranger := range []*shopper{nobody, otherGuest, otherMember} {
		missing := stranger.get("/orders/" + strings.Repeat("0", 24)).want(http.StatusNotFound)
		for _, path := range paths {
			if stranger.get(path) != missing {
				t.Error("another's order can be told from a missing one")
			}
			stranger.get(path + "?live=1").want(http.StatusNotFound)
			stranger.post(path + "/cancel").want(http.StatusNotFound)
			stranger.post(path + "/pay").want(http.StatusNotFound)
		}
		stranger.get("/orders").want(http.StatusOK, "No orders yet")
	}
	guest.get(paths[0]).want(http.StatusOK, "Awaiting payment")
	member.get(paths[1]).want(http.StatusOK, "Awaiting payment")
	if o := node.GetOrder(idOf(paths[1])); o.Customer != phone {
		t.Errorf("the customer is %q", o.Customer)
	}
}

func TestSigningInKeepsOrdersAndCartButNoToken(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	s := newShopper(t, node)
	asGuest := s.buy("MUG")
	s.add("FERN", "2")
	planted := s.twin()

	s.signIn(phone, "guest_orders", "mine")
	s.get("/cart").want(http.StatusOK, "Potted Fern", "$56.00")
	s.get(asGuest).want(http.StatusOK)
	asMember := s.buy("POT")
	planted.get(asMember).want(http.StatusNotFound)

	elsewhere := newShopper(t, node)
	elsewhere.signIn(phone)
	elsewhere.get("/orders").want(http.StatusOK, "Enamel Mug", "Potted Fern and 1 more")
	elsewhere.post(asGuest + "/cancel").want(http.StatusSeeOther)

	before := s.twin()
	s.signIn(otherPhone)
	before.get(asMember).want(http.StatusNotFound)
	s.get(asGuest).want(http.StatusNotFound)
}

func TestSessionsWorkAndEndOnEveryNode(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	one, other := shoptest.Start(t, dsn, demo), shoptest.Start(t, dsn, demo)
	s := newShopper(t, one)
	s.signIn(phone)
	path := s.at(other).buy("SHOE-40")
	s.try("SHOE-41").want(http.StatusConflict, "Ridge Runner, First Edition is over the limit per customer")

	stored := testdb.Value[string](t, one.DB, "SELECT LOWER(HEX(CONCAT(digest, phone))) FROM session")
	for _, cookie := range s.client.Jar.Cookies(s.site()) {
		if strings.Contains(stored, hex.EncodeToString([]byte(cookie.Value))) {
			t.Errorf("the database has the cookie %s", cookie.Name)
		}
	}
	copied := s.twin().at(other)
	copied.get(path).want(http.StatusOK)
	s.post("/sign-out").want(http.StatusSeeOther)
	s.get("/orders").want(http.StatusOK, "No orders yet")
	copied.get(path).want(http.StatusNotFound)

	s.signIn(phone)
	copied.signIn(otherPhone)
	testdb.Exec(t, one.DB, "UPDATE session SET expires_at = NOW(6) WHERE phone = ?", phone)
	s.get(path).want(http.StatusNotFound)
	if err := auth.NewSessions(one.DB).Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left := testdb.Value[string](t, one.DB, "SELECT GROUP_CONCAT(phone) FROM session"); left != otherPhone {
		t.Errorf("the sweep left %s", left)
	}
}

func TestSignInRefusals(t *testing.T) {
	t.Parallel()
	s := newShopper(t, start(t, demo))
	s.post("/sign-in", "phone", "12345").want(http.StatusBadRequest, "country code")
	s.send(http.MethodPost, "/sign-in", s.get("/sign-in?limited=1").filled()).want(http.StatusBadRequest, "counted per customer")
	s.post("/sign-in", "phone", "+44 7700 900123").want(http.StatusSeeOther)
	s.get("/sign-in/code").want(http.StatusOK, phone)
	s.post("/sign-in", "phone", phone).want(http.StatusTooManyRequests, "just been sent a code", "Six-digit code")
	s.post("/sign-in/code", "phone", phone, "code", "wrong").want(http.StatusUnprocessableEntity, "The code is wrong")
	s.get("/orders").want(http.StatusOK, "As a guest")

	for next, want := range map[string]string{
		"/checkout": "/checkout", "": "/orders", "https://other.example": "/orders",
		"//other.example": "/orders", `/\other.example`: "/orders", "/\t/other.example": "/orders",
	} {
		if got := s.get("/sign-in?next=" + url.QueryEscape(next)).filled().Get("next"); got != want {
			t.Errorf("next %q leads to %q", next, got)
		}
	}
}

func TestACapThatSendsNoCodeAsksForNone(t *testing.T) {
	t.Parallel()
	node := start(t, demo, func(c *app.Config) { c.Messaging.SMSCodesPerDay = 1 })
	first := newShopper(t, node)
	first.post("/sign-in", "phone", phone).want(http.StatusSeeOther)
	testdb.Exec(t, node.DB, "INSERT INTO sms_quota SELECT day + INTERVAL 1 DAY, name, used FROM sms_quota") // should midnight pass
	newShopper(t, node).post("/sign-in", "phone", phone).want(http.StatusTooManyRequests, "asked for elsewhere", "Mobile number")
	newShopper(t, node).post("/sign-in", "phone", otherPhone).want(http.StatusTooManyRequests, "all its codes for today", "Mobile number")

	testdb.Exec(t, node.DB, "UPDATE sms_code SET created_at = created_at - INTERVAL 61 SECOND")
	first.post("/sign-in", "phone", phone).want(http.StatusTooManyRequests, "all its codes for today", "Six-digit code")
}

func TestOlderOrdersAreOnLaterPages(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	s := newShopper(t, node)
	oldest := s.buy("FERN")
	s.signIn(phone, "guest_orders", "mine")
	for range 20 {
		node.Place("", shoptest.Cart(phone, "MUG"))
	}
	first := s.get("/orders").want(http.StatusOK, "Older orders")
	next := regexp.MustCompile(`href="(/orders\?before=[^"]+)"`).FindStringSubmatch(first.body)[1]
	if last := s.get(next).want(http.StatusOK); strings.Contains(first.body, oldest) || !strings.Contains(last.body, oldest) || strings.Contains(last.body, "Enamel Mug") {
		t.Errorf("the pages are %s and %s", first.text(), last.text())
	}
}

func TestAGuestsOrdersAreNotTheNextPersons(t *testing.T) {
	t.Parallel()
	s := newShopper(t, start(t, demo))
	path := s.buy("MUG")
	s.post("/sign-in", "phone", phone)
	s.get("/sign-in/code").want(http.StatusOK, "Was that you?")
	testdb.Eventually(t, "the first code arrives", func() bool { return code.MatchString(s.get("/inbox").body) })
	s.signIn(phone, "guest_orders", "other")
	s.get(path).want(http.StatusNotFound)
	s.post(path + "/cancel").want(http.StatusNotFound)
	s.get("/orders").want(http.StatusOK, "No orders yet")

	s.post("/sign-out")
	s.get(path).want(http.StatusOK, "Awaiting payment")
	s.add("FERN", "1")
	s.post("/forget").want(http.StatusSeeOther)
	s.get(path).want(http.StatusNotFound)
	if left := s.client.Jar.Cookies(s.site()); len(left) > 0 {
		t.Errorf("the browser still has %v", left)
	}
}

func TestACodeThatIsOfNoUseIsNotAskedFor(t *testing.T) {
	t.Parallel()
	node := start(t, demo)
	s, stranger := newShopper(t, node), newShopper(t, node)
	s.post("/sign-in", "phone", phone).want(http.StatusSeeOther)
	guess := func(who *shopper) (last reply) {
		for range 5 {
			last = who.post("/sign-in/code", "phone", phone, "code", "wrong")
		}
		return last
	}
	guess(stranger)
	s.get("/sign-in/code").want(http.StatusOK, "Look for a text")
	guess(s).want(http.StatusUnprocessableEntity, "no code for "+phone+" that still works")
	s.post("/sign-in", "phone", phone).want(http.StatusTooManyRequests, "no longer works; ask again in", "Mobile number")

	s.post("/sign-in", "phone", otherPhone).want(http.StatusSeeOther)
	testdb.Eventually(t, "the provider has answered", func() bool {
		return testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM outbox WHERE state = 'queued'") == 0
	})
	testdb.Exec(t, node.DB, "UPDATE outbox SET state = 'failed'")
	s.get("/sign-in/code").want(http.StatusOK, "could not be sent")
	s.post("/sign-in", "phone", otherPhone).want(http.StatusTooManyRequests, "could not be sent", "Mobile number")
	s.post("/sign-in", "phone", "+44 909 879 0123").want(http.StatusBadRequest, "premium-rate")
}
