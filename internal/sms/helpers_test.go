package sms

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const testPhone = "+14155550100"

func phoneNumber(i int) string { return fmt.Sprintf("+1415555%04d", 1000+i) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t testing.TB, err error, want fault.Code) {
	t.Helper()
	if fault.CodeOf(err) != want {
		t.Fatalf("got %v, want %q", err, want)
	}
}

// A node has pools and guards of its own, as a process would.
type node struct {
	*Service
	t          testing.TB
	strategies lock.ByStrategy[Strategy]
}

var strategyNames = []string{"unique-index", "cas", "for-update"}

func newNode(t testing.TB, dsn string, config Config) node {
	t.Helper()
	db := testdb.Open(t, dsn)
	if config.Provider == nil {
		config.Provider = Demo(db)
	}
	if config.Countries == nil {
		config.Countries = []string{"US"}
	}
	config.MaxBatch = cmp.Or(config.MaxBatch, 512)
	service, err := New(db, outbox.New(db), config)
	must(t, err)
	strategies, err := lock.NewByStrategy(Endpoint, "", SafeStrategies(lock.New(db), db), func(s Strategy) string { return s.Name })
	must(t, err)
	return node{service, t, strategies}
}

func (n node) send(name, number, address string) error {
	strategy, err := n.strategies.Pick(name)
	if err == nil {
		_, err = n.SendCode(n.t.Context(), strategy, number, Asker{Address: address})
	}
	return err
}

var sixDigits = regexp.MustCompile(`\b\d{6}\b`)

// newCode sends a code and reads it from the queue, so the node must not be dispatching.
func (n node) newCode(number string) string {
	n.t.Helper()
	receipt, err := n.SendCode(n.t.Context(), n.strategies.All[0], number, Asker{})
	must(n.t, err)
	return sixDigits.FindString(testdb.Value[string](n.t, n.db, "SELECT body FROM outbox WHERE id = ?", receipt.MessageID))
}

// age makes every code and message older.
func (n node) age(d time.Duration) {
	n.t.Helper()
	for _, table := range []string{"sms_code", "outbox"} {
		testdb.Exec(n.t, n.db, "UPDATE "+table+" SET created_at = created_at - INTERVAL ? SECOND", d.Seconds())
	}
}

func (n node) count(from string) int {
	n.t.Helper()
	return testdb.Value[int](n.t, n.db, "SELECT COUNT(*) FROM "+from)
}

// drain dispatches until nothing is queued.
func (n node) drain() {
	n.t.Helper()
	ctx, cancel := context.WithCancel(n.t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { n.Dispatch(ctx) })
	testdb.Eventually(n.t, "nothing is queued", func() bool { return n.count("outbox WHERE state = 'queued'") == 0 })
}

func (n node) notify(notices ...Notice) error {
	return n.db.Transact(n.t.Context(), func(tx *store.Tx) error { return n.Notify(n.t.Context(), tx, notices) })
}

// atOnce runs n calls together and counts their outcomes. Like a client, it repeats a call that was told "busy".
func atOnce(n int, call func(i int) error) map[fault.Code]int {
	codes, start := make([]fault.Code, n), make(chan struct{})
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			<-start
			for range 20 {
				err := call(i)
				if err != nil {
					err = store.Refusal(err)
				}
				if codes[i] = fault.CodeOf(err); codes[i] != fault.Busy {
					return
				}
			}
		})
	}
	close(start)
	running.Wait()
	counts := map[fault.Code]int{}
	for _, code := range codes {
		counts[code]++
	}
	return counts
}
