package order

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/phone"
)

// countedUnits is how many units of a line count towards a limit, in an order of that status: those that the customer has or awaits.
func countedUnits(status Status, line Line) int64 {
	if status == Cancelled || status == Expired {
		return 0
	}
	return line.Quantity - line.Cancelled - line.Returned
}

// A scope is what one limit covers: a group, or else a SKU.
type scope struct{ group, sku string }

func scopeOf(group, sku string) scope {
	if group != "" {
		sku = ""
	}
	return scope{group, sku}
}

// A tally is the units that a customer has in one scope.
//
// Orders keep it up only while the scope has a limit. So it bears a stamp of the revisions of the
// scope's products, and any edit of theirs voids it: it is then counted from the orders again.
type tally struct {
	stamp uint64
	units int64
}

// stampOf is one product's share of a stamp. The shares of a group are combined by XOR.
func stampOf(sku string, revision int64) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", revision, sku))
	return binary.BigEndian.Uint64(sum[:])
}

// A storedTally is a tally in the column tallies. Existing rows have these names, so they never change.
type storedTally struct {
	Group string `json:"group,omitzero"`
	SKU   string `json:"sku,omitzero"`
	Stamp uint64 `json:"stamp"`
	Units int64  `json:"units"`
}

func encodeTallies(tallies map[scope]tally) (string, error) {
	if len(tallies) == 0 {
		return "", nil
	}
	stored := make([]storedTally, 0, len(tallies))
	for s, t := range tallies {
		stored = append(stored, storedTally{s.group, s.sku, t.stamp, t.units})
	}
	text, err := json.Marshal(&stored)
	return string(text), err
}

func decodeTallies(text string, into map[scope]tally) error {
	if text == "" {
		return nil
	}
	var stored []storedTally
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return fmt.Errorf("stored tallies: %w", err)
	}
	for _, t := range stored {
		into[scope{t.Group, t.SKU}] = tally{t.Stamp, t.Units}
	}
	return nil
}

// customerRow names a customer's buyer row, which all spellings of one phone share.
func customerRow(customer string) string { return customerPrefix + phone.Spellings(customer)[0] }
