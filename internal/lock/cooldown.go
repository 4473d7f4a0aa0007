package lock

import (
	"sync/atomic"
	"time"
)

// A Cooldown is a period in which a shortcut that has just failed is not taken. The zero value has ended.
type Cooldown struct{ ends atomic.Pointer[time.Time] }

// Start begins the period, or begins it again.
func (c *Cooldown) Start(length time.Duration) { c.ends.Store(new(time.Now().Add(length))) }

// Active reports whether the period has begun and not yet ended.
func (c *Cooldown) Active() bool {
	ends := c.ends.Load()
	return ends != nil && time.Until(*ends) > 0
}
