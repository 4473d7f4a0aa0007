// Package wait has waits that end with their context.
package wait

import (
	"context"
	"time"
)

// Sleep waits for d, and reports whether ctx lasted that long.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
