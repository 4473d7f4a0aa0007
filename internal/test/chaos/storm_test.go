package chaos

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/testdb"
)

// A faultKind is a fault to inject. inject leaves the fleet whole again, and says how long it was out of service.
type faultKind struct {
	name        string
	at          faultPoint
	inject      func(*storm, faultPoint) time.Duration
	short, long int // how often, in each run
	bound       time.Duration
}

const (
	// othersBound is how long one node's trouble may stop the rest.
	othersBound = 5 * time.Second
	// restartBound includes the database server's own crash recovery.
	restartBound = 15 * time.Second
)

var hazards = []faultKind{
	{"kill -9 of a node mid-batch", midBatch, (*storm).kill, 1, 8, othersBound},
	{"kill -9 of a node as it commits", atCommit, (*storm).kill, 1, 8, othersBound},
	{"kill -9 of a node as it commits a step", atStepCommit, (*storm).kill, 0, 4, othersBound},
	{"kill -9 of a node with a guard's lease", takingLease, (*storm).kill, 1, 2, othersBound},
	{"kill -9 of a node with a job's lease", inJob, (*storm).killJob, 0, 2, othersBound},
	{"SIGSTOP of a node mid-batch", midBatch, (*storm).freeze, 1, 4, othersBound},
	{"SIGSTOP of a node mid-step", midStep, (*storm).freeze, 0, 2, othersBound},
	{"SIGSTOP of a node as it commits", atCommit, (*storm).freeze, 0, 3, othersBound},
	{"SIGSTOP of a node with a guard's lease", takingLease, (*storm).freeze, 0, 2, othersBound},
	{"SIGSTOP of a node with a job's lease", inJob, (*storm).freezeJob, 1, 2, othersBound},
	{"kill -9 of the database before a commit", atCommit, (*storm).crash, 1, 5, restartBound},
	{"connections cut mid-batch", midBatch, breakLink(cutReplies, 0), 1, 35, othersBound},
	{"connections cut after COMMIT", atCommit, breakLink(cutReplies, 0), 2, 70, othersBound},
	{"connections cut after a step's COMMIT", atStepCommit, breakLink(cutReplies, 0), 1, 40, othersBound},
	{"replies delayed for a second from COMMIT on", atCommit, (*storm).delay, 1, 10, othersBound},
	{"replies black-holed from COMMIT on", atCommit, breakLink(loseReplies, 0), 1, 6, othersBound},
	{"replies black-holed past every timeout", atCommit, breakLink(loseReplies, 6*time.Second), 0, 1, othersBound},
	{"statements black-holed mid-batch", midBatch, breakLink(loseRequests, 0), 1, 3, othersBound},
}

// TestStorm injects one fault after another into three nodes under mixed traffic.
func TestStorm(t *testing.T) {
	overlap(t)
	database := startServer(t)
	s := &storm{startFleet(t, database, 3), database}
	var plan []*faultKind
	for i, h := range hazards {
		plan = append(plan, slices.Repeat([]*faultKind{&hazards[i]}, scale(h.short, h.long))...)
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })

	stop := s.startTraffic(s.roundRobin)
	outages := map[string][]time.Duration{}
	for _, h := range plan {
		outages[h.name] = append(outages[h.name], h.inject(s, h.at))
		s.sell(hot, s.nodes...) // the victim, too, is back
	}
	stop()

	for _, h := range hazards {
		if times := outages[h.name]; times != nil {
			within(t, h.bound, h.name, times...)
		}
	}
	t.Logf("%d faults injected, on %s", len(plan), database.Flavor())
	if s.landed.Load() == 0 {
		t.Error("no fault fell between a commit and its reply")
	}
	s.verify()
}

type storm struct {
	*fleet
	database server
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

// freeze thaws its victim only after the others have moved on, so that it wakes with stale reads and dead leases.
func (s *storm) freeze(at faultPoint) time.Duration {
	victim, when := s.injectAt(at, freezeNode)
	defer victim.Signal(syscall.SIGCONT)
	return s.untilOthersSell(victim, when)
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
