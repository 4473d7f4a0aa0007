package admin

import (
	"testing"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/fault"
)

func FuzzWallClock(f *testing.F) {
	for _, text := range []string{"2030-12-24T18:00", "2030-03-31T02:30", "2030-10-27T02:30", "2011-12-30T12:00", "2030-12-24T8:00", "0001-01-01T00:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia"} {
			zone, err := auth.ParseZone(name)
			if err != nil {
				t.Fatal(err)
			}
			moment, err := parseWallClock("start", text, zone)
			if err != nil && fault.CodeOf(err) != fault.InvalidRequest || err == nil && formatWallClock(moment, zone) != text {
				t.Fatalf("%q in %s gives %v, %v", text, zone, moment, err)
			}
		}
	})
}
