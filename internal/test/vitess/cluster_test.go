//go:build vitess

package vitess

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { shoptest.Main(m) }

// The topologies of a cluster, whose one keyspace is shop.
const (
	oneShard  = `keyspaces: {name: "shop" shards: {name: "0"} replica_count: 1}`
	twoShards = `keyspaces: {name: "shop" shards: {name: "-80"} shards: {name: "80-"} replica_count: 1}`
)

// A cluster is vtgate and its vttablets, in the one process vtcombo, over a MySQL server. All listen on loopback.
type cluster struct {
	t      *testing.T
	mysql  *testdb.OwnServer
	folder string
	socket string // MySQL's
	port   string // vtgate's
	kill   func()
}

func startCluster(t *testing.T, flags ...string) *cluster {
	t.Helper()
	program, err := os.ReadFile(os.Getenv("SHOP_TEST_VTCOMBO"))
	if err != nil {
		t.Fatalf("SHOP_TEST_VTCOMBO must name Vitess's vtcombo, as it does under `make vitess`: %v", err)
	}
	// The server's defaults differ from what the shop needs, so that a setting which vtgate drops will show.
	mysql := testdb.NewServer(t, "--gtid-mode=ON", "--enforce-gtid-consistency", "--max-connections=2000", "--default-time-zone=+05:30")
	c := &cluster{t: t, mysql: mysql, port: freePort(t), kill: func() {}}
	must(t, mysql.Root.QueryRowContext(t.Context(), "SELECT @@socket").Scan(&c.socket))

	// Vitess refuses to run as root, so another user must be able to reach the program and the socket.
	c.folder = filepath.Dir(c.socket)
	must(t, os.Chmod(c.folder, 0o711))
	must(t, os.WriteFile(filepath.Join(c.folder, "vtcombo"), program, 0o755))
	t.Cleanup(func() {
		if c.kill(); t.Failed() {
			t.Logf("the end of Vitess's log:\n%s", c.log())
		}
	})
	c.restart(oneShard, flags...)
	return c
}

// restart kills Vitess and starts it again. Its limits and timeouts are its defaults, unless flags say otherwise.
func (c *cluster) restart(topology string, flags ...string) {
	c.t.Helper()
	c.kill()
	cmd := exec.Command(filepath.Join(c.folder, "vtcombo"), append([]string{
		"--proto-topo", topology, "--db-socket", c.socket, "--mycnf-server-id=1", "--mycnf-socket-file", c.socket,
		"--db-app-user=root", "--db-dba-user=root", "--db-allprivs-user=root", "--db-filtered-user=root",
		"--bind-address=127.0.0.1", "--port", freePort(c.t),
		"--mysql-server-bind-address=127.0.0.1", "--mysql-server-port", c.port, "--mysql-auth-server-impl=none",
		// CREATE DATABASE makes a keyspace, which vtgate soon knows.
		"--dbddl-plugin=vttest", "--tablet-refresh-interval=1s", "--srv-topo-cache-refresh=400ms", "--srv-topo-cache-ttl=400ms",
		"--tablet-types-to-wait=primary", "--log-level=warn",
	}, flags...)...)
	log, err := os.Create(filepath.Join(c.folder, "vitess.log"))
	must(c.t, err)
	defer log.Close()
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.folder, []string{"VTDATAROOT=" + c.folder}, log, log
	if os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	must(c.t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	c.kill = func() {
		_ = cmd.Process.Kill() // it may be dead already
		<-ended
	}

	gate := plain(c.t, c.dsn("shop"))
	testdb.Eventually(c.t, "vtgate serves the keyspace", func() bool {
		select {
		case <-ended:
			c.t.Fatal("Vitess has ended")
		default:
		}
		ctx, cancel := context.WithTimeout(c.t.Context(), 5*time.Second)
		defer cancel()
		_, err := gate.ExecContext(ctx, "SELECT CONNECTION_ID()")
		return err == nil
	})
}

// crashMySQL kills the server behind Vitess, runs whileDown, and starts it again.
func (c *cluster) crashMySQL(whileDown func()) {
	c.t.Helper()
	var file string
	must(c.t, c.mysql.Root.QueryRowContext(c.t.Context(), "SELECT @@pid_file").Scan(&file))
	text, err := os.ReadFile(file)
	must(c.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(c.t, err)
	must(c.t, syscall.Kill(pid, syscall.SIGKILL))
	defer c.mysql.Restart()
	whileDown()
}

func (c *cluster) dsn(keyspace string) string {
	return fmt.Sprintf("root@tcp(127.0.0.1:%s)/%s", c.port, keyspace)
}

func (c *cluster) log() []byte {
	log, _ := os.ReadFile(filepath.Join(c.folder, "vitess.log"))
	return log[max(0, len(log)-4000):]
}

// plain connects as some other program would, with nothing of the shop's in between.
func plain(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
