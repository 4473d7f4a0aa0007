package lock

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A Kind is a way to lock with MySQL.
type Kind string

// The kinds of lock and of guard.
const (
	UniqueIndex Kind = "unique-index" // a lease that is an inserted row
	CAS         Kind = "cas"          // a lease taken by a version check on a standing row
	ForUpdate   Kind = "for-update"   // a row lock, held by a transaction
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{UniqueIndex, CAS, ForUpdate} }

// A Scope is a set of names. The same name in two scopes is two locks.
type Scope string

// The scopes.
const (
	Shop     Scope = "shop"     // the shop's own locks
	Operator Scope = "operator" // names given on the command line
)

const (
	// MaxName is the longest name, in bytes.
	MaxName = 255
	// DefaultTTL is the lease of Options that set none.
	DefaultTTL = 15 * time.Second
	// Forever is the Wait that only the context ends.
	Forever time.Duration = math.MaxInt64

	minTTL, maxTTL = time.Second, 24 * time.Hour
)

// Options say how to hold a name. The zero value tries once, for a unique-index lease.
type Options struct {
	Kind  Kind
	Scope Scope
	// TTL is how long a lease outlives a holder that has died. The lease is
	// renewed, so the work may take longer. A ForUpdate lock has no lease.
	TTL time.Duration
	// Wait is how long to wait for a name that is held.
	Wait time.Duration
	// AtLeast keeps the name held until this long after it was taken, though Do
	// returns when the work does. Work that dies or is interrupted forfeits it.
	AtLeast time.Duration
}

// Notice is how long a holder has to stop: the time from the cancelling of its
// context until another can have the lock.
func (o Options) Notice() time.Duration { return o.withDefaults().life() / 3 }

// life is how long the lock lasts after the database last heard from its holder.
func (o Options) life() time.Duration {
	if o.Kind == ForUpdate {
		return store.IdleTimeout
	}
	return o.TTL
}

func (o Options) withDefaults() Options {
	o.Kind, o.Scope, o.TTL = cmp.Or(o.Kind, UniqueIndex), cmp.Or(o.Scope, Shop), cmp.Or(o.TTL, DefaultTTL)
	return o
}

// Check refuses what Do would, without a database.
func (o Options) Check(name string) error {
	o = o.withDefaults()
	switch {
	case !slices.Contains(Kinds(), o.Kind):
		return fault.Invalid("kind", "must be one of %v, not %q", Kinds(), o.Kind)
	case o.Scope != Shop && o.Scope != Operator:
		return fault.Invalid("scope", "must be %s or %s, not %q", Shop, Operator, o.Scope)
	case o.TTL < minTTL || o.TTL > maxTTL:
		return fault.Invalid("ttl", "must be from %v to %v, not %v", minTTL, maxTTL, o.TTL)
	case o.Wait < 0:
		return fault.Invalid("wait", "must not be negative")
	case o.AtLeast < 0:
		return fault.Invalid("at-least", "must not be negative")
	}
	return checkName(name)
}

func checkName(name string) error {
	if name == "" || len(name) > MaxName {
		return fault.Invalid("name", "of a lock must be 1 to %d bytes, not %d", MaxName, len(name))
	}
	return nil
}
