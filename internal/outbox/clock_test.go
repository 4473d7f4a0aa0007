package outbox

import (
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

func TestMessagesDoNotWaitForAClockThatWasSetBack(t *testing.T) {
	o := New(testdb.New(t))
	fresh, backingOff, ordinary := addOne(t, o, Notices), addOne(t, o, Notices), addOne(t, o, Notices)
	testdb.Exec(t, o.db, "UPDATE outbox SET due_at = due_at + INTERVAL 30 MINUTE WHERE id <> ?", fresh)
	testdb.Exec(t, o.db, "UPDATE outbox SET created_at = created_at + INTERVAL 1 HOUR, due_at = due_at + INTERVAL 1 HOUR WHERE id <> ?", ordinary)
	must(t, o.MoveBack(t.Context()))
	dispatch(t, o, Notices, new(tally).send)
	awaitState(t, o, fresh, Sent)
	for _, id := range []string{backingOff, ordinary} {
		if left := testdb.Value[int](t, o.db, "SELECT TIMESTAMPDIFF(MINUTE, NOW(6), due_at) FROM outbox WHERE id = ?", id); left < 20 || left > 30 {
			t.Errorf("%d minutes are left of a back-off of 30", left)
		}
	}
}
