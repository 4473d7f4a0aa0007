//go:build vitess

package vitess

import (
	"bufio"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A suite is the tests of another package, to be run through vtgate.
type suite struct {
	folder string
	flags  []string
	// leftOut names the tests that cannot apply to Vitess, each with the reason.
	leftOut map[string]string
}

var suites = []suite{
	{folder: "internal/store", leftOut: map[string]string{
		"TestAServerSetUpAsProvidersDo":                  "it starts a MySQL server of its own",
		"TestCharacterSetsInTheDSNAreHarmless":           "it expects the connection's collation, which is vttablet's to choose; no query depends on it",
		"TestSessionOverridesTheDSN":                     "it reads wait_timeout, which vtgate ignores; see TestDifferences",
		"TestAnUnusedTransactionKeepsItsConnectionAlive": "it follows MySQL's connection, and vttablet gives each statement any of its pool",
	}},
	{folder: "internal/stock"},
	{folder: "internal/order", leftOut: map[string]string{
		"TestARetryThatRunsOutOfTimeIsBusy": "it plants its fault with a trigger, which Vitess cannot create",
	}},
	// The package's other tests start, harm and replicate MySQL servers of their own. See TestCrashesBehindVtgate.
	{folder: "internal/test/chaos", flags: []string{"-run=^TestStorm$", "-shared-server"}},
}

func TestSuites(t *testing.T) {
	// Each test database is a keyspace to migrate, which is quicker if no schema is tracked.
	c := startCluster(t, "--schema-change-signal=false", "--queryserver-config-schema-change-signal=false")
	for _, s := range suites {
		t.Run(strings.TrimPrefix(s.folder, "internal/"), func(t *testing.T) {
			names := slices.Sorted(maps.Keys(s.leftOut))
			for _, name := range names {
				t.Logf("%s is left out: %s", name, s.leftOut[name])
			}
			args := append([]string{"test", "./" + s.folder, "-count=1", "-v", "-timeout=30m", "-skip=^(" + strings.Join(names, "|") + ")$"}, s.flags...)
			cmd := exec.CommandContext(t.Context(), "go", args...)
			cmd.Dir, cmd.Env = "../../..", append(os.Environ(), "SHOP_TEST_DSN="+c.dsn(""))
			said, err := cmd.StdoutPipe()
			must(t, err)
			cmd.Stderr = cmd.Stdout
			must(t, cmd.Start())
			passed := relay(t, said)
			if err := cmd.Wait(); err != nil || passed == 0 {
				t.Errorf("the suite failed or is empty: %v", err)
			}
			t.Logf("%d tests passed", passed)
		})
	}
}

// relay shows what a suite says as it comes, and counts the tests that pass.
func relay(t *testing.T, said io.Reader) (passed int) {
	lines := bufio.NewReader(said)
	for {
		line, err := lines.ReadString('\n')
		switch {
		case err != nil:
			return passed
		case strings.HasPrefix(line, "--- PASS"):
			passed++
		case !strings.HasPrefix(line, "=== ") && !strings.Contains(line, "--- PASS"):
			_, _ = io.WriteString(t.Output(), line)
		}
	}
}
