package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// TestPartition cuts a group's primary off from the other members and from every node but one, as that node commits.
// The members have networks of their own, joined by a bridge in a fourth. Nodes reach them through their sockets.
func TestPartition(t *testing.T) {
	if !*long {
		t.Log("NOT tested: a partition takes a minute, so it belongs to `make chaos`")
		return
	}
	canMakeNamespaces(t)
	hub := newNamespace(t, "--net")
	hub.run("ip link add name hub up type bridge")
	g := startGroup(t, groupServer(t), func(m *member) {
		own := newNamespace(t, "--net")
		m.host, m.launcher = fmt.Sprint("192.0.2.", m.id), own.launcher()
		hub.run(fmt.Sprintf("ip link add name port%d up master hub type veth peer name cable netns %s", m.id, own.pid))
		own.run("ip link set lo up; ip address add " + m.host + "/24 dev cable; ip link set cable up")
	})
	var lateCommits atomic.Int64
	var isolated atomic.Pointer[member]
	f, links := startLinkedToGroup(t, g, func(m *member, s *session, statement string) {
		if m == isolated.Load() && atCommit(s, statement) {
			lateCommits.Add(1)
		}
	})
	stranded, others := f.nodes[0], f.nodes[1:]
	stop := f.midSale()

	old := g.primary()
	_, start := f.injectAt(atCommit, func(*node) error {
		isolated.Store(old)
		errs := []error{hub.try(fmt.Sprintf("ip link set port%d nomaster", old.id))} // packets vanish, and no connection is reset
		for _, n := range others {
			errs = append(errs, links[n][old].breakLink(loseRequests), links[n][old].breakLink(loseReplies))
		}
		return errors.Join(errs...)
	})
	waits := []func(){
		func() {
			testdb.Eventually(t, "the old primary steps down", func() bool { return g.says(old, "@@global.read_only") })
		},
		func() {
			testdb.Eventually(t, "the majority elects another", func() bool {
				return slices.ContainsFunc(g.members, func(m *member) bool { return m != old && g.says(m, "NOT @@global.read_only") })
			})
		},
		func() { f.sell(hot, others...) },
		func() { f.sell(hot, stranded) },
	}
	times := shoptest.AtOnce(len(waits), func(i int) time.Duration {
		waits[i]()
		return time.Since(start)
	})
	within(t, failoverBound, "a primary that is cut off steps down", times[0])
	within(t, failoverBound, "the majority elects another", times[1])
	within(t, failoverBound, "nodes that lost the old primary sell again", times[2])
	within(t, failoverBound, "the node that still reaches it sells again", times[3])
	t.Logf("%d commits of orders were sent to the old primary during the partition", lateCommits.Load())
	if lateCommits.Load() == 0 {
		t.Error("the partition met no commit")
	}

	// The group turns away a member that has a transaction of its own.
	hub.run(fmt.Sprintf("ip link set port%d master hub", old.id))
	start = time.Now()
	for _, n := range others {
		links[n][old].repair()
	}
	g.awaitAll()
	t.Logf("the old primary rejoined by itself after %.1f s", time.Since(start).Seconds())
	f.sell(hot, f.nodes...)
	stop()
	f.dsn = g.socketDSN(g.primary())
	f.verify()
}

// startLinkedToGroup gives each of three nodes a link to each member. Only the first node's statements are watched.
func startLinkedToGroup(t *testing.T, g *group, see func(*member, *session, string)) (*fleet, map[*node]map[*member]*link) {
	t.Helper()
	for _, m := range g.members {
		// A first login sends the password in one way on a socket and in another over TCP, which a link would confuse.
		direct := connectPlain(t, g.socketDSN(m))
		testdb.Eventually(t, "the member knows the shop's password", func() bool { return direct.PingContext(t.Context()) == nil })
	}
	f, links := &fleet{t: t}, map[*node]map[*member]*link{}
	for i := range 3 {
		n := &node{}
		links[n] = map[*member]*link{}
		var hosts []string
		for _, m := range g.members {
			links[n][m] = newLink(t, m.socket(), func(s *session, statement string) string {
				if i > 0 {
					return statement
				}
				if watch := f.watcher.Load(); watch != nil {
					statement = (*watch)(n, s, statement)
				}
				see(m, s, statement)
				return statement
			})
			hosts = append(hosts, links[n][m].proxy.Listen)
		}
		n.flags = []string{"--dsn=" + g.dsn(strings.Join(hosts, ","))}
		f.nodes = append(f.nodes, n)
	}
	return f.withProviders().open(), links
}
