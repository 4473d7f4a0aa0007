package chaos

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A fleet is shop processes on one database, with the journal of their clients.
type fleet struct {
	*journal
	t         *testing.T
	dsn       string // reaches the database past every link
	nodes     []*node
	providers *providers // nil in a fleet that only takes orders
	watcher   atomic.Pointer[func(*node, *session, string) string]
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
	return linkedFleet(t, s.blank(t).DSN, size, flags...).open()
}

// startDirect starts nodes that reach dsn by themselves.
func startDirect(t *testing.T, dsn string, size int, flags ...string) *fleet {
	t.Helper()
	return directFleet(t, dsn, size, flags...).open()
}

// linkedFleet is a fleet to open, whose nodes each reach dsn through a link of their own.
func linkedFleet(t *testing.T, dsn string, size int, flags ...string) *fleet {
	t.Helper()
	database, err := mysql.ParseDSN(dsn)
	must(t, err)
	f := &fleet{t: t, dsn: dsn}
	for range size {
		n := &node{}
		n.link = newLink(t, database.Addr, func(s *session, statement string) string {
			if watch := f.watcher.Load(); watch != nil {
				return (*watch)(n, s, statement)
			}
			return statement
		})
		linked := database.Clone()
		linked.Net, linked.Addr = "tcp", n.link.proxy.Listen
		n.flags = append([]string{"--dsn=" + linked.FormatDSN()}, flags...)
		f.nodes = append(f.nodes, n)
	}
	return f
}

// directFleet is a fleet to open, whose nodes reach dsn by themselves.
func directFleet(t *testing.T, dsn string, size int, flags ...string) *fleet {
	f := &fleet{t: t, dsn: dsn}
	for range size {
		f.nodes = append(f.nodes, &node{flags: append([]string{"--dsn=" + dsn}, flags...)})
	}
	return f
}

// withProviders gives a fleet Stripe, texts, email and webhooks. Its traffic and its checks then cover the whole shop.
func (f *fleet) withProviders() *fleet {
	f.providers = startProviders(f.t, f.nodes)
	return f
}

func (f *fleet) open() *fleet {
	f.t.Helper()
	for _, n := range f.nodes {
		f.start(n)
	}
	f.journal = newJournal(f.t, f.nodes)
	if f.providers != nil {
		f.stripe, f.inbox = f.providers.stripe, f.providers.latestText
		f.openWarehouse()
		// No hold of the default length may end in a long run.
		f.expect(f.roundRobin(0), shoptest.Call{Method: "PATCH", Path: "/settings", Body: api.SettingsEdit{HoldSeconds: new(int64(24 * 60 * 60))}})
	}
	return f
}

func (f *fleet) start(n *node) {
	f.t.Helper()
	flags := n.flags
	if f.providers != nil {
		flags = slices.Concat(flags, f.providers.flags())
	}
	n.Process = shoptest.Serve(f.t, flags...)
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
