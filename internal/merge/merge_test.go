package merge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/merge"
)

type note struct {
	Title string
	Tags  []string
	Due   time.Time
}

var fields = merge.Fields[note]{
	merge.NewField("title", "Title", func(n *note) *string { return &n.Title }),
	merge.NewField("tags", "Tags", func(n *note) *[]string { return &n.Tags }),
	merge.NewField("due", "Due", func(n *note) *time.Time { return &n.Due }),
}

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		name, sent, stored, want string
		changed, conflicts       int
	}{
		{"nobody changed it", "a", "a", "a", 0, 0},
		{"the person changed it", "b", "a", "b", 1, 0},
		{"someone else changed it", "a", "c", "c", 0, 0},
		{"both made the same change", "b", "b", "b", 0, 0},
		{"both changed it", "b", "c", "c", 0, 1},
	} {
		r := fields.Merge(fields.Baseline(note{Title: "a"}), note{Title: c.sent}, note{Title: c.stored, Tags: []string{"theirs"}})
		if r.Merged.Title != c.want || len(r.Merged.Tags) != 1 || len(r.Changed) != c.changed || len(r.Conflicts) != c.conflicts {
			t.Errorf("%s: merged %v, changed %v, conflicts %v", c.name, r.Merged, r.Changed.Names(), r.Conflicts.Names())
		}
	}
}

func TestEqualValuesInOtherFormsAreNoChange(t *testing.T) {
	due := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	if fields.Baseline(note{Due: due}) != fields.Baseline(note{Due: due.In(time.FixedZone("", 3600)), Tags: []string{}}) {
		t.Error("a time zone or an empty list changed the baseline")
	}
}

func TestABaselineOutlivesANewField(t *testing.T) {
	old := fields[:1].Baseline(note{Title: "a"})
	r := fields.Merge(old, note{Title: "b", Tags: []string{"mine"}}, note{Title: "a"})
	if r.Merged.Title != "b" || !slices.Equal(r.Conflicts.Names(), []string{"tags"}) {
		t.Errorf("merged %v, conflicts %v", r.Merged, r.Conflicts.Names())
	}
}

func TestParseBaseline(t *testing.T) {
	good := string(fields.Baseline(note{}))
	for text, want := range map[string]bool{good: true, good[:len(good)-1]: false, good[1:]: false, "B": false, "": false, "12": false} {
		if _, ok := merge.ParseBaseline(text); ok != want {
			t.Errorf("ParseBaseline(%q) = %v", text, ok)
		}
	}
}
