package lang

import (
	"strconv"
	"time"

	iso "github.com/bojanz/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/shop/shop/internal/money"
)

// Number writes a count. English is read in countries that group digits differently, so it groups none.
func (l *Language) Number(n int64) string {
	if l.Code == English || -1000 < n && n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return l.numbers.Sprint(n)
}

// Money writes an amount of minor units: $1,234.50 or 1.234,50 €. In English it reads as in the admin.
func (l *Language) Money(currency money.Currency, minor int64) string {
	if l.Code == English {
		return currency.Format(minor)
	}
	formatter := *l.amounts
	formatter.MinDigits, formatter.MaxDigits = uint8(currency.Digits()), uint8(currency.Digits())
	amount, err := iso.NewAmount(currency.Decimal(minor), string(currency))
	if err != nil { // a withdrawn currency, which only its code can name
		formatter.SymbolMap = map[string]string{"USD": string(currency)}
		amount, _ = iso.NewAmount(currency.Decimal(minor), "USD")
	}
	return formatter.Format(amount)
}

// Time writes a moment to the minute, in UTC.
func (l *Language) Time(t time.Time) string { return t.UTC().Format(l.Text("time.layout")) }

// Day writes a date, which has no time zone.
func (l *Language) Day(day time.Time) string { return day.UTC().Format(l.Text("time.day_layout")) }

// Duration writes a duration in one unit, rounded down.
func (l *Language) Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return l.Text("time.days", "count", int64(d/day))
	case d >= 2*time.Hour || d == time.Hour:
		return l.Text("time.hours", "count", int64(d/time.Hour))
	case d >= 2*time.Minute || d == time.Minute:
		return l.Text("time.minutes", "count", int64(d/time.Minute))
	default:
		return l.Text("time.seconds", "count", int64(max(d, 0)/time.Second))
	}
}

// Country names the country that has a two-letter code. It gives any other code back.
func (l *Language) Country(code string) string {
	region, err := language.ParseRegion(code)
	if names := display.Regions(l.tag); err == nil && names != nil && region.IsCountry() {
		if name := names.Name(region); name != "" {
			return name
		}
	}
	return code
}
