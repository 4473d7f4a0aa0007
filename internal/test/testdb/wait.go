package testdb

import (
	"testing"
	"time"
)

// Eventually waits until done reports true. The deadline only ends a test that
// would hang: it is far too generous to say anything about speed.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
