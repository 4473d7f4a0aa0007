package order

import (
	"errors"
	"testing"
	"time"

	"github.com/shop/shop/internal/store"
)

func FuzzCursor(f *testing.F) {
	const id = "01ABCDEFGHJKMNPQRSTVWXYZ"
	for _, cursor := range []string{id, id + ".1900000000000000", id + ".", id + ".-1", id + ".99999999999999999", "~"} {
		f.Add(cursor)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		before, err := parseCursor(cursor)
		if err != nil && !errors.Is(err, store.ErrBadCursor) {
			t.Fatalf("%q: %v", cursor, err)
		} else if err != nil || cursor == "" {
			return
		}
		if !IsID(before.ID) || before.ExpiresAt.Before(time.Unix(0, 0)) || before.ExpiresAt.Year() > 9999 {
			t.Fatalf("%q gives %q and %v, which the database cannot compare", cursor, before.ID, before.ExpiresAt)
		}
		if before.ID == cursor {
			before.ExpiresAt = time.Time{} // as an order that is not pending has
		}
		back, err := parseCursor(cursorAfter(before))
		if err != nil || back.ID != before.ID || !before.ExpiresAt.IsZero() && !back.ExpiresAt.Equal(before.ExpiresAt) {
			t.Fatalf("%q comes back as %q and %v, %v", cursor, back.ID, back.ExpiresAt, err)
		}
	})
}
