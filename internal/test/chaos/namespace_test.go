package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"testing"
)

// provided reports whether the machine has what a test needs. The long run fails without it, and the short run says what it left out.
func provided(t *testing.T, has bool, what string) bool {
	t.Helper()
	if !has && *long {
		t.Fatalf("this test needs %s", what)
	} else if !has {
		t.Logf("NOT tested: this needs %s", what)
	}
	return has
}

func canMakeNamespaces(t *testing.T) bool {
	t.Helper()
	return provided(t, runtime.GOOS == "linux" && os.Geteuid() == 0, "Linux and root, to make namespaces of its own")
}

// A namespace is a network or a table of mounts that only the test's own commands see.
// It has no name, so it goes with its last process, however the test ends.
type namespace struct {
	t         *testing.T
	kind, pid string
}

// newNamespace takes "--net" or "--mount".
func newNamespace(t *testing.T, kind string) namespace {
	t.Helper()
	keeper := exec.Command("unshare", kind, "sh", "-c", "echo && exec cat")
	keeper.Stderr = os.Stderr
	input, err := keeper.StdinPipe()
	must(t, err)
	output, err := keeper.StdoutPipe()
	must(t, err)
	must(t, keeper.Start())
	t.Cleanup(func() {
		must(t, input.Close())
		must(t, keeper.Wait())
	})
	_, err = output.Read(make([]byte, 1)) // until then the process may still be in the machine's own namespace
	must(t, err)
	return namespace{t, kind, strconv.Itoa(keeper.Process.Pid)}
}

// launcher goes in front of a command that is to run inside.
func (n namespace) launcher() []string { return []string{"nsenter", "--target=" + n.pid, n.kind} }

func (n namespace) try(script string) error {
	command := slices.Concat(n.launcher(), []string{"sh", "-ec", script})
	if said, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", script, err, said)
	}
	return nil
}

func (n namespace) run(script string) {
	n.t.Helper()
	must(n.t, n.try(script))
}
