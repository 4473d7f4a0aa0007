package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/test/smtptest"
)

// A moment is when a connection is cut, as the statement or the call on it sees it.
type moment int

const (
	before moment = iota // the request is lost
	after                // it is carried out, and the reply is lost
	late                 // it is carried out after its sender has seen the connection break
	moments
)

// A cut ends one connection at one statement or call.
type cut struct {
	moment moment
	delay  time.Duration // of a late one
	fired  func()
}

// carryOut makes the cut. deliver reports whether the other side answered: if it did not, the cut does not count.
func (c *cut) carryOut(hangUp func(), deliver func() bool) {
	defer hangUp()
	if c.moment == late {
		hangUp()
		time.Sleep(c.delay)
	}
	if c.moment == before || deliver() {
		c.fired()
	}
}

// A work is a kind of work, known by the names of a transaction's statements so far. The first that fits counts.
type work struct {
	name  string
	marks []string
}

var statementWorks = []work{
	{"Leases of jobs and guards", []string{"Lease", "Guard", "Floor"}},
	{"Queueing from the feed", []string{"EventReader"}},
	{"Payments and refunds at Stripe", []string{"Payment"}},
	{"Sign-in codes", []string{"SMSCode"}},
	{"Sending texts, emails and webhooks", []string{"Outbox", "SMSQuota", "EmailSecret"}},
	{"Counts, transfers and deliveries", []string{"Transfer", "Adjustment", "LocationFlowSince"}},
	{"Steps, edits, shipments, refunds and expiry", []string{"BEGIN OrderGetMany", "OrderCompareAndSet", "OrdersDue"}},
	{"Placing orders, and reading stock to change it", []string{"OrderInsert", "OrdersByKey", "Buyer", "ProductLevels"}},
	{"Publishing and reading the feed", []string{" EventPending", " EventGet", " EventList"}},
	{"Other reads and upkeep", []string{""}},
}

// The kinds of work that are calls to the outside, or from it.
const (
	stripeCalls = "Calls to Stripe"
	stripeHooks = "Webhooks from Stripe"
	textCalls   = "Calls to the SMS gateway"
	emailCalls  = "Calls to the mail server"
	hookCalls   = "Calls to the webhook receiver"
)

func allWorks() (names []string) {
	for _, w := range statementWorks {
		names = append(names, w.name)
	}
	return append(names, stripeCalls, stripeHooks, textCalls, emailCalls, hookCalls)
}

// After a cut, its point rests while so many statements and calls go by, on average. So a rare statement
// is cut as often as a common one, and a slow machine gets as much done between cuts as a fast one.
const (
	statementRest = 2000
	callRest      = 500
)

// A cutter chooses the statements and calls to cut, and counts the cuts that fired.
type cutter struct {
	armed atomic.Bool

	mu     sync.Mutex
	random *rand.Rand
	passed int                     // statements and calls, while it was armed
	due    map[string]int          // by point: the count of passed at which it is cut next
	points map[string]bool         // those that were cut
	fired  map[string][moments]int // by kind of work
}

func newCutter() *cutter {
	return &cutter{random: rand.New(rand.NewPCG(*seed, 1<<32)), due: map[string]int{}, points: map[string]bool{}, fired: map[string][moments]int{}}
}

// choose gives the cut for a request that has reached a point, or nil.
func (c *cutter) choose(work, point string, rest int, among ...moment) *cut {
	if !c.armed.Load() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.due[point]; !known {
		c.due[point] = c.random.IntN(rest)
	}
	if c.passed++; c.passed < c.due[point] {
		return nil
	}
	c.due[point] = c.passed + rest/2 + c.random.IntN(rest)
	moment := pick(c.random, among)
	return &cut{moment, time.Duration(1+c.random.IntN(200)) * time.Millisecond, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		counts := c.fired[work]
		counts[moment]++
		c.fired[work], c.points[point] = counts, true
	}}
}

// watch cuts a node's statements. A point is a packet's statements, and the one that began their transaction.
func (c *cutter) watch(_ *node, s *session, statement string) string {
	names := queryNames(statement)
	if len(names) == 0 && !isCommit(statement) { // it sets up a connection, or gives up a transaction
		return statement
	}
	among := []moment{before, after}
	if isCommit(statement) || s.transaction == nil && !strings.Contains(statement, "\nSELECT") {
		among = append(among, late) // any other leaves no trace, whenever it runs
	}
	soFar := " " + strings.Join(slices.Concat(s.transaction, names), " ")
	w := statementWorks[slices.IndexFunc(statementWorks, func(w work) bool {
		return slices.ContainsFunc(w.marks, func(mark string) bool { return strings.Contains(soFar, mark) })
	})]
	point := fmt.Sprint(s.transaction[:min(2, len(s.transaction))], names, isCommit(statement))
	s.cut = c.choose(w.name, point, statementRest, among...)
	return statement
}

// guard cuts the calls to a handler. A point is a method and the start of a path.
func (c *cutter) guard(work string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its sender has died
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		path, _, _ := strings.Cut(r.URL.Path, "_") // an id of Stripe's begins so
		chosen := c.choose(work, work+r.Method+path, callRest, before, after, late)
		if chosen == nil {
			next.ServeHTTP(w, r)
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		chosen.carryOut(func() { _ = conn.Close() }, func() bool {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r.WithContext(context.WithoutCancel(r.Context())))
			return reply.Code != http.StatusBadGateway
		})
	})
}

// atMailStage cuts the sessions of a mail server.
func (c *cutter) atMailStage(stage smtptest.Stage) error {
	moment := before
	if stage == smtptest.Taken {
		moment = after
	}
	chosen := c.choose(emailCalls, emailCalls+string(stage), statementRest, moment)
	if chosen == nil {
		return nil
	}
	chosen.fired()
	return smtptest.ErrHangUp
}

func (c *cutter) total() (sum int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, counts := range c.fired {
		sum += counts[before] + counts[after] + counts[late]
	}
	return sum
}

// requestsLost counts the cuts of some kinds of work that kept a request from arriving.
func (c *cutter) requestsLost(works ...string) (sum int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, work := range works {
		sum += c.fired[work][before]
	}
	return sum
}

// spared lists the kinds of work that no cut has hit.
func (c *cutter) spared() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(allWorks(), func(work string) bool { return c.fired[work] != [moments]int{} })
}

// String is a table of the cuts, in Markdown.
func (c *cutter) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var table strings.Builder
	fmt.Fprintf(&table, "cuts at %d different points, among %d statements and calls:\n", len(c.points), c.passed)
	table.WriteString("| Cut in | Request lost | Reply lost | Request late |\n|---|--:|--:|--:|\n")
	var all [moments]int
	for _, work := range allWorks() {
		counts := c.fired[work]
		fmt.Fprintf(&table, "| %s | %d | %d | %d |\n", work, counts[before], counts[after], counts[late])
		for m, n := range counts {
			all[m] += n
		}
	}
	fmt.Fprintf(&table, "| All | %d | %d | %d |", all[before], all[after], all[late])
	return table.String()
}
