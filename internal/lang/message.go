package lang

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	i18ntemplate "github.com/nicksnyder/go-i18n/v2/i18n/template"
)

// Text gives a message as plain text. args are the names and values of its placeholders in turn:
//
//	l.Text("cart.each", "price", l.Money(currency, 1250))
//
// Integers are written as Number does, and the one named count chooses the plural form.
// A value is never searched for placeholders. An unknown key is given back as it is.
func (l *Language) Text(key string, args ...any) string { return l.fill(key, args, false) }

// HTML is Text for a page. It escapes the message, and every value but a template.HTML or an Element.
func (l *Language) HTML(key string, args ...any) template.HTML {
	return template.HTML(l.fill(key, args, true))
}

// An Element is the markup around the words that a message has between {name} and {/name}. Plain text leaves it out.
type Element struct{ open, close string }

// NewElement takes the names and values of its attributes in turn. An href must be a path or a web address.
func NewElement(name string, attributes ...string) Element {
	var open strings.Builder
	open.WriteString("<" + name)
	for i := 0; i+1 < len(attributes); i += 2 {
		attribute, value := attributes[i], attributes[i+1]
		if attribute == "href" && !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "https://") && !strings.HasPrefix(value, "http://") {
			continue
		}
		open.WriteString(" " + attribute + `="` + template.HTMLEscapeString(value) + `"`)
	}
	return Element{open.String() + ">", "</" + name + ">"}
}

func (l *Language) fill(key string, args []any, asHTML bool) string {
	escape := func(text string) string { return text }
	if asHTML {
		escape = template.HTMLEscapeString
	}
	rest := l.source(key, args)
	if len(args) == 0 {
		return escape(rest)
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(rest, "{")
		out.WriteString(escape(before))
		if !found {
			return out.String()
		}
		var placeholder string
		placeholder, rest, _ = strings.Cut(after, "}")
		name, closes := strings.CutPrefix(placeholder, "/")
		switch value := argument(args, name).(type) {
		case Element:
			if asHTML && closes {
				out.WriteString(value.close)
			} else if asHTML {
				out.WriteString(value.open)
			}
		case template.HTML:
			out.WriteString(string(value))
		case string:
			out.WriteString(escape(value))
		case int:
			out.WriteString(l.Number(int64(value)))
		case int64:
			out.WriteString(l.Number(value))
		case nil:
			out.WriteString(escape("{" + placeholder + "}"))
		default:
			out.WriteString(escape(fmt.Sprint(value)))
		}
	}
}

// source gives a message as its file has it, in the plural form that args call for.
func (l *Language) source(key string, args []any) string {
	if text, ok := l.texts[key]; ok {
		return text
	}
	// With an error comes the form "other", if only the form was missing.
	text, _ := l.plurals.Localize(&i18n.LocalizeConfig{MessageID: key, PluralCount: argument(args, "count"), TemplateParser: i18ntemplate.IdentityParser{}})
	if text == "" {
		return key
	}
	return text
}

func argument(args []any, name string) any {
	for i := 0; i+1 < len(args); i += 2 {
		if args[i] == name {
			return args[i+1]
		}
	}
	return nil
}
