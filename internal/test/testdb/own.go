package testdb

import (
	"context"
	"database/sql"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/localdb"
	"github.com/shop/shop/internal/wait"
)

// An OwnServer is a server for one test, which may change its settings. It listens on loopback.
type OwnServer struct {
	Addr string
	Root *sql.DB // through its socket
	// Failures counts the times that the server has aborted or failed to start.
	Failures atomic.Int64
	// MayAbort keeps those from failing the test.
	MayAbort bool

	t       testing.TB
	program []string
	folder  string
	flags   []string
	stop    func()
}

// NewServer sets up and starts a server with an empty database, shop. Its root has no password.
func NewServer(t testing.TB, flags ...string) *OwnServer {
	t.Helper()
	return NewServerUnder(t, nil, flags...)
}

// NewServerUnder is NewServer with a launcher, such as env or nsenter, in front of the server's commands.
func NewServerUnder(t testing.TB, launcher []string, flags ...string) *OwnServer {
	t.Helper()
	bin, err := localdb.Find(t.Context())
	must(t, err)
	folder, err := os.MkdirTemp("", "server") //nolint:usetesting // t.TempDir can be too long for a socket
	must(t, err)
	s := &OwnServer{t: t, program: slices.Concat(launcher, []string{bin.Path}), folder: folder, stop: func() {}}
	t.Cleanup(func() {
		if s.stop(); s.Failures.Load() > 0 && !s.MayAbort {
			t.Error("the server aborted, or failed to start")
		}
		if t.Failed() {
			log, _ := os.ReadFile(folder + "/error.log")
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-2000):])
		}
		must(t, os.RemoveAll(folder))
	})
	s.flags = append([]string{"--no-defaults", "--datadir=" + folder + "/data", "--tmpdir=" + folder}, flags...)
	if os.Geteuid() == 0 {
		s.flags = append(s.flags, "--user=root")
	}
	setup, err := bin.InitCommand(s.flags)
	must(t, err)
	setup = slices.Concat(launcher, setup)
	if said, err := exec.CommandContext(t.Context(), setup[0], setup[1:]...).CombinedOutput(); err != nil { //nolint:gosec // the installed server
		t.Fatalf("%v: %s", err, said)
	}
	s.Root, err = sql.Open("mysql", "root@unix("+folder+"/socket)/")
	must(t, err)
	t.Cleanup(func() { _ = s.Root.Close() }) // it fails on a connection to a server that has aborted
	s.Restart()
	s.Exec("CREATE DATABASE shop")
	return s
}

// Restart starts the server again, with more flags for this once, and on another port.
func (s *OwnServer) Restart(flags ...string) {
	s.t.Helper()
	s.stop()
	free, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	must(s.t, err)
	s.Addr = free.Addr().String()
	must(s.t, free.Close())
	_, port, _ := net.SplitHostPort(s.Addr)
	args := slices.Concat(s.program[1:], s.flags, flags, []string{
		"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(s.folder, "socket"),
		"--log-error=" + filepath.Join(s.folder, "error.log"), "--loose-mysqlx=OFF",
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.supervise(ctx, args) })
	s.stop = func() { cancel(); running.Wait() }
	Eventually(s.t, "the server answers", func() bool { return s.Root.PingContext(s.t.Context()) == nil })
}

// supervise runs the server until ctx ends. As a service manager would, it starts one that has failed again.
func (s *OwnServer) supervise(ctx context.Context, args []string) {
	for {
		cmd := exec.CommandContext(ctx, s.program[0], args...) //nolint:gosec // the installed server
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		if cmd.Run() == nil || !wait.Sleep(ctx, 200*time.Millisecond) {
			return
		}
		s.Failures.Add(1)
	}
}

// Exec runs a statement as root.
func (s *OwnServer) Exec(statement string) {
	s.t.Helper()
	_, err := s.Root.ExecContext(s.t.Context(), statement)
	must(s.t, err)
}

// DSN names the database shop.
func (s *OwnServer) DSN() string { return "mysql://root@" + s.Addr + "/shop" }
