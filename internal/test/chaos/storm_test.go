package chaos

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/testdb"
)

var (
	faults       = flag.Int("faults", 0, "how many faults the storm injects, in place of 200, or 10,000 with -long")
	sharedServer = flag.Bool("shared-server", false, "run the storm on the server of SHOP_TEST_DSN, and so without killing it")
)

const (
	shortStorm      = 200
	fullStorm       = 10_000
	faultsPerHazard = 100
)

// A faultKind is a fault to inject. inject leaves the fleet whole again, and says how long it was out of service.
type faultKind struct {
	name        string
	at          faultPoint
	inject      func(*storm, faultPoint) time.Duration
	short, long int // how often, in the short storm and in the full one
	bound       time.Duration
}

const (
	// othersBound is how long one node's trouble may stop the rest.
	othersBound = 5 * time.Second
	// restartBound includes the database server's own crash recovery.
	restartBound = 15 * time.Second
	// pastTakeover is long enough for another node to have done a frozen one's jobs.
	pastTakeover = 6 * time.Second
)

const databaseCrash = "kill -9 of the database before a commit"

var (
	beforeRefund = atStatement("name: PaymentRefundInsert")
	afterRefund  = atStatement("name: PaymentRefundUpdate")
	afterSending = atStatement("name: OutboxRecord")
	movingCursor = atStatement("name: EventReaderAdvance", "name: OutboxInsert")
)

var hazards = []faultKind{
	{"kill -9 of a node mid-batch", midBatch, (*storm).kill, 0, 4, othersBound},
	{"kill -9 of a node as it commits", atCommit, (*storm).kill, 1, 6, othersBound},
	{"kill -9 of a node as it commits a step", atStepCommit, (*storm).kill, 0, 4, othersBound},
	{"kill -9 of a node with a guard's lease", takingLease, (*storm).kill, 1, 2, othersBound},
	{"kill -9 of a node with a job's lease", inJob, (*storm).killJob, 0, 2, othersBound},
	{"kill -9 of a node that has asked Stripe to refund", afterRefund, (*storm).kill, 0, 3, othersBound},
	{"kill -9 of a node that has sent messages", afterSending, (*storm).kill, 1, 3, othersBound},
	{"kill -9 of a node as it moves on in the feed", movingCursor, (*storm).kill, 0, 3, othersBound},
	{"SIGSTOP of a node mid-batch", midBatch, freezeFor(0), 1, 3, othersBound},
	{"SIGSTOP of a node mid-step", midStep, freezeFor(0), 0, 2, othersBound},
	{"SIGSTOP of a node as it commits", atCommit, freezeFor(0), 0, 2, othersBound},
	{"SIGSTOP of a node with a guard's lease", takingLease, freezeFor(0), 0, 2, othersBound},
	{"SIGSTOP of a node with a job's lease", inJob, (*storm).freezeJob, 1, 2, othersBound},
	{"SIGSTOP of a node about to ask Stripe to refund", beforeRefund, freezeFor(pastTakeover), 0, 2, othersBound},
	{"SIGSTOP of a node that has sent messages", afterSending, freezeFor(pastTakeover), 0, 1, othersBound},
	{"SIGSTOP of a node as it moves on in the feed", movingCursor, freezeFor(pastTakeover), 0, 2, othersBound},
	{databaseCrash, atCommit, (*storm).crash, 1, 5, restartBound},
	{"all connections cut mid-batch", midBatch, breakLink(cutReplies, 0), 0, 10, othersBound},
	{"all connections cut after COMMIT", atCommit, breakLink(cutReplies, 0), 1, 15, othersBound},
	{"all connections cut after a step's COMMIT", atStepCommit, breakLink(cutReplies, 0), 0, 10, othersBound},
	{"replies delayed for a second from COMMIT on", atCommit, (*storm).delay, 1, 8, othersBound},
	{"replies black-holed from COMMIT on", atCommit, breakLink(loseReplies, 0), 1, 5, othersBound},
	{"replies black-holed past every timeout", atCommit, breakLink(loseReplies, 6*time.Second), 0, 1, othersBound},
	{"statements black-holed mid-batch", midBatch, breakLink(loseRequests, 0), 1, 3, othersBound},
}

// TestStorm injects faults into three nodes under the whole workload. Cuts take turns with
// the hazards, so that the time to recover from each hazard is its own.
func TestStorm(t *testing.T) {
	overlap(t)
	total := cmp.Or(*faults, scale(shortStorm, fullStorm))
	s := startStorm(t)
	plan, cutter, start := s.plan(total), s.providers.cutter, time.Now()

	stop := s.startTraffic(s.roundRobin)
	outages := map[string][]time.Duration{}
	for i, h := range plan {
		s.cutUntil(func() bool { return cutter.total() >= (total-len(plan))*(i+1)/len(plan) })
		t.Logf("%4.0f s: %d cuts; now %s", time.Since(start).Seconds(), cutter.total(), h.name)
		s.sell(hot, s.nodes...) // the leases that the cuts left behind have run out
		outages[h.name] = append(outages[h.name], h.inject(s, h.at))
		s.sell(hot, s.nodes...) // the victim, too, is back
	}
	s.cutUntil(func() bool { return len(cutter.spared()) == 0 })
	stop()

	for _, h := range hazards {
		if times := outages[h.name]; times != nil {
			within(t, h.bound, h.name, times...)
		}
	}
	t.Log(recoveryTable(outages))
	t.Log(cutter)
	t.Logf("%d faults in %v, with seed %d: %d cuts, and %d with a time to recover",
		cutter.total()+len(plan), time.Since(start).Round(time.Second), *seed, cutter.total(), len(plan))
	if s.landed.Load() == 0 {
		t.Error("no fault fell between a commit and its reply")
	}
	s.verify()
}

// recoveryTable sums up the outages by the sort of hazard, in Markdown.
func recoveryTable(outages map[string][]time.Duration) string {
	var table strings.Builder
	table.WriteString("the other faults:\n| Time until the shop sells, or a job moves on | Faults | Worst |\n|---|--:|--:|")
	for _, sort := range []string{"kill -9 of a node", "SIGSTOP of a node", "kill -9 of the database", "all connections cut", "replies delayed", "black-holed"} {
		var times []time.Duration
		for name, each := range outages {
			if strings.Contains(name, sort) {
				times = append(times, each...)
			}
		}
		if times != nil {
			fmt.Fprintf(&table, "\n| %s | %d | %.1f s |", sort, len(times), slices.Max(times).Seconds())
		}
	}
	return table.String()
}

func startStorm(t *testing.T) *storm {
	t.Helper()
	if *sharedServer {
		return &storm{fleet: linkedFleet(t, testdb.Blank(t), 3).withProviders().open()}
	}
	database := startServer(t)
	t.Log("on", database.Flavor())
	return &storm{linkedFleet(t, database.blank(t).DSN, 3).withProviders().open(), database}
}

// plan lists the hazards of a storm of that many faults, in the seed's order.
func (s *storm) plan(total int) (plan []*faultKind) {
	short := total == shortStorm
	for i, h := range hazards {
		times := h.long * (1 + (total-1)/fullStorm)
		if short {
			times = h.short
		}
		if h.name != databaseCrash || !*sharedServer {
			plan = append(plan, slices.Repeat([]*faultKind{&hazards[i]}, times)...)
		}
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	if short {
		return plan
	}
	return plan[:max(1, min(len(plan), total/faultsPerHazard))]
}

type storm struct {
	*fleet
	database server // unset on a shared one
}

// cutUntil cuts statements and calls until done.
func (s *storm) cutUntil(done func() bool) {
	s.t.Helper()
	cutter := s.providers.cutter
	s.watcher.Store(new(cutter.watch))
	cutter.armed.Store(true)
	defer cutter.armed.Store(false)
	if !s.await(s.retryFor, done) {
		s.t.Fatalf("the work has stopped; never cut: %q\n%v", cutter.spared(), cutter)
	}
}

func killNode(n *node) error   { n.Kill(); return nil }
func freezeNode(n *node) error { return n.Cmd.Process.Signal(syscall.SIGSTOP) }

// untilOthersSell is the time from a fault until the other nodes have sold what its victim was selling.
func (s *storm) untilOthersSell(victim *node, since time.Time) time.Duration {
	s.sell(hot, s.except(victim)...)
	return time.Since(since)
}

// untilJobMoves is the time from a fault until another node does its victim's job.
func (s *storm) untilJobMoves(victim *node, since time.Time) time.Duration {
	for {
		if heir, when := s.injectAt(inJob, func(*node) error { return nil }); heir != victim {
			return when.Sub(since)
		}
	}
}

func (s *storm) kill(at faultPoint) time.Duration {
	victim, when := s.injectAt(at, killNode)
	defer s.start(victim)
	return s.untilOthersSell(victim, when)
}

func (s *storm) killJob(at faultPoint) time.Duration {
	victim, when := s.injectAt(at, killNode)
	defer s.start(victim)
	return s.untilJobMoves(victim, when)
}

// freezeFor thaws its victim only after the others have moved on, so that it wakes with stale reads and dead leases.
func freezeFor(atLeast time.Duration) func(*storm, faultPoint) time.Duration {
	return func(s *storm, at faultPoint) time.Duration {
		victim, when := s.injectAt(at, freezeNode)
		defer victim.Signal(syscall.SIGCONT)
		outage := s.untilOthersSell(victim, when)
		time.Sleep(atLeast - outage)
		return outage
	}
}

func (s *storm) freezeJob(at faultPoint) time.Duration {
	victim, when := s.injectAt(at, freezeNode)
	defer victim.Signal(syscall.SIGCONT)
	return s.untilJobMoves(victim, when)
}

// crash leaves the restart to the private server's supervisor.
func (s *storm) crash(at faultPoint) time.Duration {
	before, err := s.database.PID()
	must(s.t, err)
	_, when := s.injectAt(at, func(*node) error { return s.database.signal(syscall.SIGKILL) })
	testdb.Eventually(s.t, "another server has started", func() bool {
		pid, err := s.database.PID()
		return err == nil && pid != before
	})
	return s.untilOthersSell(nil, when)
}

// delay ends by itself. A slow node that is alive keeps each row locked for longer, and nothing can take it away.
func (s *storm) delay(at faultPoint) time.Duration {
	victim, when := s.injectAt(at, func(n *node) error { return n.link.breakLink(delayReplies) })
	time.Sleep(time.Second)
	victim.link.repair()
	return s.untilOthersSell(victim, when)
}

// breakLink breaks a node's link until the others have sold again, and for at least the given time.
func breakLink(x toxic, atLeast time.Duration) func(*storm, faultPoint) time.Duration {
	return func(s *storm, at faultPoint) time.Duration {
		victim, when := s.injectAt(at, func(n *node) error { return n.link.breakLink(x) })
		defer victim.link.repair()
		outage := s.untilOthersSell(victim, when)
		time.Sleep(atLeast - outage)
		return outage
	}
}
