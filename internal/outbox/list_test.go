package outbox

import (
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/test/testdb"
)

func walk(t *testing.T, list func(cursor string) (Page, error)) (entries []Entry) {
	t.Helper()
	for cursor := ""; ; {
		page, err := list(cursor)
		must(t, err)
		entries = append(entries, page.Items...)
		if cursor = page.Next; cursor == "" {
			return entries
		}
	}
}

func TestListsPageThroughEveryMessageOnce(t *testing.T) {
	t.Parallel()
	o := New(testdb.New(t))
	for _, channel := range channels {
		add(t, o, channel, messages(40)...)
	}
	// Many end at the same moment, as those of one round do.
	testdb.Exec(t, o.db, `UPDATE outbox SET state = ELT(1 + CRC32(id) % 4, 'queued', 'sent', 'failed', 'unknown'),
		due_at = NOW(6) - INTERVAL CRC32(id) % 3 SECOND`)
	all := walk(t, func(cursor string) (Page, error) { return o.SentTo(t.Context(), phone, cursor, 7) })
	var want []string
	for i, e := range all {
		if i > 0 && e.ID >= all[i-1].ID || (e.Text == "") != (e.Channel == Codes) {
			t.Fatalf("entry %d: %+v", i, e)
		}
		if e.State == Failed || e.State == Unknown {
			want = append(want, e.ID)
		}
	}
	failed := walk(t, func(cursor string) (Page, error) { return o.Failed(t.Context(), cursor, 7) })
	var got []string
	for i, e := range failed {
		if i > 0 && e.EndedAt.After(failed[i-1].EndedAt) || e.Text != "" || e.Retryable() == (e.Channel == Codes) {
			t.Fatalf("failed entry %d: %+v", i, e)
		}
		got = append(got, e.ID)
	}
	slices.Sort(got)
	slices.Sort(want)
	if len(all) != 40*len(channels) || !slices.Equal(got, want) {
		t.Fatalf("listed %d of %d, and %d of %d failed", len(all), 40*len(channels), len(got), len(want))
	}
	for cursor, limit := range map[string]int{"x": 10, "1.": 10, "' OR 1": 10, "": 0} {
		_, err := o.Failed(t.Context(), cursor, limit)
		_, err2 := o.SentTo(t.Context(), phone, cursor, limit)
		if fault.CodeOf(err) != fault.InvalidRequest || fault.CodeOf(err2) != fault.InvalidRequest {
			t.Errorf("cursor %q, limit %d: %v, %v", cursor, limit, err, err2)
		}
	}
}

func TestRetry(t *testing.T) {
	t.Parallel()
	o, sender := New(testdb.New(t)), &tally{}
	notice, code := addOne(t, o, Notices), addOne(t, o, Codes)
	testdb.Exec(t, o.db, "UPDATE outbox SET state = 'unknown', attempts = 99")
	must(t, o.Retry(t.Context(), notice))
	stop := dispatch(t, o, Notices, sender.send)
	awaitState(t, o, notice, Sent)
	stop()
	must(t, o.Retry(t.Context(), notice)) // a second click
	if state := stateOf(t, o, notice); state != Sent || sender.of(notice) != 1 {
		t.Errorf("%s after %d sends", state, sender.of(notice))
	}
	for id, want := range map[string]fault.Code{code: fault.InvalidTransition, NewID(): fault.NotFound} {
		if err := o.Retry(t.Context(), id); fault.CodeOf(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPruneKeepsWhatIsQueuedOrRecent(t *testing.T) {
	t.Parallel()
	o := New(testdb.New(t))
	add(t, o, Notices, messages(2500)...)
	testdb.Exec(t, o.db, "UPDATE outbox SET state = 'sent', due_at = NOW(6) - INTERVAL 8 DAY")
	cases := []struct {
		state State
		days  int
		want  State
	}{{Queued, 400, Queued}, {Sent, 6, Sent}, {Failed, 29, Failed}, {Unknown, 29, Unknown}, {Failed, 31, gone}, {Unknown, 31, gone}}
	list := messages(len(cases))
	add(t, o, Notices, list...)
	for i, c := range cases {
		testdb.Exec(t, o.db, "UPDATE outbox SET state = ?, due_at = NOW(6) - INTERVAL ? DAY WHERE id = ?", c.state, c.days, list[i].ID)
	}
	must(t, o.Prune(t.Context()))
	for i, c := range cases {
		if got := stateOf(t, o, list[i].ID); got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
	backlogs, err := o.Backlogs(t.Context())
	must(t, err)
	backlogs[2].Lag = backlogs[2].Lag.Truncate(hour)
	want := []Backlog{{Channel: Webhooks}, {Channel: Codes}, {Channel: Notices, Lag: 400 * 24 * hour, Queued: 1, Failed: 1, Unknown: 1}, {Channel: Emails}}
	if left := testdb.Value[int](t, o.db, "SELECT COUNT(*) FROM outbox"); left != 4 || !slices.Equal(backlogs, want) {
		t.Errorf("%d rows left; backlogs %+v", left, backlogs)
	}
}

func TestHasteningSpendsNoAttemptAndSparesOlderFailures(t *testing.T) {
	t.Parallel()
	db := testdb.New(t)
	testdb.Exec(t, db, `INSERT INTO outbox (id, channel, kind, recipient, body, life, attempts, created_at, due_at) VALUES
		('new', 'webhook', '', '', '', 0, 5, NOW(6), NOW(6) + INTERVAL 1 HOUR),
		('old', 'webhook', '', '', '', 0, 9, NOW(6) - INTERVAL 1 DAY, NOW(6) + INTERVAL 1 HOUR)`)
	err := New(db).HastenWebhooks(t.Context(), time.Now().Add(-time.Hour))
	if got := testdb.Value[string](t, db, "SELECT GROUP_CONCAT(id, attempts) FROM outbox WHERE due_at <= NOW(6)"); err != nil || got != "new4" {
		t.Errorf("due: %s (%v)", got, err)
	}
}
