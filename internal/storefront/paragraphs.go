package storefront

import (
	"html/template"
	"regexp"
	"strings"
)

var (
	blankLines = regexp.MustCompile(`\n\s*\n`)
	// address finds a web or email address. It ends before the punctuation that
	// follows it, and before Chinese text, which has no space to end it.
	address = regexp.MustCompile(`https?://(?:[\p{Latin}\d\-._~:/?#@!$&*+,;=%]|\([\w-]*\))*(?:[\p{Latin}\d/=_-]|\([\w-]*\))` +
		`|[\p{Latin}\d._+-]+@[\p{Latin}\d-]+(?:\.[\p{Latin}\d-]+)+`)
)

// paragraphs writes plain text as HTML: a blank line starts a paragraph, and addresses become links.
func paragraphs(text string) template.HTML {
	var out strings.Builder
	for _, paragraph := range blankLines.Split(text, -1) {
		out.WriteString(`<p class="lines">`)
		done := 0
		for _, at := range address.FindAllStringIndex(paragraph, -1) {
			found, scheme := template.HTMLEscapeString(paragraph[at[0]:at[1]]), "mailto:"
			if strings.Contains(found, "://") {
				scheme = ""
			}
			out.WriteString(template.HTMLEscapeString(paragraph[done:at[0]]) + `<a href="` + scheme + found + `">` + found + "</a>")
			done = at[1]
		}
		out.WriteString(template.HTMLEscapeString(paragraph[done:]) + "</p>\n")
	}
	return template.HTML(out.String())
}
