package stock

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

const (
	maxCacheGap   = 10 * time.Millisecond // without a commit, after which the cache is emptied
	maxDBTimeAge  = time.Second
	maxCachedRows = 8192
)

// A RowCache spares back-to-back batches the read of products that they have just written.
//
// A cached row may be out of date. That is safe for a sale, because CompareAndSet
// checks its version. It is not safe for a refusal, which writes nothing to check.
// The cache serves one batch at a time, and the zero value is empty.
type RowCache struct {
	rows      map[string]dbgen.ProductLevelsRow
	committed time.Time

	dbTime, dbTimeRead time.Time // the database's time at the last read, and ours when that arrived
}

// Clear makes the next OpenCached read every row.
func (c *RowCache) Clear() { c.committed = time.Time{} }

// OpenCached is Open for distinct, sorted skus, and reads only those that c lacks.
// It reports whether c had any of them. Unless tx commits, c is left empty.
func (inv *Inventory) OpenCached(ctx context.Context, tx *store.Tx, c *RowCache, skus []string) (l *Ledger, cached bool, err error) {
	if time.Since(c.committed) > maxCacheGap || len(c.rows) > maxCachedRows {
		*c = RowCache{rows: make(map[string]dbgen.ProductLevelsRow, len(skus))}
	}
	c.Clear()
	var missing []string
	needsTime := time.Since(c.dbTimeRead) > maxDBTimeAge // any read brings the database's time
	for _, sku := range skus {
		_, known := c.rows[sku]
		if cached = cached || known; !known || needsTime {
			missing = append(missing, sku)
		}
	}
	if err := c.read(ctx, tx, missing); err != nil {
		return nil, false, err
	}
	rows := make([]dbgen.ProductLevelsRow, 0, len(skus))
	for _, sku := range skus {
		if row, known := c.rows[sku]; known {
			rows = append(rows, row)
		}
	}
	l = inv.ledgerOf(tx, rows)
	if cached {
		// This runs behind the database's clock by as long as the last read took, and never ahead.
		l.Now = c.dbTime.Add(time.Since(c.dbTimeRead)).Truncate(time.Microsecond)
	}
	// In a run of batches that nothing has disturbed, locking first would add a third to the time of the write.
	l.mayBeLocked = !cached
	tx.OnCommit(func() { c.update(l) })
	return l, cached, nil
}

func (c *RowCache) read(ctx context.Context, tx *store.Tx, skus []string) error {
	if len(skus) == 0 {
		return nil
	}
	rows, err := tx.NoTx.ProductLevels(ctx, skus)
	arrived := time.Now()
	for _, row := range rows {
		c.rows[row.SKU], c.dbTime, c.dbTimeRead = row, row.Now, arrived
	}
	return err
}

func (c *RowCache) update(committed *Ledger) {
	for i := range committed.accounts {
		if a := &committed.accounts[i]; len(a.movements) > 0 {
			row := *a.row
			row.Stock, row.Deficit, row.Committed, row.Incoming, row.Version = a.Stock, a.Deficit, a.Committed, a.Incoming, row.Version+1
			c.rows[row.SKU] = row
		}
	}
	c.committed = time.Now()
}
