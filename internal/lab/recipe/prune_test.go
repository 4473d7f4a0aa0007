package recipe

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/lab/interleave"
)

var randomRecipes = flag.Int("recipes", 12, "how many random recipes to search with and without pruning")

// endings gives every different way in which a search's interleavings ended: what each session was told, and what the tables held.
func endings(t *testing.T, r Recipe, options Options) ([]string, Report) {
	t.Helper()
	seen := map[string]bool{}
	options.describeAll = true
	options.Progress = func(_ interleave.Result, o interleave.Outcome) {
		told := map[string]string{}
		for _, step := range o.Steps {
			if !step.Blocked() {
				told[step.Caller] += fmt.Sprintf("%d:%s ", step.Line, step.Result)
			}
		}
		seen[fmt.Sprint(slices.Sorted(maps.Values(told)), o.Left, o.Fault)] = true
	}
	report := mustCheck(t, r, options)
	return slices.Sorted(maps.Keys(seen)), report
}

func comparePruning(t *testing.T, r Recipe, level Level) (pruned, all int) {
	t.Helper()
	got, short := endings(t, r, Options{Level: level})
	want, long := endings(t, r, Options{Level: level, unpruned: true})
	if !slices.Equal(got, want) || short.CutShort+long.CutShort != "" {
		t.Errorf("at %s, pruning changes the endings of\n%s\npruned %s:\n%s\nunpruned %s:\n%s",
			level, r.Source, short.CutShort, strings.Join(got, "\n"), long.CutShort, strings.Join(want, "\n"))
	}
	return short.Schedules, long.Schedules
}

func TestPruningLosesNoEndingOfTheShippedRecipes(t *testing.T) {
	t.Parallel()
	var pruned, all int
	for _, name := range []string{"none", "version-check", "get-lock", "read-skew", "write-skew", "dirty-read"} {
		for _, level := range Levels {
			few, many := comparePruning(t, shipped(name), level)
			pruned, all = pruned+few, all+many
		}
	}
	if t.Log(pruned, "of", all); pruned*2 > all {
		t.Errorf("pruning left %d of %d interleavings", pruned, all)
	}
}

func TestPruningLosesNoEndingOfRandomRecipes(t *testing.T) {
	t.Parallel()
	statements := []string{
		"SELECT n FROM %s WHERE id = %d", "SELECT SUM(n) FROM %s WHERE id >= %d", "SELECT n FROM %s WHERE id = %d FOR UPDATE",
		"SELECT n FROM %s WHERE id = %d LOCK IN SHARE MODE", "SELECT n FROM %s WHERE id >= %d FOR UPDATE SKIP LOCKED",
		"UPDATE %s SET n = n * 2 WHERE id = %d", "UPDATE %s SET n = n + 1 WHERE id >= %d", "INSERT INTO %s VALUES (%d + 1, 7)",
		"UPDATE %s SET n = (SELECT MAX(n) + 1 FROM (SELECT n FROM a LIMIT 9) seen) WHERE id = %d",
	}
	for seed := range *randomRecipes {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		text := "-- setup\nCREATE TABLE a (id INT PRIMARY KEY, n INT); CREATE TABLE b LIKE a;\nINSERT INTO a VALUES (1, 1), (2, 2); INSERT INTO b SELECT * FROM a;\n"
		kinds := [][]string{{"p x2"}, {"p", "q"}, {"p", "q"}, {"p x2", "q"}}[random.IntN(4)]
		for _, kind := range kinds {
			var body string
			length, inTransaction := 2, random.IntN(4) > 0
			if kinds[0] != "p" && len(kinds) == 2 { // three sessions have far more orders
				length, inTransaction = 1, inTransaction && kind == "q"
			}
			for range length {
				body += fmt.Sprintf(statements[random.IntN(len(statements))]+";\n", []string{"a", "b"}[random.IntN(2)], 1+random.IntN(2))
			}
			if inTransaction {
				body = "BEGIN;\n" + body + []string{"COMMIT;\n", "COMMIT;\n", "ROLLBACK;\n"}[random.IntN(3)]
			}
			text += "-- session " + kind + "\n" + body
		}
		comparePruning(t, mustParse(t, text+"-- check nothing\nSELECT TRUE;"), Levels[seed%len(Levels)])
	}
}
