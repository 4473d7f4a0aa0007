// Package flawed has the locking recipes that circulate and do not work. Each
// is a guard and a write for the shop's own pipeline, with its one fault and no
// other. They need the lab's tables, and no shop can be told to use them.
package flawed

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// Lease is how long LeaseUnfenced keeps its lock in a race.
const Lease = 50 * time.Millisecond

// A Recipe sets up one node. Nodes that have one must not batch.
type Recipe func(name string, db *store.DB) app.Recipes

// The recipes for placing orders.
var (
	None         = selling(unguarded, overwrite)
	Mutex        = selling(inProcess, overwrite)
	CASUnchecked = selling(blindToStock, takeIfVersion)
	VersionBump  = selling(versionBump, overwrite)
	MissingRow   = selling(missingRow, overwrite)
	UnlockAny    = selling(unlockAny, overwrite)
	ReleaseEarly = selling(releaseEarly, overwrite)
)

// LeaseUnfenced is the recipe whose lock expires after a time.
func LeaseUnfenced(life time.Duration) Recipe {
	return selling(func(db *store.DB) guard { return leaseUnfenced(db, life) }, overwrite)
}

func selling(newGuard func(*store.DB) guard, write stock.Write) Recipe {
	return func(name string, db *store.DB) app.Recipes {
		return app.Recipes{Place: []stock.Strategy{{Name: name, Guard: newGuard(order.Pool(db)).on(db), Write: write}}}
	}
}

// StatusNone reads an order's status, checks it and writes the next. Its stock
// is counted up in the database, so that the order alone is at fault.
func StatusNone(name string, db *store.DB) app.Recipes {
	return app.Recipes{Status: []order.StatusStrategy{{
		Strategy:    stock.Strategy{Name: name, Guard: lock.NewGuard(order.Pool(db), lock.Never), Write: giveBack},
		WriteOrders: overwriteOrders,
	}}}
}

// codeSerial stands in for the AUTO_INCREMENT key of a table that has no unique index.
var codeSerial atomic.Int64

// SMSNone checks that a phone has had no code of late, and then adds one.
func SMSNone(name string, db *store.DB) app.Recipes {
	return app.Recipes{SMS: &sms.Strategy{
		Name: name, Guard: lock.NewGuard(sms.Pool(db), lock.Never),
		Insert: func(ctx context.Context, tx *store.Tx, codes []sms.Code) error {
			for i := range codes {
				codes[i].Seq, codes[i].Follows = codeSerial.Add(1), ""
			}
			return sms.InsertNext(ctx, tx, codes)
		},
	}}
}
