package chaos

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// TestCheckerFindsBugsInTheWholeShop plants one bug after another in one shop. Each must cause a finding that was not there before it.
func TestCheckerFindsBugsInTheWholeShop(t *testing.T) {
	overlap(t)
	f := linkedFleet(t, startServer(t).blank(t).DSN, 1).withProviders().open()
	s := shopper{f.journal, rand.New(rand.NewPCG(*seed, 0)), via(f.nodes...), via(f.nodes...)}
	f.paidAtStripe(s)
	if found := f.check(); len(found) > 0 {
		t.Fatalf("before any bug: %v", map[kind][]string(found))
	}
	before := findings{}
	for _, bug := range []struct {
		plant func(*fleet, shopper)
		want  kind
		says  string
	}{
		{loseEdit, lost, "of hot,"},
		{shipTwice, duplicated, "shipments"},
		{transferTwice, wrongStock, "depot has"},
		{countWithoutItsTime, wrongStock, "of " + otherSKUs[0] + ", and should have"},
		{unmarkPreorders, wrongAnswer, "pre-order"},
		{forgetPaymentPage, moneyKept, "knows nothing of payment"},
		{loseRefund, moneyKept, "Stripe has returned 0"},
		{refundTwice, returnedTwice, "Stripe has returned 20"},
		{forgetTextsWereSent, messageDoubled, "paid} arrived 2 times"},
		{acceptCodeTwice, duplicated, "/verify"},
		{loseMessages, messageMissing, "was queued 0 times"},
		{rewindEmails, messageDoubled, "placed} was queued 2 times"},
		{loseEvents, eventMissing, "has events for []"},
		{skipEvents, eventMissing, "behind the reader's cursor"},
		{reorderEvents, eventWrong, "has events for [2 1]"},
		{skipWebhooks, eventMissing, "never posted"},
	} {
		bug.plant(f, s)
		f.settle(findings{})
		f.watcher.Store(nil)
		after := f.check()
		if !slices.ContainsFunc(after[bug.want], func(finding string) bool {
			return strings.Contains(finding, bug.says) && !slices.Contains(before[bug.want], finding)
		}) {
			t.Errorf("no new finding of %s says %q: %q", bug.want, bug.says, after[bug.want])
		}
		before = after
	}
}

func (f *fleet) paidByHand(s shopper) *entry {
	e, ok := s.buy(s.cart("ann", hot, hot))
	if !ok || !s.take(e, "pay") {
		f.t.Fatal("an order was not paid: ", f.findings)
	}
	return e
}

func (f *fleet) paidAtStripe(s shopper) payer {
	p, ok := s.newPayer(hot)
	if !ok || !p.pay(false) {
		f.t.Fatal("an order was not paid at Stripe: ", f.findings)
	}
	return p
}

// through gives a client a faulty gateway. The gateway retries as any client would.
func (s shopper) through(gateway func(send func(shoptest.Call) shoptest.Reply, call shoptest.Call) shoptest.Reply) shopper {
	send := s.nodes[0].Do
	s.usual = func(_ int, call shoptest.Call) shoptest.Reply { return gateway(send, call) }
	s.other = s.usual
	return s
}

func twiceUnderTwoKeys(send func(shoptest.Call) shoptest.Reply, call shoptest.Call) shoptest.Reply {
	if call.Key != "" {
		again := call
		again.Key += "-again"
		send(again)
	}
	return send(call)
}

// dropStatements is a database that confirms one kind of write without making it.
func (f *fleet) dropStatements(name string) {
	f.watcher.Store(new(func(_ *node, _ *session, packet string) string {
		statements := strings.Split(packet, store.Separator)
		for i, statement := range statements {
			if slices.Contains(queryNames(statement), name) {
				statements[i] = "DO 0"
			}
		}
		return strings.Join(statements, store.Separator)
	}))
}

func loseEdit(f *fleet, s shopper) {
	e, _ := s.buy(s.cart("ann", hot))
	f.watcher.Store(new(func(_ *node, s *session, statement string) string {
		if isCommit(statement) && slices.Contains(slices.Concat(s.transaction, queryNames(statement)), "OrderEventInsert") {
			return strings.TrimSuffix(statement, "COMMIT") + "ROLLBACK"
		}
		return statement
	}))
	s.editLines(e)
}

func shipTwice(f *fleet, s shopper) {
	s.through(twiceUnderTwoKeys).shipOne(f.paidByHand(s), shelf{hot, front})
}

func transferTwice(_ *fleet, s shopper) { stockKeeper(hot)(s.through(twiceUnderTwoKeys)) }

// countWithoutItsTime has a late count undo the transfer that came after it.
func countWithoutItsTime(_ *fleet, s shopper) {
	stockKeeper(otherSKUs[0])(s.through(func(send func(shoptest.Call) shoptest.Reply, call shoptest.Call) shoptest.Reply {
		if count, ok := call.Body.(api.NewCount); ok {
			count.AsOf = nil
			call.Body = count
		}
		return send(call)
	}))
}

func unmarkPreorders(_ *fleet, s shopper) {
	s.adjust(s.usual, awaited, api.NewAdjustment{Incoming: 1})
	s.through(func(send func(shoptest.Call) shoptest.Reply, call shoptest.Call) shoptest.Reply {
		reply := send(call)
		reply.Body = bytes.ReplaceAll(reply.Body, []byte(`"preorder":true`), []byte(`"preorder":false`))
		return reply
	}).preorder()
}

// forgetPaymentPage leaves a buyer to pay on a page that the shop no longer knows.
func forgetPaymentPage(f *fleet, s shopper) {
	p, _ := s.newPayer(hot)
	execute(f.t, connectPlain(f.t, f.dsn), "DELETE FROM payment_session WHERE order_id = ?", p.id())
	p.payments = append(p.payments, payment{id: f.stripe.Pay(p.pages[0]), amount: price})
}

func loseRefund(f *fleet, s shopper) {
	p := f.paidAtStripe(s)
	f.dropStatements("PaymentRefundInsert")
	s.take(p.entry, "refund")
}

// refundTwice has Stripe carry out a refund again, as it would under another key.
func refundTwice(f *fleet, s shopper) {
	p := f.paidAtStripe(s)
	s.addPart(p.entry, "refunds", api.NewRefund{Amount: new(int64(goodwill))})
	p.refunded += goodwill
	f.stripe.RefundInDashboard(p.payments[0].id, goodwill)
}

func forgetTextsWereSent(f *fleet, _ shopper) {
	execute(f.t, connectPlain(f.t, f.dsn), "UPDATE outbox SET state = 'queued' WHERE state = 'sent' AND channel = 'notice'")
}

func acceptCodeTwice(f *fleet, s shopper) {
	f.dropStatements("SMSCodeSaveTries")
	var oneByOne sync.Mutex // two tries in one batch would be decided in memory
	s = s.through(func(send func(shoptest.Call) shoptest.Reply, call shoptest.Call) shoptest.Reply {
		oneByOne.Lock()
		defer oneByOne.Unlock()
		return send(call)
	})
	testdb.Eventually(f.t, "a code comes in time", func() bool {
		s.signIn()
		return f.done["sign-ins"] > 0
	})
}

func loseMessages(f *fleet, s shopper) {
	f.dropStatements("OutboxInsert")
	f.paidByHand(s)
}

// rewindEmails is a reader that queues its emails and saves its cursor in two transactions, and dies between them.
func rewindEmails(f *fleet, s shopper) {
	execute(f.t, connectPlain(f.t, f.dsn), "UPDATE event_reader SET read_through = 0 WHERE name = 'email'")
	f.paidByHand(s)
}

func loseEvents(f *fleet, s shopper) {
	f.dropStatements("EventPendingInsert")
	f.paidByHand(s)
}

// readEditedFeed has the reader get a new order's events in one page, which a gateway has edited.
func (f *fleet) readEditedFeed(s shopper, edit func(*api.FeedPage)) {
	f.paidByHand(s)
	f.feed.catchUp(f.journal, s.through(func(send func(shoptest.Call) shoptest.Reply, call shoptest.Call) shoptest.Reply {
		reply := send(call)
		page := shoptest.Must[api.FeedPage](f.t, reply, http.StatusOK)
		edit(&page)
		reply.Body, _ = json.Marshal(page)
		return reply
	}).usual, 1000)
}

// skipEvents is a feed that pages by ids which commit out of order.
func skipEvents(f *fleet, s shopper) {
	f.readEditedFeed(s, func(page *api.FeedPage) { page.Items = page.Items[1:] })
}

func reorderEvents(f *fleet, s shopper) {
	f.readEditedFeed(s, func(page *api.FeedPage) { slices.Reverse(page.Items) })
}

// skipWebhooks has a webhook fail, and the shop lose the row for its next attempt.
func skipWebhooks(f *fleet, s shopper) {
	f.dropStatements("OutboxInsertFailed")
	f.providers.refuseWebhooks.Store(true)
	f.paidByHand(s)
}
