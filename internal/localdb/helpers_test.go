package localdb

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// userEnv makes the test binary act as another process that uses a folder.
const userEnv = "LOCALDB_TEST_USER"

func TestMain(m *testing.M) {
	dir := os.Getenv(userEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	if err := useFolder(dir); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// useFolder prints the DSN and the server's pid, and keeps dir open until its
// input ends. Like a shop that is draining, it outlives Ctrl-C.
func useFolder(dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	srv, err := Open(context.Background(), dir)
	if err != nil {
		return err
	}
	pid, err := srv.PID()
	if err != nil {
		return err
	}
	fmt.Printf("%q %d\n", srv.DSN(), pid)
	_, _ = io.Copy(io.Discard, os.Stdin)
	return srv.Close()
}

// user is a process that runs useFolder, in a process group of its own as under a shell.
type user struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func startUser(t *testing.T, dir string, adjust ...func(*exec.Cmd)) *user {
	t.Helper()
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), userEnv+"="+dir, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	for _, f := range adjust {
		f(cmd)
	}
	u := &user{Cmd: cmd, input: must(cmd.StdinPipe()), output: bufio.NewReader(must(cmd.StdoutPipe()))}
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = u.input.Close()
		_ = u.Wait()
	})
	return u
}

func (u *user) opened(t *testing.T) (dsn string, serverPID int) {
	t.Helper()
	line, _ := u.output.ReadString('\n')
	if _, err := fmt.Sscanf(line, "%q %d", &dsn, &serverPID); err != nil {
		t.Fatalf("the other process did not open the folder: %s%s", line, must(io.ReadAll(u.output)))
	}
	return dsn, serverPID
}

func (u *user) quit(t *testing.T) {
	t.Helper()
	_ = u.input.Close()
	out := must(io.ReadAll(u.output))
	if err := u.Wait(); err != nil {
		t.Fatalf("the other process: %v: %s", err, out)
	}
}

func (u *user) kill(t *testing.T) {
	t.Helper()
	check(t, u.Process.Kill())
	_ = u.Wait()
}

// supervisorPID finds the only child of a user.
func (u *user) supervisorPID(t *testing.T) int {
	t.Helper()
	for _, p := range processes() {
		if p.parent == u.Process.Pid {
			return p.pid
		}
	}
	t.Fatal("the process has no supervisor")
	return 0
}

type process struct{ pid, parent int }

// processes leaves out zombies, which a container's first process may never reap.
func processes() []process {
	var all []process
	for line := range strings.Lines(string(must(exec.Command("ps", "-A", "-o", "pid=,ppid=,stat=").Output()))) {
		var p process
		var state string
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &state); err == nil && state[0] != 'Z' {
			all = append(all, p)
		}
	}
	return all
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	eventually(t, fmt.Sprintf("process %d exits", pid), func() bool {
		for _, p := range processes() {
			if p.pid == pid {
				return false
			}
		}
		return true
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	if err := poll(ctx, func() (bool, error) { return holds(), nil }); err != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// wantStopped checks, without waiting, that no server holds the folder.
func wantStopped(t *testing.T, dir string) {
	t.Helper()
	lock := must(folder(dir).openFile(serverLock))
	defer lock.Close()
	if must((&folderUse{server: lock}).serverRunning()) {
		t.Fatal("the server is still running")
	}
}

func newFolder(t *testing.T) string {
	t.Helper()
	return filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "data")
}

func mustOpen(t *testing.T, dir string) *Server {
	t.Helper()
	srv, err := Open(t.Context(), dir)
	check(t, err)
	t.Cleanup(func() { check(t, srv.Close()) })
	return srv
}

// query runs statements on a new connection, and returns the first value of the last.
func query(dsn string, statements ...string) (string, error) {
	db := must(sql.Open("mysql", dsn))
	defer db.Close()
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		if _, err := db.Exec(statement); err != nil {
			return "", err
		}
	}
	var value string
	err := db.QueryRow(statements[last]).Scan(&value)
	return value, err
}

func wantQuery(t *testing.T, dsn, want string, statements ...string) {
	t.Helper()
	if got, err := query(dsn, statements...); err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", statements[len(statements)-1], got, err, want)
	}
}

// addRow commits a row, and checks how many the folder then holds.
func addRow(t *testing.T, dsn string, want int) {
	t.Helper()
	wantQuery(t, dsn, fmt.Sprint(want), "CREATE TABLE IF NOT EXISTS t (id INT AUTO_INCREMENT PRIMARY KEY)",
		"INSERT INTO t VALUES ()", "SELECT COUNT(*) FROM t")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one that says %q", err, part)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
