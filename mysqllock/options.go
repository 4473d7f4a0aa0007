package mysqllock

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// A Kind is a way to lock with MySQL. The kinds exclude each other, so callers need not agree on one.
type Kind string

const (
	// UniqueIndex is a lease that is taken by inserting the name's row, or replacing one that has
	// expired. It is the default, and the fastest: names that are taken together share a statement.
	UniqueIndex Kind = "unique-index"
	// CAS is a lease that is taken by reading the name's row, and updating it if its version is the same.
	CAS Kind = "cas"
	// ForUpdate is a row lock in a transaction that stays open. It occupies a connection and ends with it.
	// On Vitess, which kills long transactions, it is a [CAS] lease of three seconds.
	ForUpdate Kind = "for-update"
)

// Forever is the [Options.Wait] that only the context ends.
const Forever time.Duration = math.MaxInt64

const (
	maxName, maxScope          = 255, 16
	defaultScope               = "operator"
	minTTL, defaultTTL, maxTTL = time.Second, 15 * time.Second, 24 * time.Hour
)

// Options say how to take and hold a name. The zero value tries once, for a [UniqueIndex] lease of 15 seconds.
type Options struct {
	Kind Kind
	// Scope is a namespace of up to 16 bytes, without a colon. The same name in two scopes
	// is two locks. The default is "operator", the scope of the command `shop lock run`.
	Scope string
	// TTL is how long a lease outlives a holder that has died, from one second to 24 hours.
	// The lease is renewed, so the work may take longer. [ForUpdate] does not use it.
	TTL time.Duration
	// Wait is how long to wait for a name that is held.
	Wait time.Duration
	// AtLeast is the minimum hold: the name stays held until this long after it was taken,
	// though the call returns when the work does. A holder that dies or loses the lock forfeits it.
	AtLeast time.Duration
}

// Notice is how long a holder has to stop: the time from the cancelling of its context until
// another can take the lock. It is a third of the TTL, or one second for [ForUpdate].
func (o Options) Notice() time.Duration { return o.withDefaults().life() / 3 }

// Check returns the error that [Locker.Do] would give for a bad name or option, without a database.
func (o Options) Check(name string) error {
	o = o.withDefaults()
	switch {
	case o.Kind != UniqueIndex && o.Kind != CAS && o.Kind != ForUpdate:
		return fmt.Errorf("kind must be %s, %s or %s, not %q", UniqueIndex, CAS, ForUpdate, o.Kind)
	case len(o.Scope) > maxScope || strings.Contains(o.Scope, ":"):
		return fmt.Errorf("scope must be at most %d bytes without a colon, not %q", maxScope, o.Scope)
	case o.TTL < minTTL || o.TTL > maxTTL:
		return fmt.Errorf("ttl must be from %v to %v, not %v", minTTL, maxTTL, o.TTL)
	case o.Wait < 0:
		return errors.New("wait must not be negative")
	case o.AtLeast < 0:
		return errors.New("at-least must not be negative")
	case name == "" || len(name) > maxName:
		return fmt.Errorf("name of a lock must be 1 to %d bytes, not %d", maxName, len(name))
	}
	return nil
}

// life is how long the lock lasts after the database last heard from its holder.
func (o Options) life() time.Duration {
	if o.Kind == ForUpdate {
		return idleTimeout
	}
	return o.TTL
}

func (o Options) withDefaults() Options {
	o.Kind, o.Scope, o.TTL = cmp.Or(o.Kind, UniqueIndex), cmp.Or(o.Scope, defaultScope), cmp.Or(o.TTL, defaultTTL)
	return o
}
