package store

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/dbgen"
)

var errDiskFull = errors.New("the database's disk is full; free some space or enlarge it")

// A diskWatcher notes when a write is refused for lack of room.
type diskWatcher struct {
	Conn
	hasRoom *atomic.Bool
}

func (w diskWatcher) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := w.Conn.ExecContext(ctx, query, args)
	if isDiskFull(err) {
		w.hasRoom.Store(false)
	}
	return result, err
}

// checkRoom finds out whether there is room for orders: at first, and from a refused write until there is.
func (db *DB) checkRoom(ctx context.Context) error {
	if db.hasRoom.Swap(true) {
		return nil
	}
	switch err := db.tryOrders(ctx); {
	case isDiskFull(err):
		return errDiskFull // diskWatcher has seen it too
	case IsUnavailable(err), IsLockTimeout(err):
		db.hasRoom.Store(false)
		return err
	default: // a rule that the merchant added may reject the trial's rows
		return nil
	}
}

// tryOrders writes to each table that every order needs, and rolls back. Each table has a file of its own, and a
// small write fits into a page that exists even on a full disk, so the rows are large enough to split pages.
func (db *DB) tryOrders(ctx context.Context) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	filler, now := strings.Repeat("x", 7000), time.Now() // two fill a page; a larger one would be stored apart
	for range 8 {
		name := "~" + rand.Text()[:19] // after every order's id, where new orders go
		if err := errors.Join(
			BufferRows(ctx, tx, (*dbgen.Queries).OrderInsert, []dbgen.OrderInsertParams{{ID: name, RequestKey: []byte(name), CreatedAt: now, LineItems: filler}}),
			BufferRows(ctx, tx, (*dbgen.Queries).MovementInsert, []dbgen.MovementInsertParams{{SKU: name, CreatedAt: now, Items: filler}}),
			BufferRows(ctx, tx, (*dbgen.Queries).EventPendingInsert, []dbgen.EventPendingInsertParams{{Stamp: make([]byte, 16), Items: []byte(filler)}}),
		); err != nil {
			return err
		}
	}
	return tx.session.flush(ctx)
}
