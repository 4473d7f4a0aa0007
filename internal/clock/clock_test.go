package clock_test

import (
	"testing"
	"time"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/clock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The clock was a day ahead. Each row was written then, two minutes before the step.
func TestWhatWasWrittenInTheFutureKeepsItsTrueAge(t *testing.T) {
	node, err := app.New(t.Context(), app.DefaultConfig(testdb.DSN(t))) // it runs no jobs until it serves
	must(t, err)
	t.Cleanup(func() { must(t, node.Close()) })
	db := node.DB
	now, err := db.ServerNow(t.Context())
	must(t, err)
	const step = 24 * time.Hour
	written := now.Add(step - 2*time.Minute)

	testdb.Exec(t, db, "INSERT INTO product (sku, stock) VALUES ('a', 9)")
	place := func(key string) string {
		placed, err := node.Orders.Place(t.Context(), order.Request{Key: key, Customer: "c", Hold: time.Hour, Lines: []order.Line{{SKU: "a", Quantity: 1}}})
		must(t, err)
		return placed.ID
	}
	edit := func(id string, edits order.Edits) {
		_, err := node.Orders.Apply(t.Context(), order.Change{ID: id, Step: order.Edit, Edit: &edits})
		must(t, err)
		testdb.Exec(t, db, "UPDATE order_event SET happened_at = ? WHERE order_id = ?", written, id)
	}
	placed, extended, renamed := place("placed"), place("extended"), place("renamed")
	edit(extended, order.Edits{Hold: 2 * time.Hour})
	edit(renamed, order.Edits{Reference: new("its hold was set by the true clock")})
	testdb.Exec(t, db, "UPDATE orders SET created_at = ?, expires_at = ? WHERE id = ?", written, written.Add(time.Hour), placed)
	testdb.Exec(t, db, "UPDATE orders SET expires_at = ? WHERE id = ?", written.Add(2*time.Hour), extended)

	rows := []struct {
		insert, read string
		life, want   time.Duration // from when it was written, and from now
	}{
		{"sms_code (phone, seq, message_id, digest, created_at) VALUES ('+1', 1, '', '', ?)", "created_at FROM sms_code", 0, -2 * time.Minute},
		{"location_flow (sku, location, version, delta, moved_at) VALUES ('a', 'main', 1, 1, ?)", "moved_at FROM location_flow", 0, -2 * time.Minute},
		{"location_stock (sku, location, on_hand, counted_at) VALUES ('a', 'main', 0, ?)", "counted_at FROM location_stock", 0, -2 * time.Minute},
		{"payment_poll VALUES ('stripe', ?)", "latest_at FROM payment_poll", 0, -2 * time.Minute},
		{"payment_order (order_id, due_at) VALUES ('x', ?)", "due_at FROM payment_order", time.Minute, 0},
		{"payment_session (order_id, attempt, state, amount, created_at, due_at) VALUES ('x', 1, 'new', 1, NOW(), ?)", "due_at FROM payment_session", 0, 0},
		{"session (digest, phone, expires_at) VALUES ('', '+1', ?)", "expires_at FROM session", auth.SessionLife, auth.SessionLife},
		{"admin_link (digest, expires_at) VALUES ('', ?)", "expires_at FROM admin_link", auth.AdminLinkLife, auth.AdminLinkLife},
		{
			"admin_session (digest, name, time_zone, created_at, expires_at) VALUES ('', '', '', NOW(), ?)", "expires_at FROM admin_session",
			auth.AdminSessionLife, auth.AdminSessionLife,
		},
	}
	for _, row := range rows {
		testdb.Exec(t, db, "INSERT INTO "+row.insert, written.Add(row.life))
	}
	untouched, err := node.Orders.Get(t.Context(), renamed)
	must(t, err)

	watcher := clock.Watcher{DB: db, Orders: node.Orders, Outbox: node.Messaging.Outbox}
	for range 2 { // the second finds nothing left to do
		must(t, watcher.Correct(t.Context(), now.Add(step), step))
	}
	done, err := db.ServerNow(t.Context())
	must(t, err)
	expect := func(what string, got time.Time, want time.Duration) {
		if got.Before(now.Add(want)) || got.After(done.Add(want)) {
			t.Errorf("%s is %v from now, want %v", what, got.Sub(now), want)
		}
	}
	for _, row := range rows {
		expect(row.read, testdb.Value[time.Time](t, db, "SELECT "+row.read), row.want)
	}
	for id, want := range map[string]struct {
		left    time.Duration
		version int64
	}{placed: {58 * time.Minute, 2}, extended: {118 * time.Minute, 3}} {
		o, err := node.Orders.Get(t.Context(), id)
		must(t, err)
		if expect("the end of a hold", o.ExpiresAt, want.left); o.Version != want.version {
			t.Errorf("the order is at version %d, want %d", o.Version, want.version)
		}
	}
	if o, err := node.Orders.Get(t.Context(), renamed); err != nil || o.Version != untouched.Version {
		t.Errorf("a hold that the true clock had set was edited: %+v, %v", o, err)
	}
}
