package admin

import (
	"time"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/fault"
)

// wallClock is the format of <input type="datetime-local">.
const wallClock = "2006-01-02T15:04"

// Time writes when something happened, in the zone that the foot of every page names.
func (r *request) Time(t time.Time) string { return t.In(r.Merchant.Zone).Format("2 Jan 2006, 15:04") }

// Moment writes a time so that it has one meaning wherever it is read.
func (r *request) Moment(t time.Time) string {
	local := t.In(r.Merchant.Zone)
	text := local.Format("Mon 2 Jan 2006, 15:04 ") + r.Merchant.Zone.String()
	if r.Merchant.Zone.String() == "UTC" {
		return text
	}
	return text + local.Format(" (UTC-07:00)")
}

// upcoming reports whether a sale has yet to start.
func upcoming(start time.Time) bool { return start.After(time.Now()) }

func formatWallClock(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	return t.In(zone).Format(wallClock)
}

const dayInWords = "2 Jan 2006"

// formatDay writes a day, which has no time zone, or "" for none.
func formatDay(day time.Time, layout string) string {
	if day.IsZero() {
		return ""
	}
	return day.UTC().Format(layout)
}

func dayWords(day time.Time) string { return formatDay(day, dayInWords) }

// day reads an <input type="date">. Empty is zero.
func (d *decoder) day(name string) time.Time {
	day, err := time.Parse(time.DateOnly, d.line(name))
	if err != nil && d.line(name) != "" {
		d.fail(fault.Invalid(name, "must be a date, such as 2030-12-24"))
	}
	return day
}

// moment reads a time in the zone that the form was shown in. If the input
// still shows was, it gives was, with the seconds that the input leaves out.
func (d *decoder) moment(name string, was time.Time) time.Time {
	zone, err := auth.ParseZone(d.Get("time_zone"))
	if err != nil {
		d.fail(err)
		return was
	}
	switch text := d.line(name); text {
	case formatWallClock(was, zone):
		return was
	case "":
		return time.Time{}
	default:
		t, err := parseWallClock(name, text, zone)
		d.fail(err)
		return t
	}
}

// parseWallClock refuses the times that a change of the clocks skips or repeats, at which Go would guess.
func parseWallClock(name, text string, zone *time.Location) (time.Time, error) {
	t, err := time.ParseInLocation(wallClock, text, zone)
	if err != nil || t.IsZero() { // which would pass for no time at all
		return t, fault.Invalid(name, "must be a date and a time, such as 2030-12-24T18:00")
	}
	if t.Format(wallClock) != text {
		return t, fault.Invalid(name, "is a time that the clocks of %s skip; choose an earlier or a later one", zone)
	}
	_, offset := t.Zone()
	for _, near := range []time.Time{t.Add(-24 * time.Hour), t.Add(24 * time.Hour)} {
		if _, other := near.Zone(); other != offset && t.Add(time.Duration(offset-other)*time.Second).Format(wallClock) == text {
			return t, fault.Invalid(name, "is a time that comes twice in %s, as the clocks go back; choose an earlier or a later one", zone)
		}
	}
	return t.UTC(), nil
}
