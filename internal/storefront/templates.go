package storefront

import (
	"fmt"
	"html/template"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/page"
)

// pages gives the templates of a language.
var pages = lang.PerLanguage(func(l *lang.Language) *page.Set {
	return page.ParseIn(l, "storefront", template.FuncMap{
		"ordinal":     func(index int) int { return index + 1 },
		"productPath": productPath,
		"scarce":      scarce,
		"sized":       catalog.SizedPicture,
		"preorder": func(expectedOn time.Time) string {
			if expectedOn.IsZero() {
				return l.Text("product.preorder")
			}
			return l.Text("product.preorder_expected", "day", l.Day(expectedOn))
		},
		// The page's script keeps a countdown running, and puts a moment in the shopper's time zone.
		"countdown": func(left time.Duration) template.HTML {
			return template.HTML(fmt.Sprintf(`<span role="timer" data-left="%d">%s</span>`, left.Milliseconds(), template.HTMLEscapeString(l.Duration(left))))
		},
		"moment": func(t time.Time) template.HTML {
			return template.HTML(fmt.Sprintf(`<time datetime="%s">%s</time>`, t.UTC().Format(time.RFC3339), template.HTMLEscapeString(l.Time(t))))
		},
	})
})
