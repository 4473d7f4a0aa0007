package payment_test

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/fakestripe"
)

// newPublicShop is an empty shop, and the address at which its nodes answer in turn.
// The public URL must be known before the nodes listen, so it is a proxy's.
func newPublicShop(t *testing.T, options ...func(*app.Config)) (s *shop, site string) {
	proxy := httptest.NewUnstartedServer(nil)
	site = "http://" + proxy.Listener.Addr().String()
	s = newEmptyShop(t, append(options, func(c *app.Config) { c.PublicURL = site })...)
	var requests atomic.Int64
	proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		node := []string{s.a.URL, s.b.URL}[requests.Add(1)%2]
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(node, "http://")})
		r.Out.Host = r.In.Host
	}}
	proxy.Start()
	t.Cleanup(proxy.Close)
	return s, site
}

// merchant is the browser of the shop's first admin, at the dashboard.
func (s *shop) merchant() *browsertest.Browser {
	link, err := s.a.FirstAdminLink(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	desk := browsertest.New(s.t, s.a.URL)
	desk.Open(link)
	desk.Fill("#name", "Owner")
	desk.Press("Sign in")
	return desk
}

func TestPayingAndMendingARefundInABrowser(t *testing.T) {
	t.Parallel()
	s, site := newPublicShop(t)
	s.a.AddProduct("MUG", 1)
	b := s.buyer()

	phone := browsertest.New(t, site)
	phone.Phone()
	phone.Open("/")
	browsertest.Eval[string](phone, `document.cookie = "shop_guest=`+b.cookie+`"`)
	phone.Open("/orders/" + b.id)
	phone.Check("pay-order")
	phone.DisableScript()
	s.stripe.Inject(fakestripe.CreateSession, fakestripe.Hang, 1)
	phone.Press("Pay $1.00")
	phone.See("Taking you to payment")
	phone.Screenshot("pay-waiting")
	s.stripe.Heal()
	phone.See("100 usd, open")
	phone.Press("Pay")
	phone.See("Thank you for your order")
	b.want(order.Paid, price, 0)

	paymentID := b.order().Payments[0].Reference
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.Refuse, 1)
	b.refund(30)
	s.settle()
	desk := s.merchant()
	desk.See("A refund failed")
	desk.Check("pay-dashboard")
	desk.Follow("#payment-problems a")
	desk.Check("pay-refund-failed")
	desk.Press("Try the refund again")
	s.settle()
	s.wantRefunds(paymentID, 30)

	s.stripe.Dispute(paymentID, "needs_response")
	s.settle()
	desk.Phone()
	desk.Open("/admin/orders/" + b.id)
	desk.Check("pay-disputed")
	desk.Press("I have seen to this")
	s.wantProblems()
}
