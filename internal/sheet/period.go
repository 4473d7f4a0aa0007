package sheet

import (
	"cmp"
	"strings"
	"time"

	"github.com/shop/shop/internal/fault"
)

// A Period narrows an export to what happened at From or later, and before Until. A zero time sets no bound.
type Period struct{ From, Until time.Time }

// ParsePeriod reads the first and the last day, in UTC. Each may be empty, or a moment with its time zone.
func ParsePeriod(from, to string) (p Period, err error) {
	var badFrom, badTo error
	p.From, badFrom = parseBound("from", from, 0)
	p.Until, badTo = parseBound("to", to, 1)
	if err = cmp.Or(badFrom, badTo); err == nil && !p.Until.IsZero() && !p.From.Before(p.Until) {
		err = fault.Invalid("to", "must not be before from")
	}
	return p, err
}

func parseBound(field, text string, daysLater int) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	var moment Time
	if day, err := parseDay(text); err == nil {
		moment = Time(day.AddDate(0, 0, daysLater))
	} else if moment.UnmarshalText([]byte(text)) != nil {
		return time.Time{}, fault.Invalid(field, "must be a day in UTC such as 2030-03-14, or a time with its zone such as 2030-03-14 00:00 +01:00")
	}
	if year := time.Time(moment).Year(); year < 1970 || year > 3000 { // the years that orders' ids span
		return time.Time{}, fault.Invalid(field, "must be in the years 1970 to 3000")
	}
	return time.Time(moment), nil
}

func (p Period) has(t time.Time) bool {
	return !t.Before(p.From) && (p.Until.IsZero() || t.Before(p.Until))
}
