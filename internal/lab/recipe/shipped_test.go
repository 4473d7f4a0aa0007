package recipe

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/db"
)

var rounds = flag.Int("rounds", 1, "how many more times to check each textbook anomaly, and compare")

func TestShippedRecipesGetTheirVerdictsAndReplayAsShown(t *testing.T) {
	t.Parallel()
	for _, known := range Shipped() {
		t.Run(known.Name, func(t *testing.T) {
			t.Parallel()
			for i, level := range Levels {
				report := mustCheck(t, known.Recipe, Options{Level: level})
				t.Log(level, string(report.Verdict)+report.Finding())
				if report.Verdict != known.Verdicts[i] || report.CutShort != "" || report.Verdict == Safe && report.Warnings != nil {
					t.Errorf("at %s: %s%s %q, want %s", level, report.Verdict, report.Finding(), report.Warnings, known.Verdicts[i])
				}
				replay(t, known.Recipe, report)
			}
		})
	}
}

func TestTheDocsHaveEveryShippedRecipeAndItsVerdicts(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, known := range Shipped() {
		row := fmt.Sprintf("| `%s` | %s |", known.Name, known.Summary)
		for _, verdict := range known.Verdicts {
			row += strings.Replace(fmt.Sprintf(" %s |", verdict), "broken", "**broken**", 1)
		}
		if !strings.Contains(string(doc), row+"\n") {
			t.Errorf("docs/check.md lacks the row\n%s", row)
		}
	}
	if files, _ := fs.Glob(db.LabRecipes, "lab/recipes/*.sql"); len(files) != len(Shipped()) {
		t.Errorf("%d files, but %d verdicts", len(files), len(Shipped()))
	}
}

func TestTextbookAnomaliesGetInnoDBsVerdictsEveryTime(t *testing.T) {
	t.Parallel()
	for name, safeFrom := range map[string]Level{
		"dirty-read": ReadCommitted, "read-skew": RepeatableRead, "phantom": RepeatableRead, "lost-update": Serializable, "write-skew": Serializable,
	} {
		for i, level := range Levels {
			want := Broken
			if i >= slices.Index(Levels, safeFrom) {
				want = Safe
			}
			answers := map[string]int{}
			for range 1 + *rounds {
				report := mustCheck(t, shipped(name), Options{Level: level})
				answers[fmt.Sprint(report.Verdict, report.Finding(), report.Timeline)]++
				if report.Verdict != want {
					t.Errorf("%s at %s is %s, want %s", name, level, report.Verdict, want)
				}
			}
			if len(answers) != 1 {
				t.Errorf("%s at %s got different answers: %v", name, level, answers)
			}
		}
	}
}
