package outbox

import (
	"context"
	"database/sql/driver"
	"strconv"
	"sync"
	"testing"

	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const phone = "+14155550100"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func messages(n int) []Message {
	list := make([]Message, n)
	for i := range list {
		list[i] = Message{ID: NewID(), Kind: "test", Recipient: phone, Body: []byte("text " + strconv.Itoa(i))}
	}
	return list
}

func add(t testing.TB, o *Outbox, channel Channel, list ...Message) {
	t.Helper()
	must(t, o.db.Transact(t.Context(), func(tx *store.Tx) error { return o.Add(t.Context(), tx, channel, list...) }))
}

func addOne(t testing.TB, o *Outbox, channel Channel) string {
	t.Helper()
	m := messages(1)[0]
	add(t, o, channel, m)
	return m.ID
}

// dispatch runs a dispatcher until stop is called or the test ends.
func dispatch(t testing.TB, o *Outbox, channel Channel, send Sender) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { o.Dispatch(ctx, channel, send) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// A tally is a sender that counts attempts, and answers with reply if there is one.
type tally struct {
	reply func(attempt int) error
	mu    sync.Mutex
	byID  map[string]int
}

func (s *tally) send(_ context.Context, m Message) error {
	s.mu.Lock()
	if s.byID == nil {
		s.byID = map[string]int{}
	}
	s.byID[m.ID]++
	attempt := s.byID[m.ID]
	s.mu.Unlock()
	if s.reply == nil {
		return nil
	}
	return s.reply(attempt)
}

func (s *tally) of(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

// gone is the state of a message that has no row.
const gone State = "gone"

func awaitState(t testing.TB, o *Outbox, id string, want State) {
	t.Helper()
	testdb.Eventually(t, id+" is "+string(want), func() bool { return stateOf(t, o, id) == want })
}

func stateOf(t testing.TB, o *Outbox, id string) State {
	t.Helper()
	return testdb.Value[State](t, o.db, `SELECT COALESCE(MAX(IF(claimed_by <> 0, 'sending', state)), 'gone') FROM outbox WHERE id = ?`, id)
}

func awaitDrained(t testing.TB, o *Outbox) {
	t.Helper()
	testdb.Eventually(t, "nothing is queued", func() bool {
		return !testdb.Value[bool](t, o.db, "SELECT EXISTS (SELECT 1 FROM outbox WHERE state = 'queued')")
	})
}

// hurry ends a message's back-off or claim.
func hurry(t testing.TB, o *Outbox, id string) {
	t.Helper()
	testdb.Exec(t, o.db, "UPDATE outbox SET due_at = NOW(6) WHERE id = ? AND state = 'queued'", id)
	for _, channel := range channels {
		o.wake(channel)
	}
}

// aroundCommit wraps a connector so that each commit goes through around.
func aroundCommit(around func(commit func() error) error) func(driver.Connector) driver.Connector {
	return tap.WrapEach(func(s *tap.Statement, run func()) {
		if s.Name != tap.Commit {
			run()
			return
		}
		s.Err = around(func() error { run(); return s.Err })
	})
}
