package email_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

const (
	ada     = "ada@example.com"
	shipped = `, "ship_to": {"name": "Ada <i>L</i>", "address": "Lindenweg 1\n10115 Berlin"}, "charges": [{"kind": "shipping", "amount": 490}]`
)

// everyEmail causes each kind of email, and checks that each event gives one, in the shop's language.
func (s *shop) everyEmail(l *lang.Language, address string) map[string]smtptest.Email {
	all := map[string]smtptest.Email{}
	money := func(minor int64) string { return l.Money("EUR", minor) }
	refund := func(minor int64) string { return l.Text("email.refunded", "amount", money(minor)) }
	id := s.place(address, shipped)
	all["placed"] = s.next(order.Number(id), "IBAN DE02\nKeep <this>", "3 × Hat <b>& cap</b>", money(490), money(790), site+"/orders/"+id+"/open?key=")
	s.step(id, "pay", `{"reference": "first"}`)
	s.step(id, "pay", `{"reference": "first"}`)
	all["paid"] = s.next(l.Text("email.paid", "amount", money(790)), "Ada <i>L</i>\nLindenweg 1")
	s.Step("", id, "pay", `{"reference": "second"}`)
	s.step(id, "settle", `{}`)
	all["double"] = s.next(refund(790), l.Text("email.because.double_payment"))
	s.step(id, "shipments", `{"lines": [{"sku": "A", "quantity": 1}], "carrier": "DHL", "tracking": "00340434"}`)
	all["part"] = s.next(l.Text("email.heading.partly_shipped"), "1 × Hat", "DHL", "00340434")
	s.step(id, "shipments", `{"tracking": "00340435"}`)
	all["shipped"] = s.next(l.Text("email.heading.shipped"), "2 × Hat", "00340435")
	withdrawn, err := s.Orders.Apply(s.t.Context(), order.Change{ID: id, Step: order.Withdraw})
	if err != nil {
		s.t.Fatal(err)
	}
	all["withdrawal"] = s.next(l.Text("email.withdrawal", "number", order.Number(id), "time", l.Time(withdrawn.WithdrawnAt)))
	s.step(id, "refunds", `{"return": [{"sku": "A", "quantity": 1, "restock": true}], "amount": 0}`)
	s.step(id, "refunds", `{"return": [{"sku": "A", "quantity": 1, "restock": true}], "amount": 100, "reason": "a pest"}`)
	all["refunded"] = s.next(refund(100), l.Text("order.units_returned", "units", "1 × Hat"))

	id = s.place(address, "")
	s.next()
	s.step(id, "cancel", `{}`)
	s.Step("", id, "pay", `{"reference": "late"}`)
	s.step(id, "refund", `{}`)
	all["late"] = s.next(refund(300), l.Text("email.because.needs_refund"))

	id = s.place(address, "")
	s.next()
	testdb.Exec(s.t, s.DB, "UPDATE orders SET expires_at = NOW(6) WHERE id = ?", id)
	testdb.Eventually(s.t, "the hold ends", func() bool { return s.GetOrder(id).Status == "expired" })
	all["expired"] = s.next(l.Text("email.expired"))
	return all
}

func TestEveryEmailInEveryLanguage(t *testing.T) {
	t.Parallel()
	const name = `Müller, "Hüte" <&> Co`
	s, all := start(t), map[string]smtptest.Email{}
	for _, code := range lang.Codes() {
		s.set(func(v *settings.Settings) {
			v.Name, v.Language, v.Currency, v.PaymentInstructions = name, code, "EUR", "IBAN DE02\nKeep <this>"
			v.Contact = settings.Contact{Email: "help@shop.example", Address: "Marktplatz 2\n80331 München"}
		})
		for kind, e := range s.everyEmail(lang.Get(code), code+"@example.com") {
			all[code+"-"+kind] = e
			from, _ := e.Header.AddressList("From")
			heading, _, _ := strings.Cut(e.Text, "\n")
			if len(from) != 1 || from[0].Name != name || e.To != code+"@example.com" || !strings.HasPrefix(e.Subject, heading) || e.Header.Get("Reply-To") != "<help@shop.example>" {
				t.Errorf("%s: to %s, with %v", kind, e.To, e.Header.Map())
			}
			for _, unwanted := range []string{"<b>", "<i>", "<this>", "a pest", "email."} {
				if strings.Contains(strings.ReplaceAll(e.HTML, "this email.", ""), unwanted) {
					t.Errorf("%s has %q: %s", kind, unwanted, e.HTML)
				}
			}
		}
	}
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, all[r.URL.Path[1:]].HTML) }))
	defer pages.Close()
	b := browsertest.New(t, pages.URL)
	b.Phone()
	for name := range all {
		if b.Open("/" + name); strings.HasSuffix(name, "-placed") {
			b.Check("email-" + name)
		} else {
			b.Screenshot("email-" + name)
		}
	}
}

func TestTheLinkOpensOneOrderUntilItsAddressChanges(t *testing.T) {
	t.Parallel()
	s, browser := start(t), newBrowser()
	id := s.place(ada, "")
	link := linkPath.FindString(s.next().Text)
	second := s.place(ada, "")
	secondLink := linkPath.FindString(s.next().Text)
	want := func(status int, path string) {
		t.Helper()
		if v := open(t, browser, "GET", s.other.URL+path); v.status != status || strings.Contains(v.address+v.body, link[len(link)-email.KeyLength:]) {
			t.Errorf("%s gave %d at %s, not %d", path, v.status, v.address, status)
		}
	}
	want(404, "/orders/"+id)
	want(404, "/orders/"+id+"/open?key="+strings.Repeat("0", email.KeyLength))
	want(200, link)
	want(404, strings.Replace(link, id, second, 1))
	want(200, secondLink)
	want(200, "/orders/"+id)
	open(t, browser, "POST", s.URL+"/forget")
	want(404, "/orders/"+id)

	want(200, link)
	s.call("PATCH", "/orders/"+id, `{"email": "right@example.com"}`)
	want(404, "/orders/"+id)
	want(404, link)
	s.step(id, "pay", `{}`)
	paid := s.next()
	if paid.To != "right@example.com" {
		t.Errorf("it went to %s", paid.To)
	}
	want(200, linkPath.FindString(paid.Text))
	s.call("PATCH", "/orders/"+id, `{"email": ""}`)
	want(404, linkPath.FindString(paid.Text))
}

func TestUnpaidOrdersCannotFloodAnAddressOrCarryTheirOwnWords(t *testing.T) {
	t.Parallel()
	s := start(t)
	var id string
	for i := range 3 * email.UnpaidPerDay {
		id = s.place(fmt.Sprintf([]string{"ada+%d@example.com", "A.DA+x%d@Example.COM"}[i%2], i), `, "ship_to": {"name": "Buy pills", "address": "at pills.example"}`)
	}
	emails := s.arrived()
	if len(emails) != email.UnpaidPerDay || s.count("outbox WHERE problem LIKE '%about unpaid orders%'") != 2*email.UnpaidPerDay {
		t.Errorf("%d emails came", len(emails))
	}
	for _, e := range emails {
		if strings.Contains(e.Subject+e.Text+e.HTML, "pills") {
			t.Fatalf("a stranger's words are in %s", e.Text)
		}
	}
	s.step(id, "pay", `{}`)
	s.next("Your payment")
	s.place("bob@example.com", "")
	s.next("Please pay")
	if n := s.count("outbox WHERE CONCAT(recipient, body, problem) LIKE '%@%'") + s.count("sms_quota WHERE name LIKE '%@%'"); n > 0 {
		t.Errorf("%d rows hold an address", n)
	}
}

func TestEachEmailArrivesOnceThroughAnOutage(t *testing.T) {
	t.Parallel()
	const orders = 40
	s, hung, resume := start(t), make(chan struct{}), make(chan struct{})
	s.smtp.At(smtptest.Content, func() error { return smtptest.Refusal(451) })
	s.place(ada, "")
	testdb.Eventually(t, "it is refused", func() bool { return s.count("outbox WHERE state = 'queued' AND problem LIKE '%451%'") == 1 })
	hang := sync.OnceFunc(func() { close(hung) })
	s.smtp.At(smtptest.Recipient, func() error {
		hang()
		select {
		case <-resume:
		case <-t.Context().Done():
		}
		return smtptest.ErrHangUp
	})
	<-hung
	replies := shoptest.AtOnce(orders, func(i int) shoptest.Reply {
		cart := shoptest.Cart(fmt.Sprint(i), "A")
		cart.Email = fmt.Sprintf("buyer%d@example.com", i)
		return []*shoptest.Node{s.Node, s.other}[i%2].Place("", cart)
	})
	s.smtp.Mend()
	close(resume)
	got := map[string]int{}
	for _, e := range s.arrived() {
		got[e.To]++
	}
	if shoptest.Tally(replies)["201"] != orders || len(got) != orders+1 || s.seen != orders+1 {
		t.Errorf("%v gave %v", shoptest.Tally(replies), got)
	}
}

func TestAnEmailThatMayHaveArrivedWaitsForTheMerchant(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.smtp.At(smtptest.Taken, func() error { return smtptest.ErrHangUp })
	id := s.place(ada, "")
	first := s.next("Please pay")
	s.smtp.Mend()
	s.step(id, "cancel", `{}`)
	failed := shoptest.Must[api.FailedDeliveryList](t, s.Do(shoptest.Call{Method: "GET", Path: "/deliveries/failed"}), 200).Items
	if len(failed) != 1 || failed[0].State != "unknown" || failed[0].Channel != "email" || failed[0].Recipient != id {
		t.Fatalf("%+v", failed)
	}
	s.call("POST", "/deliveries/"+failed[0].ID+"/retry", "")
	if again := s.next(); strings.Contains(again.Text, "Please pay") || again.Header.Get("Message-ID") != first.Header.Get("Message-ID") {
		t.Errorf("the second has %v and says %s", again.Header.Map(), again.Text)
	}
}

func TestWhatHappenedBeforeEmailWasSetUpIsNotSent(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	before := shoptest.Start(t, dsn)
	before.AddProduct("old", 1)
	cart := shoptest.Cart("ada", "old")
	cart.Email = ada
	id := before.Place("", cart).Order().ID
	before.Step("", id, "pay", nil)

	s := startOn(t, dsn)
	s.Place("", shoptest.Cart("no address", "A"))
	s.step(id, "ship", `{}`)
	s.next("Your order is on its way")
	if n := s.count("outbox"); n != 1 {
		t.Errorf("%d emails were queued", n)
	}
}

func TestTheDemosInboxShowsEmails(t *testing.T) {
	t.Parallel()
	node := shoptest.Start(t, testdb.DSN(t), func(c *app.Config) { c.Demo = true })
	node.AddProduct("A", 1)
	cart := shoptest.Cart("ada", "A")
	cart.Email = ada
	node.Place("", cart)
	testdb.Eventually(t, "the email is in the inbox", func() bool { return linkPath.MatchString(open(t, newBrowser(), "GET", node.URL+"/inbox").body) })
	b := browsertest.New(t, node.URL)
	b.Open("/inbox")
	b.Check("inbox-email")
	b.Press("View your order and pay")
	b.See("We are holding your order")
}
