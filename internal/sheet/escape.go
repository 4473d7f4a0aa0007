package sheet

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A spreadsheet runs a cell that looks like a formula, and rewrites one that
// looks like a number or a date. An apostrophe in front keeps it text.

const (
	formulaStarts = "-=+@－＝＋＠"
	month         = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}`
)

var (
	looksLikeValue = regexp.MustCompile(`(?i)^(true|false|#[a-z/0]+[!?]?` +
		`|[$€£(.,]?\d[\d .,:/%)$€£-]*(e[+-]?\d+|[ap]m?)?` +
		`|\d+[ /-]?` + month + `[ /-]?\d*|` + month + `[ /-]?\d[\d ,/-]*)$`)
	// A spreadsheet saves these digits as it found them.
	plainNumber = regexp.MustCompile(`^[1-9]\d{0,10}$`)
	// Where lists are parted by semicolons, a spreadsheet misses our quotes and starts a cell at each of these.
	innerFormula = regexp.MustCompile(`[;\t\r\n][ "]*[` + formulaStarts + `]`)
)

// escapeCell writes text so that unescapeCell restores it exactly.
func escapeCell(text string) string {
	if needsEscape(text) && !plainNumber.MatchString(text) {
		return "'" + text
	}
	return text
}

// unescapeCell leaves an apostrophe that escapes nothing, as in '90s Tee.
func unescapeCell(cell string) (text string, guarded bool) {
	text, guarded = strings.CutPrefix(cell, "'")
	return text, guarded && needsEscape(text)
}

// escapeThroughout is escapeCell for what shoppers typed. It is never read back, so it may also mark the inside.
func escapeThroughout(text string) string { return escapeCell(escapeInside(text)) }

// escapeFormulas is for a file that programs read, which would print an apostrophe before a postcode. It marks only what could run.
func escapeFormulas(text string) string {
	text = strings.TrimSpace(escapeInside(text))
	if first, _ := utf8.DecodeRuneInString(text); strings.ContainsRune(formulaStarts, first) {
		return "'" + text
	}
	return text
}

func escapeInside(text string) string {
	if strings.ContainsAny(text, ";\t\r\n") {
		text = innerFormula.ReplaceAllStringFunc(text, func(match string) string { return match[:1] + "'" + match[1:] })
	}
	return text
}

func needsEscape(text string) bool {
	if text == "" {
		return false
	}
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return first == '\'' || strings.ContainsRune(formulaStarts, first) ||
		unicode.IsSpace(first) || unicode.IsSpace(last) || looksLikeValue.MatchString(text)
}
