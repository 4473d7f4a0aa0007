package testdb

import (
	"testing"
	"time"

	"github.com/shop/shop/internal/store"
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

// AwaitDrained waits until every reader has read every event, and no message is queued.
func AwaitDrained(t testing.TB, db *store.DB) {
	t.Helper()
	Eventually(t, "nothing is left to send", func() bool {
		return !Value[bool](t, db, `SELECT EXISTS (SELECT 1 FROM outbox WHERE state = 'queued') OR EXISTS (SELECT 1 FROM event_pending)
			OR EXISTS (SELECT 1 FROM event, event_reader WHERE first_position + size - 1 > read_through)`)
	})
}
