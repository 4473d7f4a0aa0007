package sheet

import (
	"fmt"
	"strings"
	"time"
)

var timeSpellings = strings.NewReplacer(" ", "", "/", "-", "UTC+", "+", "UTC-", "-", "UTC", "Z", "GMT+", "+", "GMT-", "-", "GMT", "Z")

var timeLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700", "2006-01-02T15:04Z07",
}

// A Time is a moment as people write it.
type Time time.Time

// UnmarshalText insists on a time zone, since a guess would open a sale hours early or late.
func (t *Time) UnmarshalText(written []byte) error {
	text := strings.ToUpper(string(written))
	if day, clock, ok := strings.Cut(text, " "); ok && !strings.Contains(day, "T") {
		text = day + "T" + clock
	}
	text = timeSpellings.Replace(text)
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			if year := parsed.UTC().Year(); year < 1970 || year > 9999 { // the year 1 would pass for no time at all
				return fmt.Errorf("%.40q must be in the years 1970 to 9999", written)
			}
			*t = Time(parsed.UTC().Truncate(time.Microsecond))
			return nil
		}
	}
	return fmt.Errorf("%.40q needs the year first and a time zone, as in 2030-03-14 09:00 UTC or 2030-03-14 10:00 +01:00", written)
}

// parseDay takes the year first, since 01/02/2030 is two different days.
func parseDay(text string) (time.Time, error) {
	return time.Parse("2006-1-2", strings.ReplaceAll(text, "/", "-"))
}
