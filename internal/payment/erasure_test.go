package payment_test

import (
	"net/http"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestABuyerWhoPaidOnlineIsErasedAndCanStillBeRefunded(t *testing.T) {
	t.Parallel()
	const email, street = "erased@example.com", "1 Former Street"
	var dsn string
	mail := smtptest.New(t, smtptest.Plain)
	s := newShop(t, 1, func(c *app.Config) {
		dsn, c.Messaging.SMTPURL, c.Messaging.MailFrom = c.DSN, mail.URL(), "orders@shop.example"
	})
	b := s.buyer()
	// The name is also how the ids of Stripe's payments begin.
	b.apply(order.Change{Step: order.Edit, Edit: &order.Edits{Email: new(email), ShipName: new("Pi"), ShipAddress: new(street)}})
	paymentID := s.stripe.Pay(b.pressPay())
	s.settle()
	for _, step := range []order.Step{order.Ship, order.Withdraw, order.CloseWithdrawal} {
		b.apply(order.Change{Step: step})
	}
	s.eventually("emails are sent", func() bool { return len(mail.Emails()) >= 3 })

	before := testdb.Dump(t, dsn)
	shoptest.Must[api.Erasure](t, s.a.Do(shoptest.Call{Method: "POST", Path: "/erasures", Body: api.NewErasure{Order: b.id}}), http.StatusOK)
	after := testdb.Dump(t, dsn)
	for _, text := range []string{email, street, auth.GuestCustomer(b.cookie)} {
		if !before.Has(text) || after.Has(text) {
			t.Errorf("%q is in the dump: %t before, and %t after", text, before.Has(text), after.Has(text))
		}
	}
	if o := b.order(); o.ShipName != "" || o.Payments[0].Reference != paymentID {
		t.Errorf("got %+v", o)
	}
	b.apply(order.Change{Step: order.Refund})
	s.settle()
	if got := s.stripe.Refunded(paymentID); got != price {
		t.Errorf("%d went back", got)
	}
}
