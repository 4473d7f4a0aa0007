package labpage

import (
	"html/template"
	"io"

	"github.com/shop/shop/internal/lab/recipe"
	"github.com/shop/shop/web"
)

// WriteReport writes a check's report as a page that needs no other file.
func WriteReport(w io.Writer, report recipe.Report) error {
	var styles []byte
	for _, name := range []string{"static/base.css", "static/lab/lab.css"} {
		sheet, err := web.Files.ReadFile(name)
		if err != nil {
			return err
		}
		styles = append(styles, sheet...)
	}
	html, err := pages().Part("report", "report", struct {
		recipe.Report
		Styles template.CSS
	}{report, template.CSS(styles)})
	if err == nil {
		_, err = io.WriteString(w, "<!doctype html>"+string(html))
	}
	return err
}
