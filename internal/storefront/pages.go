package storefront

import (
	"context"
	"html/template"
	"sync"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/settings"
)

// A merchantPage is one that the merchant writes, such as the terms.
type merchantPage struct {
	frame
	Title string
	Body  template.HTML
}

// pageLinks lead to the pages that the merchant has written.
func pageLinks(values settings.Settings) (links []link) {
	for _, name := range settings.PageNames {
		if values.Pages[name] != "" {
			links = append(links, link{"/pages/" + name, "page." + name})
		}
	}
	return links
}

func (s *Storefront) showMerchantPage(r *request) error {
	name := r.Param("name")
	digest := s.Settings.Get().Pages[name]
	if digest == "" {
		return lang.Refusal(fault.NotFound, "problem.no_page")
	}
	body, err := s.bodies.get(r.ctx, s.Settings, name, digest)
	if err == nil {
		r.render("page", merchantPage{s.frame(r), r.lang.Text("page." + name), body})
	}
	return err
}

// pageBodies keeps the merchant's pages rendered, so that each is read once after an edit.
type pageBodies struct {
	mu     sync.Mutex
	byName map[string]pageBody
}

type pageBody struct {
	digest string
	html   template.HTML
}

func (p *pageBodies) get(ctx context.Context, from *settings.Cache, name, digest string) (template.HTML, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byName[name].digest != digest {
		text, err := from.Page(ctx, name)
		if err != nil {
			return "", err
		}
		if p.byName == nil {
			p.byName = map[string]pageBody{}
		}
		p.byName[name] = pageBody{settings.PageDigest(text), paragraphs(text)}
	}
	return p.byName[name].html, nil
}
