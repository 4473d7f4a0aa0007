package lang

import (
	"html/template"
	"regexp"
)

// Funcs are the functions of an HTML template in this language. A plain text template replaces t with Text.
func (l *Language) Funcs() template.FuncMap {
	return template.FuncMap{
		"t": l.HTML, "element": NewElement,
		"money": l.Money, "number": l.Number, "time": l.Time, "duration": l.Duration, "country": l.Country,
	}
}

var plainCall = regexp.MustCompile(`\{\{t "[^"]+"\}\}`)

// Inline puts each message that has no placeholder into an HTML template's source, so that rendering it costs nothing.
func (l *Language) Inline(source string) string {
	return plainCall.ReplaceAllStringFunc(source, func(call string) string {
		return string(l.HTML(call[len(`{{t "`) : len(call)-len(`"}}`)]))
	})
}
