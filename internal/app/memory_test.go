package app

import "testing"

func TestTheHeapIsCollectedNearItsTarget(t *testing.T) {
	for live, want := range map[uint64]uint64{4: 20, 16: 72, 20: 72, 40: 72, 200: 266} {
		if got := live + live*uint64(gcPercent(live<<20))/100; got != want {
			t.Errorf("a live heap of %d MiB is collected at %d, want %d", live, got, want)
		}
	}
	if got := gcPercent(0); got != maxGCPercent {
		t.Errorf("before the first collection, GOGC is %d", got)
	}
}
