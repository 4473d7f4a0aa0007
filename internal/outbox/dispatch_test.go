package outbox

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestThreeNodesSendEachMessageOnce(t *testing.T) {
	for _, channel := range channels {
		t.Run(string(channel), func(t *testing.T) {
			t.Parallel()
			dsn, sender := testdb.DSN(t), &tally{}
			for range 3 {
				dispatch(t, New(testdb.Open(t, dsn)), channel, sender.send)
			}
			writer, list := New(testdb.Open(t, dsn)), messages(1500) // a node that dispatches nothing
			add(t, writer, channel, list...)
			awaitDrained(t, writer)
			for _, m := range list {
				if n := sender.of(m.ID); n != 1 {
					t.Fatalf("%s was sent %d times", m.ID, n)
				}
			}
		})
	}
}

func TestARolledBackMessageIsNotSent(t *testing.T) {
	t.Parallel()
	o, sender, undone := New(testdb.New(t)), &tally{}, messages(1)[0]
	dispatch(t, o, Webhooks, sender.send)
	err := o.db.Transact(t.Context(), func(tx *store.Tx) error {
		return errors.Join(o.Add(t.Context(), tx, Webhooks, undone), io.EOF)
	})
	awaitState(t, o, addOne(t, o, Webhooks), gone)
	if !errors.Is(err, io.EOF) || sender.of(undone.ID) != 0 {
		t.Fatalf("error %v, %d sends", err, sender.of(undone.ID))
	}
}

func TestAMessageThatCommitsAfterALaterOneIsFound(t *testing.T) {
	t.Parallel()
	o, sender, early := New(testdb.New(t)), &tally{}, messages(1)[0]
	dispatch(t, o, Webhooks, sender.send)
	awaitState(t, o, addOne(t, o, Webhooks), gone)
	must(t, o.db.Transact(t.Context(), func(tx *store.Tx) error {
		must(t, o.Add(t.Context(), tx, Webhooks, early))
		_, err := tx.Conn().ExecContext(t.Context(), "UPDATE outbox SET due_at = due_at - INTERVAL 1 HOUR")
		return err
	}))
	testdb.Eventually(t, "it is sent", func() bool { return sender.of(early.ID) == 1 })
}

func TestWhatAFailureLeadsTo(t *testing.T) {
	for name, c := range map[string]struct {
		channel  Channel
		first    error
		state    State
		attempts int
	}{
		"throttled SMS":    {Notices, &Failure{Kind: Temporary}, Sent, 2},
		"throttled code":   {Codes, &Failure{Kind: Temporary}, Sent, 2},
		"refused SMS":      {Notices, &Failure{Kind: Permanent}, Failed, 1},
		"SMS in doubt":     {Notices, &Failure{Kind: MaybeDelivered}, Unknown, 1},
		"code in doubt":    {Codes, io.EOF, Unknown, 1},
		"refused webhook":  {Webhooks, &Failure{Kind: Permanent}, gone, 2},
		"webhook in doubt": {Webhooks, io.EOF, gone, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := New(testdb.New(t))
			sender := &tally{reply: func(attempt int) error { return map[int]error{1: c.first}[attempt] }}
			stop := dispatch(t, o, c.channel, sender.send)
			id := addOne(t, o, c.channel)
			awaitState(t, o, id, c.state)
			stop()
			if sender.of(id) != c.attempts {
				t.Errorf("%d attempts, want %d", sender.of(id), c.attempts)
			}
			kept := testdb.Value[bool](t, o.db, "SELECT EXISTS (SELECT 1 FROM outbox WHERE body <> '')")
			if kept != (c.channel == Notices) {
				t.Errorf("body kept: %v", kept)
			}
		})
	}
}

func TestBackOffGrowsAndEnds(t *testing.T) {
	for channel, p := range policies {
		var last time.Duration
		for attempt := range int64(len(p.backOff)) {
			o := p.outcomeOf(&Failure{Kind: Temporary}, attempt+1)
			if o.state != Queued || o.delay == 0 || o.delay < last {
				t.Errorf("%s, attempt %d: %+v after %v", channel, attempt+1, o, last)
			}
			last = o.delay
		}
		if o := p.outcomeOf(&Failure{Kind: Temporary}, int64(len(p.backOff))+1); o.state != Failed {
			t.Errorf("%s never gives up: %+v", channel, o)
		}
	}
}

func TestRetryAfterIsHonouredUpToAnHour(t *testing.T) {
	t.Parallel()
	o := New(testdb.New(t))
	sender := &tally{reply: func(int) error { return &Failure{Kind: Temporary, RetryAfter: 1000 * hour} }}
	stop := dispatch(t, o, Webhooks, sender.send)
	id := addOne(t, o, Webhooks)
	testdb.Eventually(t, "it is tried", func() bool { return sender.of(id) == 1 })
	stop()
	if minutes := testdb.Value[int](t, o.db, "SELECT TIMESTAMPDIFF(MINUTE, created_at, due_at) FROM outbox"); minutes < 60 || minutes > 77 {
		t.Fatalf("due again after %d minutes", minutes)
	}
}

func TestAMessagePastItsLifeIsNotSent(t *testing.T) {
	t.Parallel()
	o, sender, list := New(testdb.New(t)), &tally{}, messages(2)
	list[0].Life, list[1].Life = minute, hour
	add(t, o, Codes, list...)
	testdb.Exec(t, o.db, "UPDATE outbox SET created_at = created_at - INTERVAL 61 SECOND")
	dispatch(t, o, Codes, sender.send)
	awaitState(t, o, list[0].ID, Failed)
	awaitState(t, o, list[1].ID, Sent)
	if sender.of(list[0].ID) != 0 || testdb.Value[int](t, o.db, "SELECT SUM(LENGTH(body)) FROM outbox") != 0 {
		t.Fatal("the old code was sent or kept")
	}
}

func TestAStuckChannelHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	o, release := New(testdb.New(t)), make(chan struct{})
	defer close(release)
	var stuck atomic.Int64
	hang := func(context.Context, Message) error { stuck.Add(1); <-release; return nil }
	dispatch(t, o, Webhooks, hang)
	dispatch(t, o, Notices, hang)
	dispatch(t, o, Codes, (&tally{}).send)
	add(t, o, Webhooks, messages(300)...)
	add(t, o, Notices, messages(300)...)
	slots := int64(policies[Webhooks].slots + policies[Notices].slots)
	testdb.Eventually(t, "every slot is stuck", func() bool { return stuck.Load() >= slots })
	awaitState(t, o, addOne(t, o, Codes), Sent)
	if claimed := testdb.Value[int64](t, o.db, "SELECT COUNT(*) FROM outbox WHERE claimed_by <> 0"); claimed != slots || stuck.Load() != slots {
		t.Fatalf("%d claimed and %d under way, for %d slots", claimed, stuck.Load(), slots)
	}
}

func TestALockedRowIsSkipped(t *testing.T) {
	t.Parallel()
	o, sender := New(testdb.New(t)), &tally{}
	locked, free := addOne(t, o, Webhooks), addOne(t, o, Webhooks)
	tx, err := o.db.Begin(t.Context())
	must(t, err)
	defer tx.Rollback()
	hold := func() {
		_, err := tx.Conn().ExecContext(t.Context(), "UPDATE outbox SET kind = 'held' WHERE id = ?", locked)
		must(t, err)
	}
	hold()
	dispatch(t, o, Webhooks, sender.send)
	testdb.Eventually(t, "the free message is sent", func() bool { hold(); return sender.of(free) == 1 })
	if sender.of(locked) != 0 {
		t.Fatal("sent a row that another transaction holds")
	}
	tx.Rollback()
	awaitState(t, o, locked, gone)
}

// A node stalls in a send for longer than its claim, and another finds the message.
func TestAClaimThatRunsOut(t *testing.T) {
	for name, c := range map[string]struct {
		channel       Channel
		late          error
		found, end    State
		sendsByFinder int
	}{
		"a webhook is sent again":              {Webhooks, io.EOF, gone, gone, 1},
		"a late success settles an SMS":        {Notices, nil, Unknown, Sent, 0},
		"a late failure revives no wiped code": {Codes, &Failure{Kind: Temporary}, Unknown, Unknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn, wake, finder := testdb.DSN(t), make(chan struct{}), &tally{}
			a, b := New(testdb.Open(t, dsn)), New(testdb.Open(t, dsn))
			stalled := &tally{reply: func(int) error { <-wake; return c.late }}
			stop := dispatch(t, a, c.channel, stalled.send)
			id := addOne(t, a, c.channel)
			awaitState(t, b, id, Sending)
			hurry(t, b, id)
			dispatch(t, b, c.channel, finder.send)
			awaitState(t, b, id, c.found)
			close(wake)
			stop()
			if state := stateOf(t, b, id); state != c.end || stalled.of(id) != 1 || finder.of(id) != c.sendsByFinder {
				t.Fatalf("ended %s after %d and %d sends", state, stalled.of(id), finder.of(id))
			}
		})
	}
}

// The first commit claims and the second records. Either may fail before it lands, or after.
func TestAFailedCommitNeitherLosesNorDoublesAnSMS(t *testing.T) {
	for name, c := range map[string]struct {
		nth   int64
		lands bool
	}{"claim lost": {1, false}, "claim's reply lost": {1, true}, "record lost": {2, false}, "record's reply lost": {2, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn, sender := testdb.DSN(t), &tally{}
			writer := New(testdb.Open(t, dsn))
			id := addOne(t, writer, Notices)
			var commits atomic.Int64
			flaky := testdb.Open(t, dsn, aroundCommit(func(commit func() error) error {
				if commits.Add(1) != c.nth {
					return commit()
				}
				if c.lands {
					_ = commit()
				}
				return driver.ErrBadConn
			}))
			stop := dispatch(t, New(flaky), Notices, sender.send)
			awaitState(t, writer, id, Sent)
			stop()
			if sender.of(id) != 1 || commits.Load() < c.nth {
				t.Fatalf("%d sends, %d commits", sender.of(id), commits.Load())
			}
		})
	}
}

func TestStoppingFinishesAnSMSAndHandsBackAWebhook(t *testing.T) {
	t.Parallel()
	o, finish := New(testdb.New(t)), make(chan struct{})
	send := func(ctx context.Context, _ Message) error {
		select {
		case <-finish:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	stopNotices, stopWebhooks := dispatch(t, o, Notices, send), dispatch(t, o, Webhooks, send)
	notice, webhook := addOne(t, o, Notices), addOne(t, o, Webhooks)
	awaitState(t, o, notice, Sending)
	awaitState(t, o, webhook, Sending)
	go stopNotices()
	stopWebhooks()
	close(finish)
	stopNotices()
	if n, w := stateOf(t, o, notice), stateOf(t, o, webhook); n != Sent || w != Queued {
		t.Fatalf("the notice is %s and the webhook %s", n, w)
	}
}

func TestAnIdleDispatcherCommitsNothing(t *testing.T) {
	t.Parallel()
	var commits atomic.Int64
	o := New(testdb.Open(t, testdb.DSN(t), aroundCommit(func(commit func() error) error { commits.Add(1); return commit() })))
	dispatch(t, o, Webhooks, (&tally{}).send)
	for range 100 {
		o.wakeups[Webhooks] <- struct{}{} // each is taken after a round
	}
	if commits.Load() != 0 {
		t.Fatalf("%d commits", commits.Load())
	}
}

func BenchmarkAddAndDeliver(b *testing.B) {
	o := New(testdb.New(b))
	dispatch(b, o, Webhooks, func(context.Context, Message) error { return nil })
	b.ResetTimer()
	for left := b.N; left > 0; left -= 500 {
		add(b, o, Webhooks, messages(min(left, 500))...)
	}
	awaitDrained(b, o)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
}
