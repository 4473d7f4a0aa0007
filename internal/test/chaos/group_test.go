package chaos

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const recipe = "../../../deploy/cluster/"

// A group is three MySQL servers under Group Replication, set up by the recipe in deploy/.
type group struct {
	t       *testing.T
	mysqld  string
	members []*member
	hosts   string
}

type member struct {
	id                 int
	folder, host, port string
	launcher           []string // goes in front of its command
	root               *sql.DB
	cmd                *exec.Cmd
}

func (m *member) address() string { return m.host + ":" + m.port }
func (m *member) socket() string  { return m.folder + "/socket" }

// startGroup runs the members on loopback, unless place moves each elsewhere.
func startGroup(t *testing.T, mysqld string, place ...func(*member)) *group {
	t.Helper()
	g := &group{t: t, mysqld: mysqld}
	var hosts []string
	for id := range 3 {
		folder, err := os.MkdirTemp("", "member") //nolint:usetesting // t.TempDir can be too long for a socket
		must(t, err)
		m := &member{id: id + 1, folder: folder, host: "127.0.0.1", port: freePort(id)}
		for _, move := range place {
			move(m)
		}
		m.root = connectPlain(t, "root@unix("+m.socket()+")/?multiStatements=true")
		t.Cleanup(func() {
			if m.kill(); t.Failed() {
				log, _ := os.ReadFile(folder + "/error.log")
				t.Logf("the end of member %d's log:\n%s", m.id, log[max(0, len(log)-3000):])
			}
			must(t, os.RemoveAll(folder))
		})
		g.members, hosts = append(g.members, m), append(hosts, m.address())
	}
	g.hosts = strings.Join(hosts, ",")
	for _, err := range shoptest.AtOnce(3, func(i int) error { return g.command(g.members[i], "--no-defaults", "--initialize-insecure").Run() }) {
		must(t, err)
	}
	g.boot(g.members...)
	for _, m := range g.members {
		g.run(m, "enrol.sql")
	}
	g.run(g.members[0], "bootstrap.sql")
	g.run(g.members[1], "join.sql")
	g.run(g.members[2], "join.sql")
	g.awaitAll()
	g.run(g.primary(), "shop.sql")
	return g
}

// freePort stays below the ports that systems hand out, so that a killed member finds its own still free.
func freePort(third int) string {
	for {
		port := fmt.Sprint(20_000 + 3*rand.N(4000) + third)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
}

func (g *group) command(m *member, flags ...string) *exec.Cmd {
	flags = append(flags, "--datadir="+m.folder+"/data", "--tmpdir="+m.folder, "--log-error="+m.folder+"/error.log")
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	command := slices.Concat(m.launcher, []string{g.mysqld}, flags)
	return exec.Command(command[0], command[1:]...)
}

// boot overrides only what the recipe leaves to each member: its addresses and files.
func (g *group) boot(members ...*member) {
	g.t.Helper()
	settings, err := filepath.Abs(recipe + "my.cnf")
	must(g.t, err)
	for _, m := range members {
		m.cmd = g.command(m, "--defaults-file="+settings, fmt.Sprint("--server-id=", m.id),
			"--bind-address="+m.host, "--report-host="+m.host, "--port="+m.port, "--socket="+m.socket(), "--skip-name-resolve",
			"--group-replication-local-address="+m.address(), "--group-replication-group-seeds="+g.hosts)
		must(g.t, m.cmd.Start())
	}
	for _, m := range members {
		testdb.Eventually(g.t, "a member answers", func() bool { return m.root.PingContext(g.t.Context()) == nil })
	}
}

func (m *member) kill() {
	if m.cmd != nil && m.cmd.Process != nil {
		_ = m.cmd.Process.Kill() // it may be dead already
		_ = m.cmd.Wait()
	}
}

func (m *member) dead() bool { return m.cmd.ProcessState != nil }

// rejoin starts the member that was killed, which must find the group by itself.
func (g *group) rejoin() {
	g.t.Helper()
	g.boot(g.members[slices.IndexFunc(g.members, (*member).dead)])
	g.awaitAll()
}

func (g *group) run(m *member, file string) {
	g.t.Helper()
	script, err := os.ReadFile(recipe + file)
	must(g.t, err)
	execute(g.t, m.root, string(script))
}

func (g *group) says(m *member, condition string) (yes bool) {
	return m.root.QueryRowContext(g.t.Context(), "SELECT "+condition).Scan(&yes) == nil && yes
}

func (g *group) awaitAll() {
	g.t.Helper()
	for _, m := range g.members {
		testdb.Eventually(g.t, "all members are online", func() bool {
			return g.says(m, "COUNT(*) = 3 FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'")
		})
	}
}

func (g *group) primary() (primary *member) {
	g.t.Helper()
	testdb.Eventually(g.t, "the group has a primary", func() bool {
		for _, m := range g.members {
			if g.says(m, "NOT @@global.read_only") {
				primary = m
			}
		}
		return primary != nil
	})
	return primary
}

func (g *group) dsn(hosts string) string { return "shop:CHANGE_ME@tcp(" + hosts + ")/shop" }

func (g *group) socketDSN(m *member) string { return "shop:CHANGE_ME@unix(" + m.socket() + ")/shop" }
