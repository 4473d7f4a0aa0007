package bench

import (
	"crypto/rand"
	"io"
	"math"
	mathrand "math/rand/v2"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A fixture is one workload's shop. Its App is never served: it prepares and inspects the data.
type fixture struct {
	testing.TB
	*app.App
	size
	dsn      string
	duration time.Duration
	nonce    string // keeps this workload's keys and names apart from earlier ones
}

func newFixture(tb testing.TB, dsn string, size size, duration time.Duration) *fixture {
	r := &fixture{TB: tb, size: size, dsn: dsn, duration: duration, nonce: rand.Text()[:12]}
	var err error
	r.App, err = app.New(tb.Context(), app.DefaultConfig(dsn))
	r.check(err)
	tb.Cleanup(func() { r.check(r.Close()) })
	return r
}

func (r *fixture) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// awaitQuiet lets the server write out what came before, so that no workload pays for another.
func (r *fixture) awaitQuiet() {
	written := func() (pages int64) {
		var name string
		r.check(r.DB.Conn().QueryRowContext(r.Context(), "SHOW GLOBAL STATUS LIKE 'Innodb_pages_written'").Scan(&name, &pages))
		return pages
	}
	for before, tries := int64(-1), 0; tries < 20; tries++ {
		now := written()
		if before >= 0 && now-before < 100 {
			return
		}
		before = now
		time.Sleep(500 * time.Millisecond)
	}
}

// serve starts a node, and waits until it has built its index of the catalogue, so that no workload pays for that.
func (r *fixture) serve(flags ...string) *shoptest.Process {
	node := shoptest.Serve(r, append([]string{"--dsn", r.dsn}, flags...)...)
	if !strings.Contains(strings.Join(flags, " "), "--public-url") { // with it, node.URL is not the node's address
		r.awaitCatalogue(node)
	}
	return node
}

func (r *fixture) awaitCatalogue(node *shoptest.Process) {
	testdb.Eventually(r, "the catalogue is served", func() bool {
		request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, node.URL, nil)
		r.check(err)
		reply, err := http.DefaultClient.Do(request)
		r.check(err)
		defer reply.Body.Close()
		_, err = io.Copy(io.Discard, reply.Body)
		return err == nil && reply.StatusCode == http.StatusOK
	})
}

// draw is the n-th random number of request i.
func (r *fixture) draw(i, n int) uint64 {
	source := mathrand.NewPCG(*seed<<32+uint64(n), uint64(i))
	source.Uint64() // neighbouring seeds start alike
	return source.Uint64()
}

func (r *fixture) uniform(i, n int) int { return int(r.draw(i, n) % uint64(r.products)) }

// skewed picks one of some products by Zipf's law: the k-th sells about 1/k of the first.
func (r *fixture) skewed(i, n, among int) int {
	return int(math.Pow(float64(among), float64(r.draw(i, n)>>11)/(1<<53))) - 1
}

// A traffic is requests that should all get one status.
type traffic struct {
	status      int
	build       func(i int, request *load.Request)
	connections int // the default is the size's
	requests    int // if set, the traffic also ends after this many
}

const expected load.Outcome = "as expected"

func (r *fixture) plan(t traffic, nodes ...*shoptest.Process) load.Plan {
	plan := load.Plan{Connections: r.connections, Duration: r.duration, Requests: t.requests, Build: t.build}
	if t.connections > 0 {
		plan.Connections = t.connections
	}
	for _, node := range nodes {
		plan.URLs = append(plan.URLs, node.URL)
	}
	plan.Judge = func(_ int, reply *load.Reply) load.Outcome {
		if reply.StatusCode() == http.StatusServiceUnavailable && r.size == tiny {
			return load.Again // a test must not depend on speed; in a benchmark, this is an error
		} else if reply.StatusCode() != t.status {
			return load.Outcome(strconv.Itoa(reply.StatusCode()))
		}
		return expected
	}
	return plan
}

func (r *fixture) drive(t traffic, nodes ...*shoptest.Process) figures {
	return r.runPlan(r.plan(t, nodes...))
}

func (r *fixture) runPlan(plan load.Plan) figures {
	if r.size == tiny { // however slow the machine, some requests are made
		plan.Duration, plan.Requests = 0, r.backlog/2
	}
	result, err := load.Run(r.Context(), plan)
	f := figures{rate: result.RateOf(expected), p50: result.P50, p99: result.P99, errors: result.Errors + result.Replies - result.Outcomes[expected]}
	if err != nil || f.errors > 0 {
		r.Logf("outcomes %v, %d without a reply: %v %v", result.Outcomes, result.Errors, result.FirstError, err)
	}
	return f
}

// callAPI starts a request to the API.
func callAPI(request *load.Request, method, path string) {
	request.Header.SetMethod(method)
	request.Header.SetRequestURI(api.Prefix + path)
	request.Header.Set("Authorization", "Bearer "+shoptest.Token)
	if method != http.MethodGet {
		request.Header.SetContentType("application/json")
	}
}

// residentMiB is the memory that a process has now. Go gives it back slowly, so after a load it is near the peak.
func (r *fixture) residentMiB(node *shoptest.Process) float64 {
	out, err := exec.CommandContext(r.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(node.Cmd.Process.Pid)).Output()
	r.check(err)
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	r.check(err)
	return kib / 1024
}
