// Package page is what the storefront, the admin and the lab share:
// templates, assets, cookies, forms and the headers that protect them.
package page

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/web"
)

// A Set is the pages of one folder of web/templates.
type Set struct {
	pages map[string]*template.Template
}

// Parse reads a folder of web/templates. Its layout.html is the frame, each
// _*.html defines parts for all pages, and every other file is a page that
// fills the frame's blocks. Templates may call funcs, and asset.
//
// The files are in the binary, so a fault in one is a bug, and Parse panics.
func Parse(folder string, funcs template.FuncMap) *Set {
	return ParseIn(lang.Get(lang.English), folder, funcs)
}

// ParseIn is Parse for pages in a language, whose functions they may call too.
func ParseIn(l *lang.Language, folder string, funcs template.FuncMap) *Set {
	files, err := fs.Glob(web.Files, path.Join("templates", folder, "*.html"))
	if err != nil {
		panic(err)
	}
	var shared, pages []string
	for _, file := range files {
		if name := path.Base(file); name == "layout.html" || strings.HasPrefix(name, "_") {
			shared = append(shared, file)
		} else {
			pages = append(pages, file)
		}
	}
	frame := template.New("layout.html").Funcs(template.FuncMap{"asset": Asset}).Funcs(l.Funcs()).Funcs(funcs)
	for _, file := range shared {
		parseFile(l, frame, file)
	}

	set := &Set{pages: map[string]*template.Template{}}
	for _, file := range pages {
		name := strings.TrimSuffix(path.Base(file), ".html")
		set.pages[name] = template.Must(frame.Clone())
		parseFile(l, set.pages[name], file)
	}
	return set
}

func parseFile(l *lang.Language, into *template.Template, file string) {
	source, err := web.Files.ReadFile(file)
	if err != nil {
		panic(err)
	}
	if name := path.Base(file); name != into.Name() {
		into = into.New(name)
	}
	template.Must(into.Parse(l.Inline(string(source))))
}

// Render answers with the page name.html in its frame.
func (s *Set) Render(c *gin.Context, status int, name string, data any) {
	s.RenderPart(c, status, name, "layout.html", data)
}

// RenderPart answers with one template that the page defines, for a script to put in place.
// Nothing is sent until all is rendered, so a failure never shows as half a page.
func (s *Set) RenderPart(c *gin.Context, status int, name, part string, data any) {
	var body bytes.Buffer
	if err := s.execute(&body, name, part, data); err != nil {
		RefuseAsText(c, err)
		return
	}
	c.Data(status, "text/html; charset=utf-8", body.Bytes())
}

// Part renders one template that the page defines, for many visitors' pages to share.
func (s *Set) Part(name, part string, data any) (template.HTML, error) {
	var body bytes.Buffer
	err := s.execute(&body, name, part, data)
	return template.HTML(body.String()), err
}

func (s *Set) execute(body *bytes.Buffer, name, part string, data any) error {
	page, ok := s.pages[name]
	if !ok {
		return fmt.Errorf("no page is named %q", name)
	}
	return page.ExecuteTemplate(body, part, data)
}
