package payment_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/fakestripe"
)

func TestPayingAndMendingARefundInABrowser(t *testing.T) {
	t.Parallel()
	// The public URL must be known before the nodes listen, so it is a proxy's.
	proxy := httptest.NewUnstartedServer(nil)
	site := "http://" + proxy.Listener.Addr().String()
	s := newShop(t, 1, func(c *app.Config) { c.PublicURL = site })
	target, err := url.Parse(s.a.URL)
	if err != nil {
		t.Fatal(err)
	}
	b := s.buyer()
	proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.AddCookie(&http.Cookie{Name: "shop_guest", Value: b.cookie})
	}}
	proxy.Start()
	t.Cleanup(proxy.Close)

	phone := browsertest.New(t, site)
	phone.Phone()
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
	link, err := s.a.FirstAdminLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	desk := browsertest.New(t, s.a.URL)
	desk.Open(link)
	desk.Fill("#name", "Owner")
	desk.Press("Sign in")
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
