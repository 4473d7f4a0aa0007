package sheet

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// plainText gives what a browser would show of markup, in paragraphs and lines.
// keepLines is for WordPress, which also shows the markup's own line breaks.
func plainText(markup string, keepLines bool) string {
	var out textBuilder
	tokens := html.NewTokenizer(strings.NewReader(markup))
	unseen := false
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return out.String()
		case html.TextToken:
			if !unseen {
				out.write(string(tokens.Text()), keepLines)
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			switch tag := atom.Lookup(name); tag {
			case atom.Script, atom.Style, atom.Iframe, atom.Noscript, atom.Title:
				unseen = kind == html.StartTagToken
			default:
				out.mark(tag, kind == html.StartTagToken)
			}
		}
	}
}

// wordPressLine gives a name as WordPress shows it, on one line.
func wordPressLine(markup string) string {
	if !strings.ContainsAny(markup, "<&") {
		return markup
	}
	return strings.Join(strings.Fields(plainText(markup, false)), " ")
}

var shortcode = regexp.MustCompile(`\[(/?)([a-z][a-z0-9_-]*)(\s[^\[\]]*|/)?\]`)

// dropShortcodes takes out WordPress's [tags], and keeps what they enclose.
// Brackets count as text unless they are closed, have a setting, or have a name that is no word.
func dropShortcodes(markup string) string {
	known := map[string]bool{"gallery": true, "playlist": true, "audio": true, "video": true}
	for _, tag := range shortcode.FindAllStringSubmatch(markup, -1) {
		known[tag[2]] = known[tag[2]] || tag[1] == "/" || strings.Contains(tag[2], "_") || strings.Contains(tag[3], "=")
	}
	return shortcode.ReplaceAllStringFunc(markup, func(tag string) string {
		if known[shortcode.FindStringSubmatch(tag)[2]] {
			return " "
		}
		return tag
	})
}

// textBuilder delays spaces and line breaks until text follows them.
type textBuilder struct {
	strings.Builder
	breaks        int
	space, bullet bool
}

const paragraph = 2 // line breaks

func (p *textBuilder) mark(tag atom.Atom, opens bool) {
	switch tag {
	case atom.Br:
		p.breaks++
	case atom.Li:
		p.breaks, p.bullet = max(p.breaks, 1), opens
	case atom.Div, atom.Tr, atom.Dt, atom.Dd:
		p.breaks = max(p.breaks, 1)
	case atom.Td, atom.Th:
		p.space = true
	case atom.P, atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Blockquote, atom.Pre, atom.Hr, atom.Section,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.breaks = paragraph
	}
}

func (p *textBuilder) write(text string, keepLines bool) {
	// A break that a tag has asked for is not doubled by the one that follows the tag.
	lines := 0
	for _, r := range text {
		switch {
		case r == '\n' && keepLines:
			lines++
			p.breaks = max(p.breaks, lines)
		case unicode.IsSpace(r) || unicode.IsControl(r):
			p.space = true
		default:
			p.settle()
			p.WriteRune(r)
			lines = 0
		}
	}
}

func (p *textBuilder) settle() {
	switch {
	case p.Len() == 0:
	case p.breaks > 0:
		p.WriteString("\n\n"[:min(p.breaks, paragraph)])
	case p.space:
		p.WriteByte(' ')
	}
	if p.bullet {
		p.WriteString("• ")
	}
	p.breaks, p.space, p.bullet = 0, false, false
}
