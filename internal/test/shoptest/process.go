package shoptest

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

var built struct {
	once   sync.Once
	folder string
	err    error
}

// Main is the TestMain of every package that runs the binary.
func Main(m *testing.M) {
	code := testdb.Run(m)
	if built.folder != "" {
		_ = os.RemoveAll(built.folder)
	}
	os.Exit(code)
}

// Binary builds `shop`, once, and gives its path.
func Binary(t testing.TB) string {
	t.Helper()
	built.once.Do(func() {
		if built.folder, built.err = os.MkdirTemp("", "shoptest"); built.err != nil { //nolint:usetesting // it outlives the test that asks first
			return
		}
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", built.folder, "github.com/shop/shop/cmd/shop").CombinedOutput(); err != nil {
			built.err = fmt.Errorf("build shop: %w\n%s", err, out)
		}
	})
	if built.err != nil {
		t.Fatal(built.err)
	}
	return filepath.Join(built.folder, "shop")
}

// Command prepares `shop args...` in an empty folder, with Token set and none of the caller's own shop settings.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SHOP_") && !strings.HasPrefix(variable, "SHOP_MYSQLD=")
	}), "SHOP_API_TOKEN="+Token)
	return cmd
}

// A Result is what a finished command left.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs `shop args...` to its end.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := Command(t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// A Process is a running `shop serve`.
type Process struct {
	*Client
	Cmd    *exec.Cmd
	output lockedBuffer
	exited chan struct{}
}

var greeting = regexp.MustCompile(`shop is serving at (\S+)\n`)

// Serve runs `shop serve flags...` on a free loopback port until the test ends.
func Serve(t testing.TB, flags ...string) *Process {
	t.Helper()
	return ServeCommand(t, Command(t, append([]string{"serve", "--addr=127.0.0.1:0"}, flags...)...))
}

// ServeCommand is Serve for a Command that the test has adjusted.
func ServeCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Stop reports the code
	}()
	t.Cleanup(func() {
		if p.Stop(); t.Failed() {
			output := p.Output()
			t.Logf("the end of what shop (pid %d) said:\n%s", cmd.Process.Pid, output[max(0, len(output)-3000):])
		}
	})
	testdb.Eventually(t, "shop is serving", func() bool {
		select {
		case <-p.exited:
			t.Fatal("shop exited before it served")
		default:
		}
		return greeting.MatchString(p.Output())
	})
	address := greeting.FindStringSubmatch(p.Output())[1]
	// With --public-url or --domain the greeting can name another host. No test may call that, so it gets no client.
	if u, err := url.Parse(address); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		p.Client = NewClient(t, address)
	}
	return p
}

// Output is all that the process has printed and logged.
func (p *Process) Output() string { return p.output.String() }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) {
	if err := p.Cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		panic(err)
	}
}

// Stop ends the process gracefully, and gives its exit code.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	p.Signal(syscall.SIGCONT)
	<-p.exited
	return p.Cmd.ProcessState.ExitCode()
}

// Kill ends the process with kill -9.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
