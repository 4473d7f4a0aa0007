package stock

import (
	"context"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A Ledger is one transaction's working copy of some products. It reads them in
// one statement, takes any number of movements in memory, and writes the result
// of sales in two.
type Ledger struct {
	Now time.Time // by the database's clock; zero if no product was found

	tx          *store.Tx
	mayBeLocked bool
	accounts    []Account // sorted by SKU, the order in which rows are locked
	bySKU       map[string]*Account
}

// Open reads products into a ledger. SKUs may repeat, and unknown ones are left out.
func (inv *Inventory) Open(ctx context.Context, tx *store.Tx, skus []string, forUpdate bool) (*Ledger, error) {
	rows, err := readLevels(ctx, tx, skus, forUpdate)
	if err != nil {
		return nil, err
	}
	l := inv.ledgerOf(tx, rows)
	l.mayBeLocked = !forUpdate
	return l, nil
}

func (inv *Inventory) ledgerOf(tx *store.Tx, rows []dbgen.ProductLevelsRow) *Ledger {
	l := &Ledger{tx: tx, accounts: make([]Account, len(rows)), bySKU: make(map[string]*Account, len(rows))}
	for i := range rows {
		row := &rows[i]
		l.accounts[i] = Account{Quantities: quantitiesOf(row), row: row}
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

// Terms gives a product's terms after the movements so far, and reports whether it exists.
func (l *Ledger) Terms(sku string) (Terms, bool) {
	a := l.bySKU[sku]
	if a == nil {
		return Terms{}, false
	}
	return Terms{
		Group: a.row.GroupName, Price: a.row.Price, Stock: a.Stock, Limit: a.row.LimitPerCustomer, Hidden: a.row.Hidden,
		Untracked: a.row.Untracked, Incoming: a.Incoming, ExpectedOn: StillExpected(a.row.ExpectedOn, l.Now),
		TaxClass: a.row.TaxClass, Revision: a.row.Revision, SaleStart: SaleStartAt(a.row.SaleStartsAt, l.Now),
	}, true
}

// Save writes the products that moved, with write, and then their movements, locations and events.
func (l *Ledger) Save(ctx context.Context, write Write) error {
	changes := make([]Change, 0, len(l.accounts))
	for i := range l.accounts {
		if a := &l.accounts[i]; len(a.movements) > 0 {
			changes = append(changes, Change{
				SKU: a.row.SKU, Revision: a.row.Revision, Untracked: a.row.Untracked, RefusedSale: a.refusedSale, MayBeLocked: l.mayBeLocked,
				Before: quantitiesOf(a.row), After: a.Quantities,
			})
			changes[len(changes)-1].After.Version++
		}
	}
	if len(changes) == 0 {
		return nil
	}
	if err := write(ctx, l.tx, changes); err != nil {
		return err
	}
	for _, save := range []func(context.Context, []Change) error{l.saveMovements, l.saveLocations, l.saveShortages, l.recordEvents} {
		if err := save(ctx, changes); err != nil {
			return err
		}
	}
	return nil
}
