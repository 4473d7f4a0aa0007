package chaos

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A fleet is shop processes on one database, with the journal of their clients.
type fleet struct {
	*journal
	t       *testing.T
	dsn     string // reaches the database past every link
	nodes   []*node
	watcher atomic.Pointer[func(*node, *session, string) string]
}

// A node is one place in a fleet. Its process changes with every restart.
type node struct {
	*shoptest.Process
	flags  []string
	link   *link
	client atomic.Pointer[shoptest.Client] // what the fleet's clients call
}

// startFleet starts nodes on a new database, each behind a link of its own.
func startFleet(t *testing.T, s server, size int, flags ...string) *fleet {
	t.Helper()
	database := s.blank(t)
	f := &fleet{t: t, dsn: database.DSN}
	for range size {
		n := &node{}
		n.link = newLink(t, s.Socket(), func(s *session, statement string) string {
			if watch := f.watcher.Load(); watch != nil {
				return (*watch)(n, s, statement)
			}
			return statement
		})
		n.flags = append([]string{fmt.Sprintf("--dsn=root@tcp(%s)/%s", n.link.proxy.Listen, database.Name)}, flags...)
		f.nodes = append(f.nodes, n)
	}
	return f.open()
}

// startDirect starts nodes that reach dsn by themselves.
func startDirect(t *testing.T, dsn string, size int, flags ...string) *fleet {
	t.Helper()
	f := &fleet{t: t, dsn: dsn}
	for range size {
		f.nodes = append(f.nodes, &node{flags: append([]string{"--dsn=" + dsn}, flags...)})
	}
	return f.open()
}

func (f *fleet) open() *fleet {
	f.t.Helper()
	for _, n := range f.nodes {
		f.start(n)
	}
	f.journal = newJournal(f.t, f.nodes)
	return f
}

func (f *fleet) start(n *node) {
	f.t.Helper()
	n.Process = shoptest.Serve(f.t, n.flags...)
	n.client.Store(n.Client)
}

// except lists every node but one.
func (f *fleet) except(victim *node) (others []*node) {
	for _, n := range f.nodes {
		if n != victim {
			others = append(others, n)
		}
	}
	return others
}

// A faultPoint is a point in a node's talk with the database, known by the statement that is on its way.
type faultPoint func(s *session, statement string) bool

func atStatement(words ...string) faultPoint {
	return func(_ *session, statement string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(statement, word) })
	}
}

var (
	midBatch    = atStatement("name: ProductLevelsForUpdate", hot) // the rows are locked until the next packet
	midStep     = atStatement("name: OrderGetManyForUpdate")
	takingLease = atStatement("INSERT INTO lock_guard", "(0,", "product:"+hot) // place 0 is the holder's
	inJob       = atStatement("name: OrdersDue")                               // runs under the lease of the job that expires holds
)

func atCommit(s *session, statement string) bool     { return s.placing && isCommit(statement) }
func atStepCommit(s *session, statement string) bool { return s.stepping && isCommit(statement) }

// injectAt injects a fault into the first node that reaches the point, and then lets the statement go on.
func (f *fleet) injectAt(at faultPoint, harm func(*node) error) (victim *node, when time.Time) {
	f.t.Helper()
	var claimed, done atomic.Bool
	var err error
	f.watcher.Store(new(func(n *node, s *session, statement string) string {
		if at(s, statement) && claimed.CompareAndSwap(false, true) {
			victim, when, err = n, time.Now(), harm(n)
			done.Store(true)
		}
		return statement
	}))
	testdb.Eventually(f.t, "a node reaches the moment", done.Load)
	f.watcher.Store(nil)
	must(f.t, err)
	return victim, when
}
