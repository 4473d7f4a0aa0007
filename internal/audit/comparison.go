package audit

import (
	"hash/maphash"
	"maps"
	"slices"
)

const buckets = 1 << 16

// A comparison checks in fixed memory that two sources give each owner the same units of each item.
// It adds checksums into buckets of owners. If some do not come to zero, the sources are
// read again, and then it keeps the exact figures of the owners in those buckets alone.
type comparison struct {
	seed     maphash.Seed
	sums     [buckets]uint64
	suspects map[uint64]bool // buckets; nil in the first pass
	exact    map[string]map[string]pair
}

type pair struct{ due, found int64 }

func newComparison() *comparison { return &comparison{seed: maphash.MakeSeed()} }

func (c *comparison) add(owner, item string, units pair) {
	bucket := maphash.String(c.seed, owner) % buckets
	if c.suspects == nil {
		c.sums[bucket] += uint64(units.due-units.found) * (maphash.Comparable(c.seed, [2]string{owner, item}) | 1)
	} else if c.suspects[bucket] {
		if c.exact[owner] == nil {
			c.exact[owner] = map[string]pair{}
		}
		sum := c.exact[owner][item]
		c.exact[owner][item] = pair{sum.due + units.due, sum.found + units.found}
	}
}

// narrow ends the first pass, and reports whether a second must follow. After the second it reports false.
func (c *comparison) narrow() bool {
	if c.suspects != nil {
		return false
	}
	c.suspects, c.exact = map[uint64]bool{}, map[string]map[string]pair{}
	for bucket, sum := range c.sums {
		if sum != 0 && len(c.suspects) < maxFindings {
			c.suspects[uint64(bucket)] = true
		}
	}
	return len(c.suspects) > 0
}

// takeOwner gives an owner's exact figures by item, and forgets them. They are nil unless the owner is a suspect.
func (c *comparison) takeOwner(owner string) map[string]pair {
	items := c.exact[owner]
	delete(c.exact, owner)
	return items
}

func (c *comparison) owners() []string { return slices.Sorted(maps.Keys(c.exact)) }
