// Package sqlscan splits MySQL text into tokens, which is enough to find a
// statement's end and the names in it. The server does the parsing.
package sqlscan

import (
	"regexp"
	"slices"
	"strings"
)

// A Kind is a class of token.
type Kind int

// The kinds of token.
const (
	Comment  Kind = iota
	Word          // a keyword, a name or a number
	Variable      // a user variable, such as @left
	String
	Unclosed // a quote or a comment that never ends
	Symbol
)

// A Token is text[Start:End].
type Token struct {
	Kind       Kind
	Start, End int
	Text       string // for a Word or a Variable, in lower case and without backticks
}

// The server runs what is inside /*! */, so only its opening counts as a comment.
// There is one group for each Kind, in their order.
var token = regexp.MustCompile(`(?s)\A\s*(?:` +
	`(--(?:[ \t\r][^\n]*|(?m:$))|#[^\n]*|/\*M?!\d*|/\*.*?\*/)|` +
	"((?:@@)?[\\w\\x{80}-\\x{10FFFF}]+|`(?:[^`]|``)*`)|" +
	`(@[\w.$\x{80}-\x{10FFFF}]+)|` +
	`('(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*")|` +
	"((?:['\"`]|/\\*).*)|" +
	`(:=|\S))`)

// Next gives the first token of text at or after an offset.
func Next(text string, from int) (t Token, ok bool) {
	match := token.FindStringSubmatchIndex(text[from:])
	if match == nil {
		return t, false
	}
	for match[2+2*t.Kind] < 0 {
		t.Kind++
	}
	t.Start, t.End = from+match[2+2*t.Kind], from+match[1]
	if t.Text = text[t.Start:t.End]; t.Kind == Word || t.Kind == Variable {
		t.Text = strings.ToLower(strings.Trim(t.Text, "`"))
	}
	return t, true
}

// Tokens are a statement without its comments.
type Tokens []Token

// Scan splits a statement.
func Scan(text string) (tokens Tokens) {
	for t, ok := Next(text, 0); ok; t, ok = Next(text, t.End) {
		if t.Kind != Comment {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

// At reports whether the tokens from index i on begin with these texts.
func (ts Tokens) At(i int, texts ...string) bool {
	return i >= 0 && i+len(texts) <= len(ts) &&
		slices.EqualFunc(ts[i:i+len(texts)], texts, func(t Token, text string) bool { return t.Text == text })
}

// Has reports whether these texts follow each other anywhere.
func (ts Tokens) Has(texts ...string) bool {
	for i := range ts {
		if ts.At(i, texts...) {
			return true
		}
	}
	return false
}

// HasAny reports whether one of the texts is there.
func (ts Tokens) HasAny(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t Token) bool { return slices.Contains(texts, t.Text) })
}

// Verb is the first word.
func (ts Tokens) Verb() string {
	if i := slices.IndexFunc(ts, func(t Token) bool { return t.Kind == Word }); i >= 0 {
		return ts[i].Text
	}
	return ""
}

// ArgumentEnd is the index of the comma or parenthesis that ends the argument at index i, or len(ts).
func (ts Tokens) ArgumentEnd(i int) int {
	for depth := 0; i < len(ts); i++ {
		switch text := ts[i].Text; {
		case depth == 0 && (text == "," || text == ")"):
			return i
		case text == "(":
			depth++
		case text == ")":
			depth--
		}
	}
	return len(ts)
}
