package order

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

const maxCachedTallies = 1 << 15

// A tallyCache spares a run of batches the read of tallies that it has written. As with stock.RowCache, whose
// run it shares, a row's version vouches for a sale and not for a refusal. A nil cache reads everything.
type tallyCache map[string]dbgen.Tally

// read gives the stored rows among tallies.
func (c tallyCache) read(ctx context.Context, tx *store.Tx, tallies map[string]*tally) ([]dbgen.Tally, error) {
	rows := make([]dbgen.Tally, 0, len(tallies))
	var missing []string
	for name := range tallies {
		if row, known := c[name]; known {
			rows = append(rows, row)
		} else {
			missing = append(missing, name)
		}
	}
	if c != nil {
		tx.OnCommit(func() { c.update(tallies) })
	}
	if len(missing) == 0 {
		return rows, nil
	}
	stored, err := tx.NoTx.TallyGetMany(ctx, missing)
	return append(rows, stored...), err
}

func (c tallyCache) update(committed map[string]*tally) {
	if len(c) > maxCachedTallies {
		clear(c)
	}
	for name, t := range committed {
		if t.changed {
			c[name] = t.next()
		}
	}
}
