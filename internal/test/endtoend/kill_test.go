package endtoend

import (
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A crash is a shop that is about to be killed while it announces the payment of one order.
type crash struct {
	*testing.T
	db      *store.DB
	victim  *shoptest.Process
	orderID string
	// While treat is set, it stands in for a prompt receiver.
	treat   atomic.Pointer[behaviour]
	waiting atomic.Int64
}

func (c *crash) receive(w http.ResponseWriter, r *http.Request, take func()) {
	if treat := c.treat.Load(); treat != nil {
		(*treat)(w, r, take)
	} else {
		take()
	}
}

// payAndStall pays, and returns once both the webhook and the notice wait for release or the victim's death.
func (c *crash) payAndStall(arrive bool, release <-chan struct{}) {
	c.treat.Store(new(behaviour(func(_ http.ResponseWriter, r *http.Request, take func()) {
		if arrive {
			take()
		}
		c.waiting.Add(1)
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})))
	step(c.T, c.victim.Client, c.orderID, "pay", nil)
	testdb.Eventually(c, "both messages are under way", func() bool { return c.waiting.Load() >= 2 })
}

// execUncommitted runs a statement in a transaction that stays open until it is rolled back.
func (c *crash) execUncommitted(statement string, args ...any) *store.Tx {
	tx, err := c.db.Begin(c.Context())
	if err == nil {
		_, err = tx.Conn().ExecContext(c.Context(), "SET SESSION wait_timeout = 600")
	}
	if err == nil {
		_, err = tx.Conn().ExecContext(c.Context(), statement, args...)
	}
	if err != nil {
		c.Fatal(err)
	}
	return tx
}

// awaitBlocked returns once the victim has been seen running each of the named queries.
func (c *crash) awaitBlocked(queries ...string) {
	for _, query := range queries {
		testdb.Eventually(c, query+" is blocked", func() bool { return c.running(query) })
	}
}

func (c *crash) running(query string) bool {
	return count(c.T, c.db, "information_schema.processlist WHERE db = DATABASE() AND info LIKE '-- name: "+query+" %'") > 0
}

// endClaims spares the wait for the victim's claims to run out. The server may still be undoing its last statements.
func (c *crash) endClaims() {
	testdb.Eventually(c, "the claims have ended", func() bool {
		_, err := c.db.Conn().ExecContext(c.Context(), "UPDATE outbox SET due_at = NOW(6) WHERE state = 'queued'")
		return err == nil
	})
}

// awaitPosted returns once the cursor of webhooks is at the end of the feed.
func (c *crash) awaitPosted() {
	testdb.Eventually(c, "the webhook is posted", func() bool {
		return count(c.T, c.db, "event, event_reader WHERE name = 'webhook' AND first_position + size - 1 > read_through") == 0
	})
}

func (c *crash) beforeTheCommit() {
	tx := c.execUncommitted("INSERT INTO sms_notice VALUES (?, 'paid', '')", c.orderID)
	defer tx.Rollback()
	step(c.T, c.victim.Client, c.orderID, "pay", nil)
	c.awaitBlocked("SMSNoticeInsert")
	c.awaitPosted()
	c.victim.Kill()
}

func (c *crash) beforeTheClaim() {
	// With its index dropped, the victim can queue messages but not find them.
	testdb.Exec(c, c.db, "ALTER TABLE outbox RENAME INDEX outbox_by_due TO hidden")
	defer testdb.Exec(c, c.db, "ALTER TABLE outbox RENAME INDEX hidden TO outbox_by_due")
	step(c.T, c.victim.Client, c.orderID, "pay", nil)
	testdb.Eventually(c, "the text is queued", func() bool { return count(c.T, c.db, "outbox") == 1 })
	c.awaitPosted()
	c.victim.Kill()
}

func (c *crash) beforeTheSendArrives() {
	c.payAndStall(false, nil)
	c.victim.Kill()
}

func (c *crash) beforeTheReply() {
	c.payAndStall(true, nil)
	c.victim.Kill()
}

func (c *crash) beforeTheRecord() {
	release := make(chan struct{})
	c.payAndStall(true, release)
	tx := c.execUncommitted("UPDATE outbox SET problem = 'held'")
	defer tx.Rollback()
	cursor := c.execUncommitted("UPDATE event_reader SET problem = 'held' WHERE name = 'webhook'")
	defer cursor.Rollback()
	close(release)
	c.awaitBlocked("EventReaderAdvance", "OutboxRecord")
	c.victim.Kill()
	// Their COMMIT is in the same packet, so they would still go through if they got the rows.
	testdb.Eventually(c, "the victim's writes have timed out", func() bool { return !c.running("EventReaderAdvance") && !c.running("OutboxRecord") })
}

func TestAKillAtEachPointLosesNoWebhookAndDoublesNoSMS(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		kill            func(*crash)
		webhooks, texts int
		state           string
	}{
		"before the text is queued":      {(*crash).beforeTheCommit, 1, 1, "sent"},
		"before the claim":               {(*crash).beforeTheClaim, 1, 1, "sent"},
		"before the send arrives":        {(*crash).beforeTheSendArrives, 1, 0, "unknown"},
		"before the reply":               {(*crash).beforeTheReply, 2, 1, "unknown"},
		"before the success is recorded": {(*crash).beforeTheRecord, 2, 1, "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			dsn := testdb.Blank(t)
			c := &crash{T: t, db: testdb.Open(t, dsn)}
			rc := newReceiver(t, c.receive)
			c.victim = shoptest.Serve(t, rc.flags(dsn)...)
			c.victim.AddProduct("A", 100)
			c.orderID = place(t, c.victim.Client)
			testdb.AwaitDrained(t, c.db)

			want.kill(c)

			c.treat.Store(nil)
			c.endClaims()
			successor := shoptest.Serve(t, rc.flags(dsn)...)
			step(t, successor.Client, c.orderID, "pay", nil) // as a payment provider that got no reply would
			testdb.AwaitDrained(t, c.db)
			webhooks, state := rc.ofType("order.paid"), testdb.Value[string](t, c.db, "SELECT GROUP_CONCAT(state) FROM outbox")
			if len(webhooks) != want.webhooks || len(rc.texts()) != want.texts || state != want.state {
				t.Fatalf("%d webhooks and %d texts; the outbox has %s", len(webhooks), len(rc.texts()), state)
			}
			if first, last := webhooks[0], webhooks[len(webhooks)-1]; first.ID != last.ID || first.Body != last.Body {
				t.Errorf("the repeat differs: %+v, %+v", first, last)
			}
		})
	}
}

// Here the claims of killed nodes run out by themselves.
func TestKillsUnderLoad(t *testing.T) {
	t.Parallel()
	dsn, rc := testdb.DSN(t), newReceiver(t, acceptAtOnce)
	db, survivor := testdb.Open(t, dsn), shoptest.Serve(t, rc.flags(dsn)...)
	survivor.AddProduct("A", 1_000_000)
	for round := range 8 {
		victim := shoptest.Serve(t, rc.flags(dsn)...)
		var paid atomic.Int64
		shoptest.AtOnce(24, func(int) bool {
			for {
				placed := victim.Place("", orderWithPhone())
				if placed.Status != http.StatusCreated || victim.Step("", placed.Order().ID, "pay", nil).Status != http.StatusOK {
					return true
				}
				if paid.Add(1) == int64(30+round*11) {
					victim.Kill()
				}
			}
		})
	}
	testdb.AwaitDrained(t, db)

	ids, told := map[string]map[string]bool{}, map[string]int{}
	orderID := regexp.MustCompile(`order ([\w-]+)`)
	for _, p := range rc.all() {
		if p.Text != "" {
			told[orderID.FindString(p.Text)]++
			continue
		}
		event := fmt.Sprint(p.Type, p.order().ID)
		if ids[event] == nil {
			ids[event] = map[string]bool{}
		}
		if ids[event][p.ID] = true; len(ids[event]) > 1 {
			t.Errorf("%s came under two ids", event)
		}
	}
	orders, paid := count(t, db, "orders"), count(t, db, "orders WHERE status = 'paid'")
	sent, unknown := count(t, db, "outbox WHERE state = 'sent'"), count(t, db, "outbox WHERE state = 'unknown'")
	t.Logf("%d orders, %d paid; %d webhooks came again; %d notices sent, %d unknown", orders, paid, len(rc.all())-len(rc.texts())-len(ids), sent, unknown)
	if len(ids) != orders+paid || paid < 500 {
		t.Errorf("%d events were announced, of %d", len(ids), orders+paid)
	}
	if len(told) != len(rc.texts()) || len(told) < sent || sent+unknown != paid {
		t.Errorf("%d texts for %d orders", len(rc.texts()), len(told))
	}
}
