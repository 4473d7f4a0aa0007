// Package english writes numbers for merchants and operators, who read English whatever the shop's language.
package english

import (
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var printer = message.NewPrinter(language.English)

// Number writes n with its thousands marked: 1,200.
func Number[N int | int64](n N) string { return printer.Sprint(n) }

// Count writes n and a noun whose plural ends in s: 1 unit, 1,200 units.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}
