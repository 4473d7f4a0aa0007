package payment_test

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/audit"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/smtptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestRefundsMoveMoneyOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1).withWebhooks()
	b, paymentID := s.paid()
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.Throttle, 1)
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.FailAfter, 1)
	b.refund(20)
	b.refund(20)
	b.apply(order.Change{Step: order.Ship})
	s.settle()
	shoptest.AtOnce(4, func(i int) shoptest.Reply { return []*shoptest.Node{s.a, s.b}[i%2].Step("", b.id, "refund", nil) })
	s.settle()
	b.want(order.Refunded, price, price)
	s.wantRefunds(paymentID, 20, 20, 60)
	s.wantProblems()
}

func serve(t *testing.T, dsn string, stripe *fakestripe.Server) *shoptest.Process {
	t.Helper()
	// The public URL must be known before the process listens.
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil || free.Close() != nil {
		t.Fatal(err)
	}
	addr := free.Addr().String()
	return shoptest.Serve(t, append(stripe.Flags(), "--dsn="+dsn, "--addr="+addr, "--public-url=http://"+addr)...)
}

func TestANodeIsKilledBetweenAskingForARefundAndRecordingIt(t *testing.T) {
	t.Parallel()
	dsn, stripe := testdb.DSN(t), fakestripe.Start(t)
	doomed := serve(t, dsn, stripe)
	db := testdb.Open(t, dsn)
	doomed.AddProduct("MUG", 1)
	node := &shoptest.Node{Client: doomed.Client}
	b := (&shop{t: t, a: node, b: node, stripe: stripe}).buyer()
	stripe.SendWebhooks(doomed.URL)
	paymentID := stripe.Pay(b.pressPay())
	b.eventually("the order is paid", func() bool { return doomed.GetOrder(b.id).Status == "paid" })

	// A part, since Stripe would itself refuse a second refund of the whole.
	stripe.SendWebhooks()
	stripe.Inject(fakestripe.CreateRefund, fakestripe.HangAfter, 1)
	idle := shoptest.Start(t, dsn) // it has no key, so the first node makes the call
	(&buyer{shop: &shop{t: t, b: idle}, id: b.id}).refund(30)
	b.eventually("Stripe has made the refund", func() bool { return stripe.Refunded(paymentID) > 0 })
	doomed.Kill()
	state := func() string { return testdb.Value[string](t, db, "SELECT GROUP_CONCAT(state) FROM payment_refund") }
	if state() != "due" {
		t.Fatalf("the refund was %s when the node died", state())
	}

	stripe.ForgetKeys()
	heir := serve(t, dsn, stripe)
	b.eventually("the refund is recorded", func() bool { return state() == "succeeded" })
	b.wantRefunds(paymentID, 30)
	if calls := stripe.Calls(fakestripe.CreateRefund); calls != 1 {
		t.Errorf("Stripe was asked %d times", calls)
	}
	shoptest.Audit(t, db)
	if r := b.send(heir.Client, http.MethodGet, ""); strings.Contains(doomed.Output()+heir.Output()+r.body, "fakestripe0123") {
		t.Error("a secret was shown")
	}
}

func TestAFailedRefundIsShownAndCanBeTriedAgain(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	b, paymentID := s.paid()
	retry := func(attempt int64) {
		t.Helper()
		if err := s.b.Payments.RetryRefund(t.Context(), b.id, b.record().Refunds[0].Name, attempt); err != nil {
			t.Fatal(err)
		}
		s.settle()
	}
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.Refuse, 1)
	b.refund(30)
	s.settle()
	s.wantProblems("A refund failed: Stripe says")
	b.sees("A refund to you did not go through")

	retry(1)
	s.wantProblems()
	s.stripe.ResolveRefund(s.stripe.Refunds(paymentID)[0].ID, false) // weeks after it succeeded
	s.settle()
	retry(1) // from a page that is out of date
	s.wantProblems("A refund failed: expired or canceled card")

	s.stripe.DelayRefunds()
	retry(2)
	retry(2)
	if state := b.record().Refunds[0].State; state != "pending" {
		t.Errorf("the refund is %s", state)
	}
	s.stripe.ResolveRefund(s.stripe.Refunds(paymentID)[1].ID, false)
	s.settle()
	s.stripe.RefundInDashboard(paymentID, 30) // it makes up for the failure, and is no further refund
	s.settle()
	s.wantProblems()
	s.wantRefunds(paymentID, 30, 30, 30)
	b.want(order.Paid, price, 30)
}

func TestRefundsAndDisputesAtStripeAreRecorded(t *testing.T) {
	t.Parallel()
	s := newShop(t, 3)
	b, paymentID := s.paid()
	s.stripe.RefundInDashboard(paymentID, 30)
	s.settle()
	b.want(order.Paid, price, 30)
	s.stripe.RefundInDashboard(paymentID, 70)
	s.settle()
	b.want(order.Refunded, price, price)
	if calls, stock := s.stripe.Calls(fakestripe.CreateRefund), s.a.Product("MUG").Stock; calls != 0 || stock != 3 {
		t.Errorf("Stripe was asked for %d refunds, and the stock is %d", calls, stock)
	}

	b, paymentID = s.paid()
	s.stripe.Dispute(paymentID, "needs_response")
	s.settle()
	s.wantProblems("A payment is disputed: needs response")
	if err := s.a.Payments.DismissDispute(t.Context(), b.id, b.record().Disputes[0].ProviderID, "needs response"); err != nil {
		t.Fatal(err)
	}
	s.wantProblems()
	s.stripe.Dispute(paymentID, "lost")
	s.settle()
	s.wantProblems("A payment is disputed: lost")
}

func TestRefundingBothAtStripeAndInTheShopReturnsNoMoreThanWasPaid(t *testing.T) {
	t.Parallel()
	for _, atStripe := range []int64{30, price} {
		s := newShop(t, 1)
		b, paymentID := s.paid()
		s.stripe.Inject(fakestripe.ListRefunds, fakestripe.Fail, fakestripe.Always)
		s.stripe.RefundInDashboard(paymentID, atStripe)
		b.apply(order.Change{Step: order.Refund})
		s.stripe.Heal()
		s.settle()
		b.want(order.Refunded, price, price)
		if s.wantProblems(); s.stripe.Refunded(paymentID) != price {
			t.Errorf("%d went back", s.stripe.Refunded(paymentID))
		}
	}
}

func TestTheMerchantIsToldWhichExtraPaymentIsTheirsToReturn(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2)
	thrice := s.buyer()
	session := thrice.pressPay()
	extra := s.stripe.PayDelayed(session)
	thrice.apply(order.Change{Step: order.Pay, Reference: "transfer 1"})
	thrice.apply(order.Change{Step: order.Pay, Reference: "transfer 2"})
	s.stripe.Resolve(session, true)
	s.settle()
	s.wantProblems("return only those that came another way")
	if err := s.a.Payments.DismissSession(t.Context(), thrice.id, 1); err != nil {
		t.Fatal(err)
	}
	thrice.refund(30)
	s.settle()
	s.wantProblems()
	thrice.apply(order.Change{Step: order.Settle})
	s.settle()
	thrice.want(order.Paid, 3*price, 2*price+30)
	s.wantRefunds(extra, price)

	twice, own := s.paid()
	twice.apply(order.Change{Step: order.Pay, Reference: "transfer 3"})
	s.stripe.RefundInDashboard(own, price)
	s.settle()
	s.wantProblems("refunded the order itself, not its extra payment")
}

func TestARefundThatCannotBeSentIsShownMeanwhile(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	b, paymentID := s.paid()
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.Fail, fakestripe.Always)
	b.refund(30)
	s.eventually("the delay is shown", func() bool { return len(s.problems()) > 0 })
	s.wantProblems("delayed: an error at Stripe")
	s.stripe.Heal()
	s.settle()
	s.wantProblems()
	s.wantRefunds(paymentID, 30)
}

func TestARefundThatTheFeedNeverToldOfIsSent(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	b, paymentID := s.paid()
	// As if no node had read the event: the order's row is away while it passes.
	testdb.Exec(t, s.a.DB, "UPDATE payment_order SET order_id = 'away'")
	b.refund(30)
	s.settle()
	s.wantRefunds(paymentID)
	testdb.Exec(t, s.a.DB, "UPDATE payment_order SET order_id = ?", b.id)
	if err := s.b.Payments.CatchUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.settle()
	s.wantRefunds(paymentID, 30)
}

func TestTheAuditFindsMoneyThatTheHistoryDoesNotExplain(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	b, paymentID := s.paid()
	testdb.Exec(t, s.a.DB, "INSERT INTO payment_refund VALUES (?, '9', 1, 'succeeded', 101, ?, 're_9', '', NOW())", b.id, paymentID)
	testdb.Exec(t, s.a.DB, "UPDATE order_event SET reference = 'another'")
	report, err := audit.Run(t.Context(), s.a.DB)
	for _, want := range []string{"in its history 0 times", "101 of it has been refunded", "does not call for"} {
		if err != nil || !strings.Contains(strings.Join(report.Findings, "\n"), want) {
			t.Errorf("want %q, got %q, %v", want, report.Findings, err)
		}
	}
}

func TestABuyerIsToldOnceOfEachRefundThatFails(t *testing.T) {
	t.Parallel()
	server := smtptest.New(t, smtptest.Plain)
	s := newShop(t, 1, withEmail(server))
	b, paymentID := s.paid()
	s.stripe.Inject(fakestripe.CreateRefund, fakestripe.Refuse, 2)
	b.refund(30)
	s.settle()
	if err := s.b.Payments.RetryRefund(t.Context(), b.id, b.record().Refunds[0].Name, 1); err != nil {
		t.Fatal(err)
	}
	s.settle()
	b.refund(20)
	s.settle()
	s.stripe.ResolveRefund(s.stripe.Refunds(paymentID)[0].ID, false) // after it had succeeded
	s.settle()
	s.wantProblems("A refund failed", "A refund failed")
	const failed = "Your refund did not go through"
	s.wantEmails(server, "We have your order", "We have your payment", "Your refund (", failed, "Your refund (", failed)
	for _, amount := range []string{"$0.30", "$0.20"} {
		if !slices.ContainsFunc(server.Emails(), func(e smtptest.Email) bool { return strings.Contains(e.Text, amount+" to you did not go through") }) {
			t.Errorf("no email says that %s failed", amount)
		}
	}
	b.want(order.Paid, price, 50)
}
