package console

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/interleave"
)

func TestWrapLosesNothing(t *testing.T) {
	got := wrap("SELECT … FROM abcdefghijklmnop x", 10, "  ")
	if want := []string{"SELECT …", "  FROM", "  abcdefgh", "  ijklmnop", "  x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATimelineKeepsEachCallerInItsColumn(t *testing.T) {
	var out strings.Builder
	Timeline(Screen{Writer: &out, Width: 80}, lab.Timeline{
		Strategy: "none", Callers: []string{"A", "B", "C"}, Verdict: "oversold",
		Steps: []lab.Step{
			{Caller: "A", Kind: interleave.SQLStep, Text: "SELECT stock, version, … FROM product WHERE sku IN ('lamp-1')", Result: "stock = 1"},
			{Caller: "B", Kind: interleave.SQLStep, Text: "INSERT", Result: "locked", WaitsFor: "A"},
			{Caller: "C", Kind: interleave.SQLStep, Text: "UPDATE", Wrong: "too late"},
		},
	})
	columns := make([]string, 3)
	for line := range strings.Lines(out.String()) {
		if utf8.RuneCountInString(line) > 81 || strings.Contains(line, "\x1b") {
			t.Errorf("too wide, or coloured: %q", line)
		}
		for i, cell := range strings.Split(line, "│")[1:] {
			columns[i] += cell
		}
	}
	for i, want := range []string{"→ stock = 1", "→ locked: waits for A", "✗ too late"} {
		if !strings.Contains(columns[i], want) {
			t.Errorf("column %d lacks %q:\n%s", i, want, &out)
		}
	}
}
