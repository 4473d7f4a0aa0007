package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

var scratchName = regexp.MustCompile(`shop_lab_\d{8}_\d{6}_\w{12}`)

func TestRaceNeedsNoSetUp(t *testing.T) {
	t.Parallel()
	got := shoptest.Run(t, "race")
	for pattern, want := range map[string]int{
		`(?m)^(MySQL|MariaDB) \d.*innodb_flush_log_at_trx_commit=1`:      1,
		`(?m)^[a-z-]+(, batched)? +50 +0 +0 +0 .* safe$`:                 8,
		`(?m)^[a-z-]+ +\d+ .* (oversold|miscounted|not observed)$`:       8,
		`(?m)^cas-unchecked +100 +-50 +50 .* oversold$`:                  1,
		`(?m)^See why, statement by statement: shop race --explain \S+$`: 1,
	} {
		if n := len(regexp.MustCompile(pattern).FindAllString(got.Stdout, -1)); n != want || got.Code != 0 {
			t.Errorf("%d lines match %s, want %d; got %+v", n, pattern, want, got)
		}
	}
}

func TestRacePrintsJSONAndTimelines(t *testing.T) {
	t.Parallel()
	dsn := "--dsn=" + testdb.ServerDSN(t)
	got := shoptest.Run(t, "race", dsn, "--json", "--strategy=atomic,cas-unchecked", "--batching=on", "--stock=3", "--buyers=5", "--nodes=1")
	var report struct {
		Server  struct{ Version string }
		Results []struct {
			Scenario, Strategy               string
			Safe, Batched                    bool
			Stock, Sold, Remaining, Oversold int
		}
	}
	if err := json.Unmarshal([]byte(got.Stdout), &report, json.MatchCaseInsensitiveNames(true)); err != nil || report.Server.Version == "" {
		t.Fatalf("%v: %+v", err, got)
	}
	if have, want := fmt.Sprint(report.Results), "[{oversell atomic true true 3 3 0 0} {oversell cas-unchecked false false 3 5 -2 2}]"; have != want {
		t.Errorf("got %s, want %s", have, want)
	}

	got = shoptest.Run(t, "race", dsn, "--scenario=sms", "--explain=none")
	for _, want := range []string{"caller B, on node 2", "INSERT INTO sms_code", "✗ a second code", "over-sent: allowed 1, sent 2"} {
		if !strings.Contains(got.Stdout, want) || got.Code != 0 {
			t.Errorf("the timeline lacks %q: %+v", want, got)
		}
	}
}

func TestRaceRefusesBadFlagsBeforeItStartsAServer(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	for flags, want := range map[string]string{
		"--strategy=redis":                          "--strategy must be one of cas, for-update,",
		"--scenario=sms --explain=atomic":           "--explain must be one of unique-index, cas, for-update, none",
		"--scenario=other":                          "--scenario must be one of",
		"--nodes=0":                                 "--nodes must be from 1 to 8",
		"--concurrency=4,0":                         "--concurrency must be from 1",
		"--work=2s":                                 "--work must be from 0 to 500ms",
		"--target=http://shop.invalid/":             "--stock must say",
		"--target=http://shop.invalid/ --stock=100": "--buyers must ask for more",
		"--body=x":                                  "--target is needed",
		"--serve --explain=none":                    "can't be used together",
	} {
		got := shoptest.Run(t, append([]string{"race", "--data", data}, strings.Fields(flags)...)...)
		if got.Code != 2 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("a data folder was made")
	}
}

func TestRaceSendsItsCrowdAtATarget(t *testing.T) {
	t.Parallel()
	shop := shoptest.Serve(t, "--dsn", testdb.DSN(t))
	for stock, want := range map[string]int{"5": 0, "4": 1, "6": 3} {
		shop.AddProduct("lamp-"+stock, 5)
		got := shoptest.Run(t, "race", "--target", shop.URL+"/api/v1/orders", "--stock", stock, "--buyers=20",
			"--header", "Authorization: Bearer "+shop.Token, "--header", "Idempotency-Key: {{key}}",
			"--body", `{"customer":"buyer-{{n}}","lines":[{"sku":"lamp-`+stock+`","quantity":1}]}`)
		if got.Code != want || !strings.Contains(got.Stdout, "20 calls: 5 accepted, 15 refused, 0 failed") {
			t.Errorf("with --stock %s: %+v", stock, got)
		}
	}
}

// startRace runs `shop race` until it has named its database, and gives what it has printed.
func startRace(t *testing.T, flags ...string) (*exec.Cmd, string) {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	cmd := shoptest.Command(t, append([]string{"race", "--dsn=" + testdb.ServerDSN(t)}, flags...)...)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	var printed []byte
	testdb.Eventually(t, "the race names its database", func() bool {
		printed, _ = os.ReadFile(out.Name())
		return scratchName.Match(printed)
	})
	return cmd, string(printed)
}

func expectDropped(t *testing.T, printed string) {
	t.Helper()
	name := scratchName.FindString(printed)
	if name == "" || testdb.Value[int](t, testdb.New(t), "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?", name) != 0 {
		t.Errorf("the database %q was left behind", name)
	}
}

func TestRaceDropsItsDatabaseHoweverItIsLeft(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		cmd, printed := startRace(t, "--buyers=1000000", "--concurrency=2")
		if _, _ = cmd.Process.Signal(signal), cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
			t.Errorf("after %v: %v", signal, cmd.ProcessState)
		}
		expectDropped(t, printed)
	}
	t.Log("a pipe that closes early")
	expectDropped(t, mustRunScript(t, t.TempDir(), "shop race --strategy=cas --buyers=4 --dsn='"+testdb.ServerDSN(t)+"' | head -n 3"))
}

func TestRaceServesWhatTheDocsShow(t *testing.T) {
	t.Parallel()
	doc, err := os.ReadFile("../../docs/lab.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(doc), "## Your own load tool")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, 2)
	cmd, printed := startRace(t, append(strings.Fields(strings.TrimPrefix(blocks[0][1], "shop race")), "--port=0")...)
	site := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(printed)
	if urls := strings.Count(printed, "/buy\n"); urls != 16 {
		t.Errorf("%d URLs, want 16:\n%s", urls, printed)
	}

	var verdicts []lab.Result
	for line := range strings.Lines(strings.ReplaceAll(blocks[1][1], "http://127.0.0.1:8090", site)) {
		switch out := mustRunScript(t, t.TempDir(), line); {
		case strings.HasPrefix(line, "wrk"):
		case strings.HasSuffix(line, "/buy\n"):
			if !strings.Contains(out, `"status":"pending"`) {
				t.Errorf("%s gave %s", line, out)
			}
		default:
			verdicts = append(verdicts, lab.Result{})
			if err := json.Unmarshal([]byte(out), &verdicts[len(verdicts)-1]); err != nil {
				t.Fatalf("%s gave %s: %v", line, out, err)
			}
		}
	}
	reset, safe, flawed := verdicts[0], verdicts[1], verdicts[2]
	if reset.Calls != 0 || reset.Count != (lab.Count{Stock: 1000, Remaining: 1000}) {
		t.Errorf("after the reset: %+v", reset)
	}
	if safe.Verdict != lab.Safe || safe.Sold == 0 || safe.Sold+safe.Remaining != 1000 || safe.P50 == 0 {
		t.Errorf("cas-batched: %+v", safe)
	}
	if flawed.Safe || flawed.Sold == 0 || flawed.Mismatched != 0 || !flawed.Verdict.Broken() && flawed.Verdict != lab.NotObserved {
		t.Errorf("none: %+v", flawed)
	}
	if _, err := cmd.Process.Signal(os.Interrupt), cmd.Wait(); err != nil {
		t.Error(err)
	}
	expectDropped(t, printed)
}

func TestOnlyTheDemoHasALabAndNoShopHasItsRecipes(t *testing.T) {
	t.Parallel()
	demo, plain := shoptest.Serve(t, "--demo", "--dsn", testdb.DSN(t)), shoptest.Serve(t, "--dsn", testdb.DSN(t))
	for shop, want := range map[*shoptest.Process]int{demo: http.StatusOK, plain: http.StatusNotFound} {
		reply, err := http.Get(shop.URL + "/lab")
		if err != nil {
			t.Fatal(err)
		}
		if reply.Body.Close(); reply.StatusCode != want {
			t.Errorf("/lab answered %d, want %d", reply.StatusCode, want)
		}
	}
	demo.AddProduct("only-one", 1)
	for _, strategy := range lab.Scenarios[0].Strategies {
		if reply := demo.Place(strategy.Name, shoptest.Cart("c", "only-one")); (reply.Status == http.StatusBadRequest) == strategy.Safe() {
			t.Errorf("?strategy=%s: %s", strategy.Name, reply)
		}
	}
}
