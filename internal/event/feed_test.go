package event

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

type fixture struct {
	*Feed
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	return fixture{New(testdb.New(t)), t}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) record(events ...Event) {
	f.t.Helper()
	f.must(f.db.Try(f.t.Context(), func(tx *store.Tx) error {
		for _, e := range events {
			Record(tx, e)
		}
		return nil
	}))
}

func (f fixture) recordUncommitted(id string) *store.Tx {
	f.t.Helper()
	tx, err := f.db.Begin(f.t.Context())
	f.must(err)
	f.t.Cleanup(tx.Rollback)
	var events recording
	events.add(placed(id)[0])
	f.must(events.Finish(f.t.Context(), tx))
	_, err = tx.EventPendingExists(f.t.Context()) // sends the insert
	f.must(err)
	return tx
}

func placed(ids ...string) (events []Event) {
	for _, id := range ids {
		events = append(events, Event{Type: "order.placed", Subject: id, Version: 1})
	}
	return events
}

func subjects(events []Event) (all string) {
	for _, e := range events {
		all += e.Subject
	}
	return all
}

// want reads a page, checks its subjects, and gives its Next.
func (f fixture) want(from string, limit int, want string) string {
	f.t.Helper()
	page, err := f.Read(f.t.Context(), from, limit)
	if got := subjects(page.Events); err != nil || got != want {
		f.t.Fatalf("after %q: got %q (%v), want %q", from, got, err, want)
	}
	return page.Next
}

func (f fixture) wantRefusal(from string, code fault.Code) {
	f.t.Helper()
	if _, err := f.Read(f.t.Context(), from, 10); fault.CodeOf(err) != code {
		f.t.Fatalf("after %q: got %v, want %s", from, err, code)
	}
}

func (f fixture) ageAndPrune() {
	f.must(f.Publish(f.t.Context()))
	testdb.Exec(f.t, f.db, "UPDATE event SET created_at = created_at - INTERVAL 31 DAY")
	f.must(f.Prune(f.t.Context()))
}

func TestATransactionsEventsShareARowAndComeBackWhole(t *testing.T) {
	f, at := newFixture(t), time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)
	events := append(placed("a", "b"),
		Event{Type: StockChanged, Subject: `é"`, Version: 3, Stock: &Stock{At: at, Short: 2, Committed: 5, OnHand: 3, Locations: []Location{{"main", 3}}}},
		Event{Type: OutOfStock, Subject: "B", Version: 3, Stock: &Stock{At: at.Add(time.Second), Untracked: true}},
		Event{Type: "order.paid", Subject: "b", Version: 2, Lines: 32},
	)
	f.record(events...)
	page, err := f.Read(t.Context(), "", 10)
	f.must(err)
	ids := map[string]bool{}
	for i := range page.Events {
		ids[page.Events[i].ID], events[i].ID, events[i].Position = true, page.Events[i].ID, int64(i+1)
	}
	if rows := testdb.Value[int](t, f.db, "SELECT COUNT(*) FROM event"); !reflect.DeepEqual(page.Events, events) || len(ids) != len(events) || rows != 1 {
		t.Errorf("%d rows and %d ids: %+v", rows, len(ids), page.Events)
	}
}

func TestALateCommitIsNotSkipped(t *testing.T) {
	f := newFixture(t)
	start := f.want(Latest, 10, "")
	slow := f.recordUncommitted("z") // it takes the lowest id
	f.record(placed("a", "b", "c")...)
	next := f.want(f.want(start, 2, "ab"), 2, "c")
	f.must(slow.Commit(t.Context()))
	f.want(f.want(next, 2, "z"), 2, "")
}

func TestPublishingManyDoesNotWaitForAnOpenSale(t *testing.T) {
	f := newFixture(t)
	f.recordUncommitted("z")
	for range 40 {
		f.record(placed("a")...)
	}
	f.must(f.Publish(t.Context()))
}

func TestRacingPublishersLeaveNoGapAndNoRepeat(t *testing.T) {
	f := newFixture(t)
	var nodes sync.WaitGroup
	for range 4 {
		nodes.Go(func() {
			node := New(f.db)
			for range 20 {
				err := node.db.Try(t.Context(), func(tx *store.Tx) error { Record(tx, placed("x")[0]); return nil })
				if err := errors.Join(err, node.Publish(t.Context())); err != nil {
					t.Error(err)
				}
			}
		})
	}
	nodes.Wait()
	if got := testdb.Value[string](t, f.db, "SELECT CONCAT_WS(' ', COUNT(*), COUNT(DISTINCT stamp), MAX(first_position)) FROM event"); got != "80 80 80" {
		t.Error(got)
	}
}

func TestPagesAreBounded(t *testing.T) {
	f := newFixture(t)
	f.record(slices.Repeat(placed("x"), 2*maxScan)...)
	f.record(slices.Repeat([]Event{{Type: "order.paid", Subject: "y", Version: 2, Lines: 2000}}, 40)...)
	var sizes []int
	for page := (Page{More: true}); page.More; {
		var err error
		page, err = f.Read(t.Context(), page.Next, 1000, "order.paid")
		f.must(err)
		sizes = append(sizes, len(page.Events))
	}
	if got := fmt.Sprint(sizes); got != "[0 0 33 7]" {
		t.Error(got)
	}
}

func TestPruningExpiresOnlyCursorsThatMissedSomething(t *testing.T) {
	f := newFixture(t)
	start := f.want("", 1, "")
	f.record(placed("a")...)
	f.record(placed("b", "c")...)
	afterA, afterB, afterC := f.want("", 1, "a"), f.want("", 2, "ab"), f.want("", 3, "abc")
	f.must(f.Prune(t.Context()))
	f.want(start, 9, "abc")
	f.ageAndPrune()
	f.want(afterC, 9, "")
	f.record(placed("d")...)
	for _, from := range []string{start, afterA, afterB} {
		f.wantRefusal(from, fault.CursorExpired)
	}
	f.want(afterC, 9, "d")
	f.want("", 9, "d")
	f.wantRefusal("3", fault.InvalidRequest)
}

func TestARestoredBackupExpiresLaterCursorsAndReusesNoID(t *testing.T) {
	f := newFixture(t)
	f.record(placed("a")...)
	backedUp := f.want("", 9, "a")
	f.record(placed("b")...)
	lost := f.want(backedUp, 9, "b")
	testdb.Exec(t, f.db, "DELETE FROM event WHERE first_position > 1")
	f.wantRefusal(lost, fault.CursorExpired)
	f.record(placed("c", "d")...)
	f.wantRefusal(lost, fault.CursorExpired)
	f.want(backedUp, 9, "cd")
}

func TestAReaderStartsAtTheEndAndSurvivesAClockThatJumps(t *testing.T) {
	f := newFixture(t)
	f.record(placed("a")...)
	reader, err := f.Reader(t.Context(), "test", "order.placed")
	f.must(err)
	f.record(append(placed("b", "c"), Event{Type: "order.paid", Subject: "x", Version: 2})...)
	f.ageAndPrune()
	rival, err := reader.Resume(t.Context())
	f.must(err)

	refused := errors.New("refused")
	if err := reader.Follow(t.Context(), func(context.Context, *store.Tx, []Event) error { return refused }); !errors.Is(err, refused) {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var got string
	err = reader.Follow(ctx, func(_ context.Context, tx *store.Tx, events []Event) error {
		got += subjects(events)
		tx.OnCommit(stop)
		return nil
	})
	if got != "bc" {
		t.Fatalf("read %q: %v", got, err)
	}
	if err := rival.Save(t.Context(), 3, func(*store.Tx) error { return nil }); !errors.Is(err, store.ErrConflict) {
		t.Errorf("a second node handled the same events: %v", err)
	}

	f.record(placed("d")...)
	f.ageAndPrune()
	f.want("", 9, "d")
	testdb.Exec(t, f.db, "UPDATE event_reader SET absent_checks = ?", absentChecks)
	f.must(f.Prune(t.Context()))
	f.want("", 9, "")
}

func TestReadersNoticeARushBeforeItsFirstWindowEnds(t *testing.T) {
	var p pace
	start := time.Now()
	limitAt := func(after time.Duration, end int64) int {
		p.observe(start.Add(after), end)
		_, limit := p.next(0)
		return limit
	}
	got := []int{limitAt(0, 0), limitAt(10*time.Millisecond, 150), limitAt(20*time.Millisecond, 300)}
	if want := []int{readerPage, readerPage, rushPage}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLullsDoNotRenewTheMinuteOfAReaderThatIsBehind(t *testing.T) {
	var p pace
	now, end := time.Now(), int64(0)
	limitAfterRushAndLull := func(caughtUp bool) (limit int) {
		now, end = now.Add(maxYield/2), end+1e6
		p.observe(now, end)
		_, limit = p.next(0)
		now = now.Add(time.Second)
		if p.observe(now, end); caughtUp {
			p.next(end)
		} else {
			p.next(0)
		}
		return limit
	}
	p.observe(now, end)
	got := list.Map([]bool{false, false, true, false}, limitAfterRushAndLull)
	if want := []int{rushPage, rushPage, readerPage, rushPage}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReadersYieldToARushForAMinute(t *testing.T) {
	var p pace
	now, end := time.Now(), int64(0)
	limitAfter := func(span time.Duration, perSecond int64) int {
		for range span / time.Second {
			now, end = now.Add(time.Second), end+perSecond
			p.observe(now, end)
		}
		_, limit := p.next(0)
		return limit
	}
	got := []int{limitAfter(3*time.Second, 500), limitAfter(3*time.Second, 5000), limitAfter(time.Second, 0), limitAfter(2*maxYield, 5000)}
	if want := []int{readerPage, rushPage, readerPage, readerPage}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
