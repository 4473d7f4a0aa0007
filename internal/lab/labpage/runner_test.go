package labpage

import (
	"context"
	"testing"
)

func TestASearchIsKeptOnlyOnceItIsWhole(t *testing.T) {
	idle := &runner{ctx: t.Context(), turn: make(chan struct{}, 1)}
	var kept searches[string, int]
	runs := 0
	for _, want := range []int{1, 2, 2} {
		got, err := kept.get(idle, "recipe", func(context.Context) (int, bool, error) {
			runs++
			return runs, runs > 1, nil
		})
		if got != want || err != nil {
			t.Fatalf("got the result of run %d (%v), want that of %d", got, err, want)
		}
	}
}
