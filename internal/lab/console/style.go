// Package console writes races and timelines for a terminal.
package console

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/shop/shop/internal/lab"
)

const plainWidth = 120

// A Screen is somewhere to write, and what it can show.
type Screen struct {
	io.Writer
	Width    int
	Terminal bool
	Colour   bool
}

// NewScreen finds out what w is. It heeds NO_COLOR.
func NewScreen(w io.Writer) Screen {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return Screen{w, width, true, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
		}
	}
	return Screen{Writer: w, Width: plainWidth}
}

// A style is the parameters of an ANSI escape.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s Screen) paint(with style, text string) string {
	if !s.Colour || with == plain {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

func styleOf(v lab.Verdict) style {
	switch {
	case v.Broken():
		return red
	case v == lab.Safe:
		return green
	default:
		return yellow
	}
}

// line writes one line. A screen that has gone cannot be told so.
func (s Screen) line(text string) { _, _ = io.WriteString(s, strings.TrimRight(text, " ")+"\n") }

func (s Screen) paragraph(with style, text string) {
	for _, line := range wrap(text, min(s.Width, plainWidth), "") {
		s.line(s.paint(with, line))
	}
}

// wrap breaks text into lines of at most width, and indents all but the first.
func wrap(text string, width int, indent string) []string {
	var lines []string
	rest := []rune(text)
	for len(rest) > width {
		cut := width
		for cut > len(indent) && rest[cut] != ' ' {
			cut--
		}
		if cut == len(indent) {
			cut = width // one long word
		}
		lines = append(lines, string(rest[:cut]))
		rest = []rune(indent + strings.TrimPrefix(string(rest[cut:]), " "))
	}
	return append(lines, string(rest))
}

func padding(text string, width int) string {
	return strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}
