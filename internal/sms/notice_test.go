package sms

import (
	"testing"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/test/testdb"
)

func TestOneNoticeForEachOrderAndEvent(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	nodes := []node{newNode(t, dsn, Config{}), newNode(t, dsn, Config{})}
	n := nodes[0]
	if got := atOnce(12, func(i int) error { return nodes[i%2].notify(Notice{"a", "paid", testPhone, "a"}) }); got[""] != 12 {
		t.Fatal(got)
	}
	must(t, n.notify(
		Notice{"a", "paid", testPhone, "a"}, Notice{"a", "shipped", testPhone, "a"}, Notice{"a", "shipped", testPhone, "a"}, Notice{"b", "refunded", testPhone, "b"},
		Notice{"c", "cancelled", testPhone, "c"}, Notice{"d", "paid", "", "d"}, Notice{"e", "paid", "+4915112345678", "e"},
	))
	n.drain()
	want := "We have your payment for order a. Thank you.|Your order a is on its way.|Your order b has been refunded."
	if got := testdb.Value[string](t, n.db, "SELECT GROUP_CONCAT(body ORDER BY body SEPARATOR '|') FROM sms_inbox"); got != want {
		t.Fatal(got)
	}

	testdb.Exec(t, n.db, "UPDATE outbox SET due_at = due_at - INTERVAL 400 DAY")
	must(t, n.outbox.Prune(t.Context()))
	must(t, n.Prune(t.Context()))
	must(t, n.notify(Notice{"a", "paid", testPhone, "a"}))
	if n.count("outbox") != 0 {
		t.Fatal("pruning let a notice be queued again")
	}
}

func TestNoEarlierNoticeIsRetriedAfterTheRefund(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	must(t, n.notify(Notice{"a", "paid", testPhone, "a"}, Notice{"a", "shipped", testPhone, "a"}, Notice{"b", "paid", testPhone, "b"}))
	// "paid" has failed for good, and "shipped" waits for its next attempt.
	testdb.Exec(t, n.db, `UPDATE outbox SET state = IF(kind = 'paid', 'failed', 'queued'), attempts = 1, problem = 'down',
		created_at = created_at - INTERVAL 1 MINUTE`)
	must(t, n.notify(Notice{"a", "refunded", testPhone, "a"}))
	paid := func(order string) string {
		return testdb.Value[string](t, n.db, "SELECT message_id FROM sms_notice WHERE event = 'paid' AND order_id = ?", order)
	}
	wantCode(t, n.outbox.Retry(t.Context(), paid("a")), fault.InvalidTransition)
	must(t, n.outbox.Retry(t.Context(), paid("b")))
	n.drain()
	want := "We have your payment for order b. Thank you.|Your order a has been refunded."
	if got := testdb.Value[string](t, n.db, "SELECT GROUP_CONCAT(body ORDER BY body SEPARATOR '|') FROM sms_inbox"); got != want {
		t.Error(got)
	}
}
