package payment_test

import (
	"crypto/rand"
	"html"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { shoptest.Main(m) }

// price is that of shoptest's products.
const price = 100

// A shop is two nodes and their Stripe account, which at first sends no webhooks.
type shop struct {
	t      *testing.T
	a, b   *shoptest.Node
	stripe *fakestripe.Server
}

func withStripe(stripe *fakestripe.Server) func(*app.Config) {
	return func(c *app.Config) {
		c.PublicURL = "https://shop.example"
		c.Stripe = app.StripeFlags{Key: fakestripe.Key, WebhookSecret: fakestripe.WebhookSecret, URL: stripe.URL, Rate: 200}
	}
}

func newEmptyShop(t *testing.T, options ...func(*app.Config)) *shop {
	t.Helper()
	s, dsn := &shop{t: t, stripe: fakestripe.Start(t)}, testdb.DSN(t)
	options = append([]func(*app.Config){withStripe(s.stripe)}, options...)
	s.a, s.b = shoptest.Start(t, dsn, options...), shoptest.Start(t, dsn, options...)
	return s
}

func newShop(t *testing.T, stock int64, options ...func(*app.Config)) *shop {
	t.Helper()
	s := newEmptyShop(t, options...)
	s.a.AddProduct("MUG", stock)
	return s
}

func withEmail(server *smtptest.Server) func(*app.Config) {
	return func(c *app.Config) { c.Messaging.SMTPURL, c.Messaging.MailFrom = server.URL(), "orders@shop.example" }
}

// wantEmails waits until nothing is left to send. It then checks that each heading began one subject, and gives those emails.
func (s *shop) wantEmails(server *smtptest.Server, headings ...string) (emails []smtptest.Email) {
	s.t.Helper()
	s.eventually("no email waits", func() bool {
		return testdb.Value[int](s.t, s.a.DB, `SELECT (SELECT COUNT(*) FROM event_pending)
			+ (SELECT COUNT(*) FROM event, event_reader r WHERE r.name = ? AND first_position + size - 1 > r.read_through)
			+ (SELECT COUNT(*) FROM outbox WHERE state <> 'sent')`, outbox.Emails) == 0 && len(server.Emails()) >= len(headings)
	})
	all := server.Emails()
	for _, heading := range headings {
		if i := slices.IndexFunc(all, func(e smtptest.Email) bool { return strings.HasPrefix(e.Subject, heading) }); i >= 0 {
			emails = append(emails, all[i])
		}
	}
	if len(emails) != len(headings) || len(all) != len(headings) {
		s.t.Fatalf("want one email each for %q, got %v", headings, all)
	}
	return emails
}

func (s *shop) withWebhooks() *shop {
	s.stripe.SendWebhooks(s.a.URL, s.b.URL)
	return s
}

func (s *shop) eventually(what string, done func() bool) {
	s.t.Helper()
	testdb.Eventually(s.t, what, done)
}

// settle waits until the shop has taken up every change and notice so far, and audits it.
func (s *shop) settle() {
	s.t.Helper()
	if err := s.a.Payments.Poll(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	s.eventually("no payment work is due", func() bool {
		return testdb.Value[int](s.t, s.a.DB, `SELECT (SELECT COUNT(*) FROM event_pending)
			+ (SELECT COUNT(*) FROM event, event_reader r WHERE r.name = 'payments' AND first_position + size - 1 > r.read_through)
			+ (SELECT COUNT(*) FROM payment_order WHERE due_at <= NOW(6) OR failures > 0)`) == 0
	})
	shoptest.Audit(s.t, s.a.DB)
}

func (s *shop) problems() (whats []string) {
	s.t.Helper()
	problems, err := s.b.Payments.Problems(s.t.Context(), 10)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, p := range problems {
		whats = append(whats, p.What+": "+p.Detail)
	}
	return whats
}

// A buyer is a guest with one order, and follows no redirect.
type buyer struct {
	*shop
	id, cookie string
}

func (s *shop) buyer() *buyer {
	s.t.Helper()
	token := rand.Text()
	cart := shoptest.Cart(auth.GuestCustomer(token), "MUG")
	cart.Email = "buyer@example.com"
	reply := s.a.Place("", cart)
	if reply.Status != http.StatusCreated {
		s.t.Errorf("placing: %v", reply)
	}
	return &buyer{s, reply.Order().ID, token}
}

type reply struct {
	status int
	next   string // by a redirect or a Refresh header
	body   string
}

func (b *buyer) send(node *shoptest.Client, method, below string) reply {
	request, _ := http.NewRequest(method, node.URL+"/orders/"+b.id+below, nil)
	request.AddCookie(&http.Cookie{Name: "shop_guest", Value: b.cookie})
	response, err := node.HTTP.Transport.RoundTrip(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	_, refresh, _ := strings.Cut(response.Header.Get("Refresh"), "url=")
	return reply{response.StatusCode, response.Header.Get("Location") + refresh, html.UnescapeString(string(body))}
}

// pressPay presses Pay on one node and waits on the other. It gives the session that it led to, or "".
func (b *buyer) pressPay() string {
	b.t.Helper()
	r := b.send(b.a.Client, http.MethodPost, "/pay")
	b.eventually("the waiting page moves on", func() bool {
		if strings.Contains(r.next, "/paying") {
			r = b.send(b.b.Client, http.MethodGet, "/paying")
		}
		return !strings.Contains(r.next, "/paying")
	})
	return b.sessionAt(r.next)
}

func (b *buyer) sessionAt(address string) string {
	if u, _ := url.Parse(address); strings.HasPrefix(address, b.stripe.URL) {
		return path.Base(u.Path)
	}
	return ""
}

// paid is a buyer who has paid, and the id of the payment.
func (s *shop) paid() (*buyer, string) {
	s.t.Helper()
	b := s.buyer()
	paymentID := s.stripe.Pay(b.pressPay())
	s.settle()
	b.want(order.Paid, price, 0)
	return b, paymentID
}

func (b *buyer) order() order.Order {
	b.t.Helper()
	o, err := b.a.Orders.Get(b.t.Context(), b.id)
	if err != nil {
		b.t.Fatal(err)
	}
	return o
}

func (b *buyer) apply(change order.Change) {
	b.t.Helper()
	change.ID = b.id
	if _, err := b.b.Orders.Apply(b.t.Context(), change); err != nil {
		b.t.Fatal(err)
	}
}

func (b *buyer) refund(amount int64) {
	b.t.Helper()
	b.apply(order.Change{Step: order.AddRefund, Key: rand.Text(), Amount: &amount})
}

func (b *buyer) endHold() {
	b.t.Helper()
	testdb.Exec(b.t, b.a.DB, "UPDATE orders SET expires_at = NOW(6) WHERE id = ?", b.id)
	b.eventually("the hold ends", func() bool { return b.order().Status == order.Expired })
}

func (b *buyer) want(status order.Status, paid, refunded int64) {
	b.t.Helper()
	if o := b.order(); o.Status != status || o.Paid != paid || o.Refunded != refunded || o.NeedsRefund || o.DoublePayment || o.WrongPayment {
		b.t.Fatalf("want %s, with %d paid, %d refunded and nothing due; got %+v", status, paid, refunded, o)
	}
}

func (b *buyer) sees(text string) {
	b.t.Helper()
	if r := b.send(b.b.Client, http.MethodGet, ""); !strings.Contains(r.body, text) {
		b.t.Fatalf("the order's page lacks %q: %d %s", text, r.status, r.body)
	}
}

func (b *buyer) record() payment.Record {
	b.t.Helper()
	record, err := b.a.Payments.RecordOf(b.t.Context(), new(b.order()))
	if err != nil {
		b.t.Fatal(err)
	}
	return record
}

// wantRefunds checks every refund that Stripe has of a payment, failed ones too.
func (s *shop) wantRefunds(paymentID string, amounts ...int64) {
	s.t.Helper()
	var got []int64
	for _, refund := range s.stripe.Refunds(paymentID) {
		got = append(got, refund.Amount)
	}
	if !slices.Equal(got, amounts) {
		s.t.Fatalf("Stripe has refunds of %v, want %v", got, amounts)
	}
}

func (s *shop) wantProblems(want ...string) {
	s.t.Helper()
	if got := s.problems(); !slices.EqualFunc(got, want, strings.Contains) {
		s.t.Fatalf("the dashboard's problems are %q, want %q", got, want)
	}
}
