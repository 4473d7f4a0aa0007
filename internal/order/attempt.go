package order

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
)

// An attempt says how one transaction goes about placing a batch. Each choice is
// safe: a shortcut that was wrong fails the transaction, and the batch is decided again.
type attempt struct {
	products productRead
	// lookUpKeys looks up all idempotency keys before deciding. Otherwise only those of
	// refused requests are looked up, and the unique index rejects any other that is used.
	lookUpKeys bool
}

// A productRead is where an attempt gets its products.
type productRead int

const (
	plainRead   productRead = iota // a SELECT that locks nothing
	lockingRead                    // a SELECT ... FOR UPDATE
	cachedRead                     // the row cache, and a plain read of what it lacks
	cacheRefill                    // a plain read of all, which replaces the row cache
)

// findings are what an attempt met, whether or not it committed.
type findings struct {
	refusal bool // it refused a request
	usedKey bool // it found a key that had made an order
}

// errRefusedFromCache ends an attempt that would refuse a request because of a cached row.
var errRefusedFromCache = errors.New("a refusal must be confirmed by a read")

// A retryPolicy chooses each attempt of a lane, from how the earlier ones ended.
//
// When two nodes sell the last unit under cas, both read stock 1 at version 7, and both
// grant it. Both then write "stock 0 and version 8, if the version is 7". The first write
// locks the row and commits with its order. The second waits for that lock, finds version 8,
// and fails with store.ErrConflict, which undoes its order too. Its next attempt is a
// lockingRead, finds stock 0, and refuses. Neither buyer is answered before that.
type retryPolicy struct {
	guard    *lock.Guard
	hasCache bool

	lastRefused  atomic.Bool
	afterUsedKey lock.Cooldown
}

// next is told whether the batch has large orders. Those run beside the others, so they cannot share the cache.
func (p *retryPolicy) next(large bool) attempt {
	a := attempt{lookUpKeys: p.afterUsedKey.Active()}
	switch {
	case p.guard.ForUpdate():
		a.products = lockingRead
	case !p.hasCache || large:
		a.products = plainRead
	case p.lastRefused.Load(): // more refusals are likely, and each must be confirmed by a read
		a.products = cacheRefill
	default:
		a.products = cachedRead
	}
	return a
}

// record takes in how an attempt ended, and reports whether the batch must be tried again.
func (p *retryPolicy) record(found findings, err error) (again bool) {
	p.lastRefused.Store(found.refusal)
	if found.usedKey || store.IsDuplicate(err) {
		p.afterUsedKey.Start(time.Second) // clients retry in bursts, and each used key would undo a whole batch
	}
	if errors.Is(err, store.ErrConflict) {
		p.guard.RecordConflict()
	}
	return store.IsLostRace(err) || store.IsDuplicate(err) || errors.Is(err, errRefusedFromCache)
}
