package stock

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

const (
	// A memory lasts while batches follow one another within maxGap, and at most memorySpan.
	maxGap        = 10 * time.Millisecond
	memorySpan    = time.Second
	maxRemembered = 8192
)

// A Memory spares back-to-back batches the read of products that they have just written.
//
// It is a guess, and CompareAndSet checks it like any other read. So it can
// grant, but never refuse: a refusal writes nothing that could be checked.
// It serves one batch at a time, and the zero value is empty.
type Memory struct {
	rows       map[string]dbgen.ProductLevelsRow
	born, kept time.Time

	clock, clockRead time.Time // the database's time, and ours when that arrived
}

// Recall is Open for distinct, sorted skus, with a read of only those that m lacks.
// Unless the ledger's Remember follows, m forgets everything.
func (inv *Inventory) Recall(ctx context.Context, tx *store.Tx, m *Memory, skus []string) (*Ledger, error) {
	if now := time.Now(); now.Sub(m.kept) > maxGap || now.Sub(m.born) > memorySpan || len(m.rows) > maxRemembered {
		*m = Memory{rows: make(map[string]dbgen.ProductLevelsRow, len(skus)), born: now}
	}
	m.kept = time.Time{} // so a batch that does not commit leaves nothing to guess from
	var missing []string
	for _, sku := range skus {
		if _, known := m.rows[sku]; !known {
			missing = append(missing, sku)
		}
	}
	if err := m.read(ctx, tx, missing); err != nil {
		return nil, err
	}
	rows := make([]dbgen.ProductLevelsRow, 0, len(skus))
	for _, sku := range skus {
		if row, known := m.rows[sku]; known {
			rows = append(rows, row)
		}
	}
	l := inv.ledgerOf(tx, rows)
	l.memory = m
	if l.Guessed = len(missing) < len(skus); l.Guessed {
		// This runs behind the database's clock by as long as the last read took, and never ahead.
		l.Now = m.clock.Add(time.Since(m.clockRead)).Truncate(time.Microsecond)
	}
	return l, nil
}

func (m *Memory) read(ctx context.Context, tx *store.Tx, skus []string) error {
	if len(skus) == 0 {
		return nil
	}
	rows, err := tx.Peek.ProductLevels(ctx, skus)
	arrived := time.Now()
	for _, row := range rows {
		m.rows[row.SKU], m.clock, m.clockRead = row, row.Now, arrived
	}
	return err
}

// Remember tells the memory that l came from, if any, that l has been committed.
func (l *Ledger) Remember() {
	m := l.memory
	if m == nil {
		return
	}
	for i := range l.accounts {
		if a := &l.accounts[i]; len(a.movements) > 0 {
			row := m.rows[a.SKU]
			row.Stock, row.Committed, row.Version = a.Stock, a.Committed, a.read.Version+1
			m.rows[a.SKU] = row
		}
	}
	m.kept = time.Now()
}
