package chaos

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/localdb"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
)

var (
	long = flag.Bool("long", false, "run at full length, and check time and memory bounds")
	seed = flag.Uint64("seed", 1, "seed of the traffic and of the order of faults")
)

func TestMain(m *testing.M) { shoptest.Main(m) }

// scale picks an amount for the length of the run.
func scale[T any](short, full T) T {
	if *long {
		return full
	}
	return short
}

// overlap lets the short run's tests wait out their timeouts together. The long run measures, so it takes them in turn.
func overlap(t *testing.T) {
	if !*long {
		t.Parallel()
	}
}

// within reports some times as a row of Markdown, and in the long run holds the slowest to a bound.
func within(t *testing.T, bound time.Duration, what string, times ...time.Duration) {
	t.Helper()
	times = slices.Sorted(slices.Values(times))
	worst := times[len(times)-1]
	t.Logf("| %s | %d times | median %.2f s | worst %.2f s | bound %g s |", what, len(times), times[len(times)/2].Seconds(), worst.Seconds(), bound.Seconds())
	if *long && worst > bound {
		t.Errorf("%s: took %v, more than %v", what, worst, bound)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A server is a database server that no other test binary uses, so it may be killed and frozen.
type server struct{ *localdb.Server }

func startServer(t *testing.T) server {
	t.Helper()
	private, err := localdb.Open(context.Background(), filepath.Join(t.TempDir(), "data"))
	must(t, err)
	t.Cleanup(func() { must(t, private.Close()) })
	return server{private}
}

// blank makes a database with no tables, which goes with the server.
func (s server) blank(t *testing.T) *store.Scratch {
	t.Helper()
	scratch, err := store.NewScratch(t.Context(), s.DSN(), "chaos_")
	must(t, err)
	return scratch
}

func (s server) signal(signal syscall.Signal) error {
	pid, err := s.PID()
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}

// freeze stops the server until thaw is called or the test ends.
func (s server) freeze(t *testing.T) (thaw func()) {
	t.Helper()
	must(t, s.signal(syscall.SIGSTOP))
	thaw = sync.OnceFunc(func() { must(t, s.signal(syscall.SIGCONT)) })
	t.Cleanup(thaw)
	return thaw
}

// connectPlain connects as some other program would, with none of the shop's session settings.
func connectPlain(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	must(t, err)
	db.SetMaxIdleConns(0) // an idle one may not outlive the next fault
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func execute(t *testing.T, db *sql.DB, query string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), query, args...)
	must(t, err)
}

// peakMemory is the most MiB that a process has had resident. Only Linux keeps it for a live process.
func peakMemory(p *shoptest.Process) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(status)) {
		var kib int
		if _, err := fmt.Sscanf(line, "VmHWM: %d kB", &kib); err == nil {
			return kib >> 10, nil
		}
	}
	return 0, errors.New("the process's status has no VmHWM")
}
