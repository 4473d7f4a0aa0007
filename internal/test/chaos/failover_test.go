package chaos

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/localdb"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const failoverBound = 10 * time.Second

// TestFailover covers a real group whenever it is asked to, by -long or by
// naming a MySQL server as CI does. A missing server is then a failure.
func TestFailover(t *testing.T) {
	overlap(t)
	t.Run("silent host", silentHost)
	mysqld := groupServer(t)
	if mysqld == "" {
		t.Log("Group Replication was NOT tested: set SHOP_TEST_MYSQLD to MySQL 8.4's mysqld, or run `make chaos`")
		return
	}
	t.Run("group replication", func(t *testing.T) { killPrimaries(t, startGroup(t, mysqld)) })
}

// groupServer is the MySQL server to make a group of, or "" in a short run that names none.
func groupServer(t *testing.T) string {
	t.Helper()
	mysqld := os.Getenv("SHOP_TEST_MYSQLD")
	if mysqld == "" && *long {
		found, err := localdb.FindFlavor(t.Context(), localdb.MySQL)
		must(t, err)
		mysqld = found.Path
	}
	return mysqld
}

// silentHost is a machine that lost power: unlike a killed process, it resets no connection.
func silentHost(t *testing.T) {
	database := startServer(t)
	blank := database.blank(t)
	pass := func(_ *session, statement string) string { return statement }
	first, second := newLink(t, database.Socket(), pass), newLink(t, database.Socket(), pass)
	f := startDirect(t, fmt.Sprintf("root@tcp(%s,%s)/%s", first.proxy.Listen, second.proxy.Listen, blank.Name), 1)
	stop := f.startTraffic(f.roundRobin)
	f.sell(hot, f.nodes...)

	must(t, first.breakLink(loseRequests))
	must(t, first.breakLink(loseReplies))
	start := time.Now()
	f.sell(hot, f.nodes...)
	within(t, failoverBound, "selling resumes after the database's host falls silent", time.Since(start))
	stop()
	f.dsn = blank.DSN
	f.verify()
}

func killPrimaries(t *testing.T, g *group) {
	f := startDirect(t, g.dsn(g.hosts), 3)
	var elections, outages []time.Duration
	for round := range scale(1, 2) {
		if round > 0 {
			g.rejoin()
		}
		stop := f.midSale()
		primary, start := g.primary(), time.Now()
		primary.kill()
		g.primary()
		elections = append(elections, time.Since(start))
		f.sell(hot, f.nodes...)
		outages = append(outages, time.Since(start))
		stop()
	}
	within(t, failoverBound, "the group elects another after kill -9 of its primary", elections...)
	within(t, failoverBound, "selling resumes after kill -9 of the group's primary", outages...)
	switchPrimary(t, g, f)

	if audit := shoptest.Run(t, "audit", "--dsn="+f.dsn); audit.Code != 0 {
		t.Errorf("audit with all hosts named: %+v", audit)
	}
	f.dsn = g.dsn(g.primary().address())
	f.verify()
}

// switchPrimary is a planned switch. The old primary stays up, read-only, with the shop's connections open.
func switchPrimary(t *testing.T, g *group, f *fleet) {
	defer f.midSale()()
	old := g.primary()
	heir := g.members[slices.IndexFunc(g.members, func(m *member) bool { return m != old && !m.dead() })]
	start := time.Now()
	execute(t, heir.root, "SELECT group_replication_set_as_primary(@@server_uuid)")
	f.sell(hot, f.nodes...)
	within(t, failoverBound, "selling resumes after a planned change of primary", time.Since(start))

	testdb.Eventually(t, "no node reads from the old primary", func() bool {
		for _, n := range f.nodes {
			isReady(n.Client) // keeps a connection that never writes in use
		}
		return g.says(old, "COUNT(*) = 0 FROM performance_schema.processlist WHERE user = 'shop'")
	})
}
