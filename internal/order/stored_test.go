package order

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// The expected values were computed apart from this code, from the layout that digests describes.
func TestStoredDigestsNeverChange(t *testing.T) {
	r := Request{
		Key: "k", Customer: "c", Lines: []Line{{SKU: "b", Quantity: 2}, {SKU: "a", Quantity: 1}},
		Contact: Contact{Phone: "+1", Email: "e", ShipName: "n", ShipAddress: "s"}, Reference: "r", Hold: 3,
	}
	key, fingerprint := r.digests()
	if got, want := fmt.Sprintf("%x %x", key, uint64(fingerprint)), "2e7d2c03a9507ae2debf33f7e70d797bd9b05eb6 5d9c7e0f7da82adb"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if shifted, _ := (&Request{Customer: "ck"}).digests(); shifted == key {
		t.Error("a customer and a key ran together")
	}
}

func TestIDsSortByTime(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	ids := slices.Concat([]string{FirstID(now)}, newIDs(now, 500), newIDs(now.Add(time.Microsecond), 500), newIDs(now.AddDate(900, 0, 0), 1), []string{afterEveryID})
	if !slices.IsSorted(ids) || len(slices.Compact(slices.Clone(ids))) != len(ids) {
		t.Error("ids are out of order, or repeat")
	}
	if id := ids[1]; !IsID(id) || IsID(id[1:]) || IsID(id[:5]+"'"+id[6:]) || IsID(strings.Repeat("a", idLength)) {
		t.Errorf("IsID misjudges %s or what is like it", id)
	}
}
