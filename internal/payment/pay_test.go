package payment_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestOnePaymentHoweverTheNewsComes(t *testing.T) {
	t.Parallel()
	for name, tell := range map[string]func(b *buyer){
		"webhooks and the return page, together and twice": func(b *buyer) {
			e := b.stripe.Events()[0]
			shoptest.AtOnce(8, func(i int) int {
				node := []*shoptest.Node{b.a, b.b}[i%2]
				if i < 4 {
					return fakestripe.Deliver(node.URL, e)
				}
				return b.send(node.Client, http.MethodGet, "/return").status
			})
		},
		"a webhook, while Stripe fails and hangs": func(b *buyer) {
			b.stripe.Inject(fakestripe.ListEvents, fakestripe.Fail, fakestripe.Always)
			b.stripe.Inject(fakestripe.GetSession, fakestripe.Fail, 1)
			b.stripe.Inject(fakestripe.GetSession, fakestripe.Hang, 1)
			if status := fakestripe.Deliver(b.b.URL, b.stripe.Events()[0]); status != http.StatusOK {
				b.t.Fatalf("the webhook got %d", status)
			}
			b.eventually("a call hangs", func() bool { return b.stripe.Calls(fakestripe.GetSession) == 2 })
			b.stripe.Heal()
		},
		"the return page alone": func(b *buyer) {
			b.stripe.Inject(fakestripe.ListEvents, fakestripe.Fail, fakestripe.Always)
			b.eventually("the return page moves on", func() bool { return b.send(b.b.Client, http.MethodGet, "/return").status == http.StatusSeeOther })
			b.stripe.Heal()
		},
		"polling alone": func(*buyer) {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			smtp := smtptest.New(t, smtptest.Plain)
			b := newShop(t, 1, withEmail(smtp)).buyer()
			paymentID := b.stripe.Pay(b.pressPay())
			tell(b)
			b.eventually("the order is paid", func() bool { return b.order().Status == order.Paid })
			b.settle()
			b.want(order.Paid, price, 0)
			b.wantEmails(smtp, lang.Get("en").Text("email.heading.placed"), lang.Get("en").Text("email.heading.paid"))
			feed, err := b.a.Feed.Read(t.Context(), "", 10, "order.paid")
			if o := b.order(); err != nil || len(feed.Events) != 1 || len(o.Events) != 1 || o.Payments[0].Reference != paymentID {
				t.Errorf("the feed has %v (%v), and the history %+v", feed.Events, err, o.Events)
			}
		})
	}
}

func TestARefundsWebhookOvertakesThatOfItsPayment(t *testing.T) {
	t.Parallel()
	b := newShop(t, 1).buyer()
	b.stripe.Inject(fakestripe.ListEvents, fakestripe.Fail, fakestripe.Always)
	b.stripe.RefundInDashboard(b.stripe.Pay(b.pressPay()), 30)
	for _, e := range slices.Backward(b.stripe.Events()) {
		fakestripe.Deliver(b.a.URL, e)
	}
	b.eventually("the refund is recorded", func() bool { return b.order().Refunded > 0 })
	b.want(order.Paid, price, 30)
}

func TestAnUnsignedWebhookIsRefused(t *testing.T) {
	t.Parallel()
	b := newShop(t, 1).buyer()
	b.stripe.Inject(fakestripe.ListEvents, fakestripe.Fail, fakestripe.Always)
	b.stripe.Pay(b.pressPay())
	e := b.stripe.Events()[0]
	statuses := []int{
		fakestripe.DeliverSigned(b.a.URL, e, "whsec_other", time.Now()),
		fakestripe.DeliverSigned(b.a.URL, e, "", time.Now()),
		fakestripe.DeliverSigned(b.a.URL, e, fakestripe.WebhookSecret, time.Now().Add(-time.Hour)),
	}
	if stored := testdb.Value[int](t, b.a.DB, "SELECT COUNT(*) FROM payment_notice"); stored != 0 || !slices.Equal(statuses, []int{400, 400, 400}) {
		t.Errorf("got %v, and %d notices", statuses, stored)
	}
}

func TestAPaymentAsTheHoldEndsIsRefunded(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1).withWebhooks()
	late := s.buyer()
	session := late.pressPay()
	s.stripe.Inject(fakestripe.ExpireSession, fakestripe.Hang, fakestripe.Always)
	late.endHold()
	s.eventually("closing the page hangs", func() bool { return s.stripe.Calls(fakestripe.ExpireSession) > 0 })
	rival := s.buyer() // restocking and placing did not wait for Stripe
	paymentID := s.stripe.Pay(session)
	s.stripe.Heal()
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.Fail, 1)
	s.settle()

	late.want(order.Refunded, price, price)
	late.sees("arrived after the order had ended, so we have refunded it")
	s.wantRefunds(paymentID, price)
	rival.want(order.Pending, 0, 0)
	if reason := late.order().Refunds[0].Reason; reason != payment.LateReason {
		t.Errorf("the refund's reason is %q", reason)
	}
}

func TestAPageClosesOnceItsOrderNoLongerWantsIt(t *testing.T) {
	t.Parallel()
	s := newShop(t, 9)
	for name, end := range map[string]func(*buyer){
		"expired":      (*buyer).endHold,
		"cancelled":    func(b *buyer) { b.apply(order.Change{Step: order.Cancel}) },
		"paid by hand": func(b *buyer) { b.apply(order.Change{Step: order.Pay}) },
		"edited":       (*buyer).addAMug,
	} {
		b := s.buyer()
		session := b.pressPay()
		end(b)
		if s.settle(); s.stripe.Pay(session) != "" {
			t.Errorf("%s: the page could still be paid", name)
		}
	}
}

func (b *buyer) addAMug() {
	b.apply(order.Change{Step: order.Edit, Edit: &order.Edits{Lines: []order.Line{{SKU: "MUG", Quantity: 2}}}})
}

func TestAnOrderThatAnEditMadeFreeIsNotSentToStripe(t *testing.T) {
	t.Parallel()
	b := newShop(t, 1).buyer()
	b.apply(order.Change{Step: order.Edit, Edit: &order.Edits{Charges: &[]pricing.Charge{{Kind: pricing.Discount, Amount: -price}}}})
	if b.pressPay(); b.stripe.Calls(fakestripe.CreateSession) > 0 { // from a page that was open before the edit
		t.Error("Stripe was asked to take nothing")
	}
	b.sees("There is nothing to pay")
	b.wantProblems()
}

func TestPayingInTwoTabs(t *testing.T) {
	t.Parallel()
	t.Run("they share a page", func(t *testing.T) {
		t.Parallel()
		b := newShop(t, 1).buyer()
		shoptest.AtOnce(6, func(i int) reply { return b.send([]*shoptest.Node{b.a, b.b}[i%2].Client, http.MethodPost, "/pay") })
		if first, second := b.pressPay(), b.pressPay(); first == "" || first != second || len(b.stripe.Sessions(b.id)) != 1 {
			t.Errorf("they reached %q and %q, of %v", first, second, b.stripe.Sessions(b.id))
		}
	})
	t.Run("one has the total from before an edit", func(t *testing.T) {
		t.Parallel()
		b := newShop(t, 2).withWebhooks().buyer()
		old := b.pressPay()
		b.stripe.Inject(fakestripe.ExpireSession, fakestripe.Fail, fakestripe.Always)
		b.addAMug()
		right, extra := b.stripe.Pay(b.pressPay()), b.stripe.Pay(old)
		b.stripe.Heal()
		b.settle()
		b.want(order.Paid, 3*price, price)
		b.wantRefunds(right)
		b.wantRefunds(extra, price)
		b.sees("We received $1.00 that was not due")
	})
	t.Run("the other paid by bank transfer", func(t *testing.T) {
		t.Parallel()
		b := newShop(t, 1).withWebhooks().buyer()
		session := b.pressPay()
		b.stripe.Inject(fakestripe.ExpireSession, fakestripe.Fail, fakestripe.Always)
		b.apply(order.Change{Step: order.Pay, Reference: "transfer 7"})
		extra := b.stripe.Pay(session)
		b.stripe.Heal()
		b.settle()
		b.want(order.Paid, 2*price, price)
		b.refund(30) // of the transfer, so not Stripe's to return
		b.settle()
		b.wantRefunds(extra, price)
		b.wantProblems()
	})
	t.Run("it was marked paid with no reference", func(t *testing.T) {
		t.Parallel()
		b := newShop(t, 1).buyer()
		session := b.pressPay()
		b.stripe.Inject(fakestripe.ExpireSession, fakestripe.Fail, fakestripe.Always)
		b.apply(order.Change{Step: order.Pay})
		paymentID := b.stripe.Pay(session)
		b.stripe.Heal()
		b.settle()
		b.want(order.Paid, price, 0)
		b.wantRefunds(paymentID)
		b.wantProblems("marked paid by hand")
	})
}

func TestTryingAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	b := newShop(t, 1).withWebhooks().buyer()
	b.stripe.Inject(fakestripe.CreateSession, fakestripe.Refuse, 1)
	if session := b.pressPay(); session != "" {
		t.Fatalf("a refusal led to %s", session)
	}
	b.sees("could not be opened")
	b.wantProblems("A buyer could not start to pay: Stripe says")

	b.stripe.Inject(fakestripe.CreateSession, fakestripe.FailAfter, 1)
	b.stripe.Inject(fakestripe.CreateSession, fakestripe.Throttle, 1)
	first := b.pressPay()
	b.stripe.Decline(first)
	b.send(b.a.Client, http.MethodGet, "/return")
	if b.settle(); b.pressPay() != first {
		t.Fatal("a declined card ended the page")
	}

	b.stripe.PayDelayed(first)
	b.settle()
	b.sees("Please do not pay again")
	if session := b.pressPay(); session != "" {
		t.Fatalf("Pay led to %s while money was on its way", session)
	}
	b.stripe.Resolve(first, false)
	b.settle()
	b.sees("did not go through")

	b.stripe.Pay(b.pressPay())
	b.settle()
	b.want(order.Paid, price, 0)
}

func TestADelayedPaymentRevivesItsOrderOrIsRefunded(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2)
	lucky, unlucky := s.buyer(), s.buyer()
	first, second := lucky.pressPay(), unlucky.pressPay()
	kept, returned := s.stripe.PayDelayed(first), s.stripe.PayDelayed(second)
	lucky.endHold()
	unlucky.endHold()
	s.settle()
	lucky.want(order.Expired, 0, 0)
	lucky.sees("Please do not pay again")
	if page := lucky.send(s.a.Client, http.MethodGet, "").body; strings.Contains(page, "Order again") {
		t.Errorf("a buyer whose money is on its way is asked to order again: %s", page)
	}
	s.buyer()

	s.stripe.Resolve(first, true)
	s.settle()
	s.stripe.Resolve(second, true)
	s.settle()
	lucky.want(order.Paid, price, 0)
	unlucky.want(order.Refunded, price, price)
	s.wantRefunds(kept)
	s.wantRefunds(returned, price)
}

func TestOneVisitorCausesFewCalls(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2)
	refused := s.buyer()
	s.stripe.Inject(fakestripe.CreateSession, fakestripe.Refuse, fakestripe.Always)
	for range 2 * payment.MaxSessions {
		refused.pressPay()
	}
	refused.sees("tried too often")
	if calls := s.stripe.Calls(fakestripe.CreateSession); calls != payment.MaxSessions {
		t.Errorf("%d pages were asked for", calls)
	}

	s.stripe.Heal()
	b, start := s.buyer(), time.Now()
	b.pressPay()
	for range 20 {
		b.send(s.a.Client, http.MethodGet, "/return")
		s.settle()
	}
	if calls, most := s.stripe.Calls(fakestripe.GetSession), 1+int(time.Since(start)/(10*time.Second)); calls < 1 || calls > most {
		t.Errorf("the return page caused %d calls, want 1 to %d", calls, most)
	}

	b.cookie = refused.cookie
	for _, r := range []reply{b.send(s.a.Client, http.MethodPost, "/pay"), b.send(s.a.Client, http.MethodGet, "/paying"), b.send(s.a.Client, http.MethodGet, "/return")} {
		if r.status != http.StatusNotFound || r.next != "" {
			t.Errorf("a stranger got %d %s", r.status, r.next)
		}
	}
	if r := b.send(s.a.Client, http.MethodGet, "/return"); !strings.Contains(r.body, "do not pay again") {
		t.Errorf("a buyer who returns in another browser reads: %s", r.body)
	}
}

// Both rates are ten times the real ones.
func TestAThousandBuyersPressPayTogether(t *testing.T) {
	t.Parallel()
	const buyers = 1000
	s := newShop(t, buyers)
	s.stripe.LimitRate(250)
	nodes := []*shoptest.Client{s.a.Client, s.b.Client}
	crowd := shoptest.AtOnce(buyers, func(int) *buyer { return s.buyer() })
	shoptest.AtOnce(buyers, func(i int) reply { return crowd[i].send(nodes[i%2], http.MethodPost, "/pay") })
	for i, b := range crowd {
		var r reply
		s.eventually("the waiting page moves on", func() bool {
			r = b.send(nodes[i%2], http.MethodGet, "/paying")
			return !strings.Contains(r.next, "/paying")
		})
		if sessions := s.stripe.Sessions(b.id); len(sessions) != 1 || sessions[0].URL != r.next {
			t.Fatalf("buyer %d got %d %q, and has %v", i, r.status, r.next, sessions)
		}
	}
	// Calls that left in step can arrive in a bunch on a busy machine.
	if throttled := s.stripe.Calls(fakestripe.CreateSession) - buyers; throttled > buyers/20 {
		t.Errorf("%d calls were throttled", throttled)
	}
}

func TestWaysToPay(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	if m := s.a.Payments.Methods(); m != (payment.Methods{Provider: "stripe"}) || s.a.Payments.Check(t.Context()) != nil {
		t.Errorf("got %+v, %v", m, s.a.Payments.Check(t.Context()))
	}
	if err := s.b.Settings.Update(t.Context(), func(v *settings.Settings) { v.PaymentInstructions = "Transfer to account 42" }); err != nil {
		t.Fatal(err)
	}
	b := s.buyer()
	b.sees("Transfer to account 42")
	b.sees(`id="pay"`)

	const wrong = "sk_test_wrong"
	err := shoptest.Start(t, testdb.DSN(t), withStripe(s.stripe), func(c *app.Config) { c.Stripe.Key = wrong }).Payments.Check(t.Context())
	if err == nil || !strings.Contains(err.Error(), "does not accept the shop's key") || strings.Contains(err.Error(), wrong) {
		t.Errorf("checking a wrong key: %v", err)
	}
	if bare := shoptest.Start(t, testdb.DSN(t)).Payments; bare.Methods().Any() || bare.Check(t.Context()) == nil {
		t.Errorf("a bare shop has %+v", bare.Methods())
	}
}

func TestTheDemoPaysAndRefundsThroughItsProvider(t *testing.T) {
	t.Parallel()
	node := shoptest.Start(t, testdb.DSN(t), func(c *app.Config) { c.Demo = true })
	b := (&shop{t: t, a: node, b: node}).buyer()
	shoptest.AtOnce(4, func(int) reply { return b.send(node.Client, http.MethodPost, "/pay") })
	total := b.order().Total
	b.want(order.Paid, total, 0)
	b.apply(order.Change{Step: order.Refund})
	b.settle()
	if refunds := b.record().Refunds; len(refunds) != 1 || refunds[0].State != string(payment.RefundSucceeded) || refunds[0].Amount != total {
		t.Errorf("got %+v", refunds)
	}
}

func TestStripeNeedsAllItsFlags(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*app.Config){
		"needs --stripe-webhook-secret": func(c *app.Config) { c.Stripe.WebhookSecret = "" },
		"needs --stripe-key":            func(c *app.Config) { c.Stripe.Key = "" },
		"needs --public-url":            func(c *app.Config) { c.PublicURL = "" },
		"secret or restricted key":      func(c *app.Config) { c.Stripe.Key = fakestripe.WebhookSecret },
		"has no spaces":                 func(c *app.Config) { c.Stripe.Key += "\n" },
		"only a test key":               func(c *app.Config) { c.Demo, c.Stripe.Key = true, "sk_live_fakestripe" },
		"--stripe-rate":                 func(c *app.Config) { c.Stripe.Rate = 0 },
	} {
		config := app.DefaultConfig("")
		withStripe(&fakestripe.Server{URL: "http://127.0.0.1:1"})(&config)
		spoil(&config)
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "fakestripe") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
