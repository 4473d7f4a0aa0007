package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/lab/recipe"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func writeRecipe(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "recipe.sql")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCheckExitsWithItsVerdict(t *testing.T) {
	t.Parallel()
	mistaken := writeRecipe(t, "-- session s x2\nDO nothing;\n-- check it\nSELECT 1;")
	for flags, want := range map[string]struct {
		code int
		text string
	}{
		"for-update --sessions=3":        {0, "interleavings of 3 sessions; none deadlocks.\nIt cannot see: "},
		"none":                           {1, "✗ not true: at most one unit is sold"},
		"none --isolation=SERIALIZABLE":  {0, "safe in all"},
		"for-update --limit=1":           {3, "incomplete: no failure in 1 interleaving"},
		"--list":                         {0, "\nskip-locked "},
		"get-lock --print":               {0, "-- finally\n"},
		mistaken:                         {2, "recipe.sql, line 2: Unknown column"},
		"nothing.sql":                    {2, "there is no file nothing.sql"},
		"none --sessions=9":              {2, "--sessions must make 2 to 8"},
		"none --isolation=snapshot":      {2, "--isolation must be"},
		mistaken + " --html=" + mistaken: {2, "would overwrite the recipe"},
	} {
		got := shoptest.Run(t, append([]string{"check", "--dsn=" + testdb.ServerDSN(t)}, strings.Fields(flags)...)...)
		if got.Code != want.code || !strings.Contains(got.Stdout+got.Stderr, want.text) || got.Code == 2 && got.Stdout != "" {
			t.Errorf("%s: got %+v, want %+v", flags, got, want)
		}
	}
}

func TestCheckWritesJSONAndAPageThatStandsAlone(t *testing.T) {
	t.Parallel()
	known, _ := recipe.Find("none")
	path := writeRecipe(t, strings.Replace(known.Source, "is sold", "is <b>sold", 1))
	got := shoptest.Run(t, "check", path, "--dsn="+testdb.ServerDSN(t), "--json", "--html", path+".html")
	var report recipe.Report
	if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil || report.Verdict != recipe.Broken || report.Schedules < 2 || len(report.Timeline) == 0 {
		t.Errorf("%v: %+v", err, got)
	}
	page, err := os.ReadFile(path + ".html")
	if err != nil || !strings.Contains(string(page), "Not true: at most one unit is &lt;b&gt;sold") || regexp.MustCompile(`<b>|src=|href="[^d]|url\(["']?[/h]`).Match(page) {
		t.Errorf("%v: %s", err, page)
	}
}

func TestCtrlCEndsASlowCheckAndLeavesNothing(t *testing.T) {
	t.Parallel()
	const slow = "UPDATE t SET n = SLEEP(987)"
	cmd := shoptest.Command(t, "check", "--dsn="+testdb.ServerDSN(t),
		writeRecipe(t, "-- setup\nCREATE TABLE t (n INT); INSERT INTO t VALUES (1);\n-- session s x2\n"+slow+";\n-- check it\nSELECT 1;"))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	db, name := testdb.New(t), ""
	testdb.Eventually(t, "the statement runs", func() bool {
		name = testdb.Value[string](t, db, "SELECT COALESCE(MAX(db), '') FROM information_schema.processlist WHERE info = ?", slow)
		return name != ""
	})
	if _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
		t.Error(cmd.ProcessState)
	}
	expectDropped(t, name)
}

func TestTheReadmesRecipeGetsTheVerdictShown(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	parts := regexp.MustCompile("(?s)```sql\n(-- setup.*?)```.*?shop check recipe.sql\n[^\n]*\n(.*?)```").FindStringSubmatch(string(readme))
	dsn := "--dsn=" + testdb.ServerDSN(t)
	if got := shoptest.Run(t, "check", dsn, writeRecipe(t, parts[1])); !strings.HasSuffix(got.Stdout, parts[2]) {
		t.Errorf("got %s%s", got.Stdout, got.Stderr)
	}
	if got := shoptest.Run(t, "check", dsn, writeRecipe(t, strings.Replace(parts[1], "@left FROM item", "@left FROM item FOR UPDATE", 1))); got.Code != 0 {
		t.Errorf("with FOR UPDATE: %+v", got)
	}
}
