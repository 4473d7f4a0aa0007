package stock

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A Ledger is one transaction's working copy of some products. It reads them in
// one statement, takes any number of movements in memory, and writes the result
// in two.
type Ledger struct {
	Now     time.Time // by the database's clock; zero if no product was found
	Guessed bool      // some accounts come from a Memory, and may be out of date

	tx       *store.Tx
	announce Announce
	memory   *Memory
	accounts []Account // sorted by SKU, the order in which rows are locked
	bySKU    map[string]*Account
}

// An Account is one product in a Ledger. Its Quantities follow the movements made so far.
type Account struct {
	SKU   string
	Group string
	Price int64
	Rules
	Hidden bool
	Quantities

	read      Quantities
	revision  int64
	lowStock  int64
	movements []run
	exhausted bool
}

// Open reads products into a ledger. SKUs may repeat, and unknown ones are left out.
func (inv *Inventory) Open(ctx context.Context, tx *store.Tx, skus []string, forUpdate bool) (*Ledger, error) {
	rows, err := readLevels(ctx, tx, skus, forUpdate)
	if err != nil {
		return nil, err
	}
	return inv.ledgerOf(tx, rows), nil
}

func (inv *Inventory) ledgerOf(tx *store.Tx, rows []dbgen.ProductLevelsRow) *Ledger {
	l := &Ledger{tx: tx, announce: inv.announce, accounts: make([]Account, len(rows)), bySKU: make(map[string]*Account, len(rows))}
	for i, row := range rows {
		read := Quantities{row.Stock, row.Committed, row.Version}
		l.accounts[i] = Account{
			SKU: row.SKU, Group: row.GroupName, Price: row.Price, Hidden: row.Hidden,
			Rules:      Rules{row.LimitPerCustomer, row.SaleStartsAt.Time},
			Quantities: read, read: read, revision: row.Revision, lowStock: row.LowStock,
		}
		l.bySKU[row.SKU], l.Now = &l.accounts[i], row.Now
	}
	return l
}

func readLevels(ctx context.Context, tx *store.Tx, skus []string, forUpdate bool) ([]dbgen.ProductLevelsRow, error) {
	if len(skus) == 0 {
		return nil, nil
	}
	if !forUpdate {
		return tx.ProductLevels(ctx, skus)
	}
	locked, err := tx.ProductLevelsForUpdate(ctx, skus)
	rows := make([]dbgen.ProductLevelsRow, len(locked))
	for i, row := range locked {
		rows[i] = dbgen.ProductLevelsRow(row)
	}
	return rows, err
}

// Account gives a product's account, or nil if there is no such product.
func (l *Ledger) Account(sku string) *Account { return l.bySKU[sku] }

// Has reports whether units can be taken from stock.
func (a *Account) Has(units int64) bool {
	if units > a.Stock && units <= a.read.Stock {
		a.exhausted = true
	}
	return units <= a.Stock
}

// Move applies a movement. The caller has asked Has before taking stock.
func (a *Account) Move(m Movement) {
	a.Stock += m.Delta
	a.Committed += m.Committed
	a.movements = appendMovement(a.movements, m)
}

// Save writes the products that moved, with write, and then their movements.
func (l *Ledger) Save(ctx context.Context, write Write) error {
	changes := make([]Change, 0, len(l.accounts))
	for i := range l.accounts {
		if a := &l.accounts[i]; len(a.movements) > 0 {
			changes = append(changes, Change{
				SKU: a.SKU, Revision: a.revision, Exhausted: a.exhausted,
				Before: a.read, After: Quantities{a.Stock, a.Committed, a.read.Version + 1},
			})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	if err := write(ctx, l.tx, changes); err != nil {
		return err
	}
	if err := l.saveMovements(ctx, changes); err != nil {
		return err
	}
	return l.raiseAlerts(ctx, changes)
}
