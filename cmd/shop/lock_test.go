package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/mysqllock"
)

// A lockedScript is a shell script under `shop lock run`. It has begun once it has printed a line.
type lockedScript struct {
	*exec.Cmd
	input  io.WriteCloser
	pipe   *os.File
	output *bufio.Reader
}

func startLocked(t *testing.T, dsn, script string, flags ...string) *lockedScript {
	t.Helper()
	args := append(append([]string{"lock", "run", "nightly", "--dsn", dsn}, flags...), "--", "sh", "-c", script)
	s := &lockedScript{Cmd: shoptest.Command(t, args...)}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	s.Stdout, s.pipe, s.output = writer, reader, bufio.NewReader(reader)
	if s.input, err = s.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.Process.Kill()
		_ = s.Wait()
		_ = reader.Close()
	})
	_ = reader.SetReadDeadline(time.Now().Add(90 * time.Second))
	_ = writer.Close()
	if _, err := s.output.ReadString('\n'); err != nil {
		t.Fatalf("the script did not begin: %v", err)
	}
	return s
}

func (s *lockedScript) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := s.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

// end waits until no process has the output open, and checks the rest of it and the exit code.
func (s *lockedScript) end(t *testing.T, code int, output string) {
	t.Helper()
	rest, err := io.ReadAll(s.output)
	if err != nil {
		t.Fatalf("something is still running: %v", err)
	}
	_ = s.Wait()
	if got := s.ProcessState.ExitCode(); got != code || string(rest) != output {
		t.Errorf("got exit code %d and %q, want %d and %q", got, rest, code, output)
	}
}

func TestLockRunPassesArgumentsTokenAndExitCode(t *testing.T) {
	t.Parallel()
	dsn := testdb.Blank(t)
	var last int
	for _, kind := range lock.Kinds() {
		got := shoptest.Run(t, "lock", "run", "nightly", "--dsn", dsn, "--kind", string(kind), "--",
			"sh", "-c", `echo "$SHOP_LOCK_TOKEN"; printf '[%s]' "$@" >&2; exit 7`, "sh", "a,b", "--wait", "", "--", "$HOME", "caf\xe9")
		token, _ := strconv.Atoi(strings.TrimSpace(got.Stdout))
		if got.Code != 7 || token <= last || got.Stderr != "[a,b][--wait][][--][$HOME][caf\xe9]" {
			t.Errorf("%s, after token %d: %#v", kind, last, got)
		}
		last = token
	}
	db := testdb.Open(t, dsn)
	testdb.Exec(t, db, "UPDATE mysqllock_lease SET expires_at = '2001-01-01'")
	shoptest.Run(t, "lock", "run", "another", "--dsn", dsn, "--", "true")
	if rows := testdb.Value[int](t, db, "SELECT COUNT(*) FROM mysqllock_lease"); rows != 1 {
		t.Error("nothing was swept")
	}
}

func TestLockRunExcludesOtherHosts(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	holder := startLocked(t, dsn, `echo; read -r line; echo "$line"`, "--at-least=1h")
	refused := func(state string) {
		for _, kind := range lock.Kinds() {
			got := shoptest.Run(t, "lock", "run", "nightly", "--dsn", dsn, "--kind", string(kind), "--wait=50ms", "--", "echo", "ran")
			if got.Code != 75 || got.Stdout != "" {
				t.Errorf("%s: %+v", kind, got)
			}
		}
		row := regexp.MustCompile(`(?m)^operator +"nightly" +unique-index +` + state + ` +\d+ +\S*:` + strconv.Itoa(holder.Process.Pid) + ` `)
		if got := shoptest.Run(t, "lock", "list", "--dsn", dsn); got.Code != 0 || !row.MatchString(got.Stdout) {
			t.Errorf("list: %+v", got)
		}
	}
	refused("running")
	_, _ = io.WriteString(holder.input, "typed\n")
	holder.end(t, 0, "typed\n")
	refused("finished")
}

func TestLockRunRefusesBadInput(t *testing.T) {
	t.Parallel()
	dsn := "--dsn=" + testdb.DSN(t)
	for _, c := range []struct {
		args  []string
		code  int
		words string
	}{
		{[]string{strings.Repeat("n", 256), dsn, "--", "true"}, 1, "1 to 255 bytes"},
		{[]string{"n", dsn, "--kind=mutex", "--", "true"}, 2, "unique-index"},
		{[]string{"n", dsn, "--ttl=1ms", "--", "true"}, 1, "ttl must be"},
		{[]string{"n", dsn}, 2, "command"},
		{[]string{"n", dsn, "--", "no-such-program"}, 127, "not found"},
		{[]string{"n", dsn, "--", os.DevNull}, 126, "permission"},
		{[]string{"n", "--", "true"}, 1, "--dsn"},
		{[]string{"n", "--dsn=root@unix(" + t.TempDir() + "/none)/shop", "--", "true"}, 1, "connect"},
	} {
		if got := shoptest.Run(t, append([]string{"lock", "run"}, c.args...)...); got.Code != c.code || !strings.Contains(got.Stderr, c.words) {
			t.Errorf("%.60q: %+v", c.args, got)
		}
	}
}

func TestLockRunPassesSignals(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	s := startLocked(t, dsn, `trap 'echo usr1' USR1; trap 'echo term' TERM; trap 'exit 3' USR2; echo; while :; do sleep 0.1; done`)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGTERM} {
		s.signal(t, signal)
		if _, err := s.output.ReadString('\n'); err != nil {
			t.Fatalf("%v did not arrive: %v", signal, err)
		}
	}
	s.signal(t, syscall.SIGUSR2)
	s.end(t, 3, "")

	// The shell dies at once. Its child gets to clean up.
	s = startLocked(t, dsn, `(trap 'sleep 0.2; echo tidy; exit' TERM; echo; while :; do sleep 0.1; done) & wait`, "--ttl=1m")
	s.signal(t, syscall.SIGTERM)
	s.end(t, 128+int(syscall.SIGTERM), "tidy\n")
}

// stubborn has a child of its own, and neither of them heeds SIGTERM.
const stubborn = `trap '' TERM; sleep 300 & echo; wait`

func TestLockRunLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	t.Run("after the command", func(t *testing.T) {
		t.Parallel()
		startLocked(t, testdb.DSN(t), `sleep 300 & echo`, "--ttl=6s").end(t, 0, "")
	})
	t.Run("when shop is killed", func(t *testing.T) {
		t.Parallel()
		s := startLocked(t, testdb.DSN(t), stubborn, "--ttl=1h")
		s.signal(t, syscall.SIGKILL)
		s.end(t, -1, "")
	})
	t.Run("when the lease is taken away", func(t *testing.T) {
		t.Parallel()
		dsn := testdb.DSN(t)
		s := startLocked(t, dsn, stubborn, "--ttl=6s")
		testdb.Exec(t, testdb.Open(t, dsn), "DELETE FROM mysqllock_lease")
		s.end(t, 69, "")
	})
}

func TestLockRunSaysWhatItKills(t *testing.T) {
	t.Parallel()
	dsn := testdb.Blank(t)
	for script, killed := range map[string]bool{
		"sleep 300 & echo $!":      true,
		"sleep 300 3>&- & echo $!": true, // as programs that close inherited files start it
		"true & echo $!":           false,
	} {
		got := shoptest.Run(t, "lock", "run", "n", "--dsn", dsn, "--ttl=6s", "--", "sh", "-c", script)
		said := strings.Contains(got.Stderr, "killed what the command left running") && strings.Contains(got.Stderr, strings.TrimSpace(got.Stdout))
		if got.Code != 0 || said != killed || !killed && got.Stderr != "" {
			t.Errorf("%s: %+v", script, got)
		}
	}
}

func TestLockCommandsWorkOnAnyDatabase(t *testing.T) {
	t.Parallel()
	dsn := testdb.Blank(t)
	db := testdb.Open(t, dsn)
	succeeds := func(wantTables string, args ...string) {
		t.Helper()
		got := shoptest.Run(t, args...)
		tables := testdb.Value[string](t, db, "SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = DATABASE()")
		if got.Code != 0 || wantTables != "" && tables != wantTables {
			t.Errorf("%s: %+v, and the tables are %s", args, got, tables)
		}
	}
	testdb.Exec(t, db, "CREATE TABLE schema_migrations (version BIGINT PRIMARY KEY, dirty BOOLEAN) SELECT 3 AS version, FALSE AS dirty")
	succeeds("schema_migrations", "lock", "list", "--dsn", dsn)
	succeeds("mysqllock_floor,mysqllock_lease,mysqllock_row,schema_migrations", "lock", "run", "n", "--dsn", dsn, "--at-least=1h", "--", "true")

	// A shop can move in later, and the lock stays held.
	testdb.Exec(t, db, "DROP TABLE schema_migrations")
	succeeds("", "migrate", "--dsn", dsn)
	if got := shoptest.Run(t, "lock", "run", "n", "--dsn", dsn, "--", "true"); got.Code != 75 {
		t.Errorf("after the migration: %+v", got)
	}
}

func TestLockRunStopsTheCommandBeforeAnotherHostEnters(t *testing.T) {
	t.Parallel()
	for _, kind := range lock.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			dsn := testdb.DSN(t)
			s := startLocked(t, dsn, `trap '' TERM; (while :; do echo; sleep 0.05; done) & wait`, "--ttl=4s", "--kind", string(kind))
			s.signal(t, syscall.SIGSTOP)
			opts := mysqllock.Options{Wait: time.Minute}
			err := mysqllock.New(testdb.Open(t, dsn).Pool()).Do(t.Context(), "nightly", opts, func(context.Context) error {
				drain := func(d time.Duration) int64 {
					_ = s.pipe.SetReadDeadline(time.Now().Add(d))
					lines, _ := io.Copy(io.Discard, s.output)
					return lines
				}
				drain(50 * time.Millisecond)
				if lines := drain(500 * time.Millisecond); lines > 0 {
					t.Errorf("the old command printed %d more lines", lines)
				}
				return s.pipe.SetReadDeadline(time.Now().Add(time.Minute))
			})
			if err != nil {
				t.Fatal(err)
			}
			s.signal(t, syscall.SIGCONT)
			s.end(t, 69, "")
		})
	}
}
