package event

import (
	"errors"
	"testing"

	"github.com/shop/shop/internal/store"
)

func FuzzCursor(f *testing.F) {
	const id = ".msg_0123456789abcdef0123456789abcdef"
	for _, text := range []string{"0", "7" + id, "007" + id, "999999999999999999" + id, "-1" + id, "7"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || text == Latest { // these name places that only the database knows
			return
		}
		c, err := new(Feed).resolve(t.Context(), text, cursor{})
		if err != nil && !errors.Is(err, store.ErrBadCursor) {
			t.Fatalf("%q: %v", text, err)
		}
		if err == nil && (c.String() != text || c.position < 0 || c.position+2*maxScan < 0) {
			t.Fatalf("%q gives %+v", text, c)
		}
	})
}
