package admin

import (
	"net/url"

	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/settings"
)

// maxPageForm fits a page three times, as shown, as sent and as someone else saved it, at 12 bytes for an encoded character.
const maxPageForm = 3*12*settings.MaxPage + 4096

// A shopPage is the form for a page of the storefront that the merchant writes.
type shopPage struct {
	Name, Title string
	Form        form
}

func shopPagePath(name string) string { return settingsPath + "/pages/" + name }

func shopPageTitle(name string) string { return lang.Get(lang.English).Text("page." + name) }

// ShopPages link to the forms of those pages. Current marks one that is written.
func (r *request) ShopPages() (links []tab) {
	for _, name := range settings.PageNames {
		links = append(links, tab{shopPageTitle(name), shopPagePath(name), r.Shop.Pages[name] != ""})
	}
	return links
}

var shopPageEditor = editor[string]{
	merge.Fields[string]{merge.NewField("text", "Text", func(text *string) *string { return text })},
	func(_ *request, text string) url.Values { return url.Values{"text": {text}} },
}

func (a *Admin) showShopPage(r *request) error {
	name := r.c.Param("name")
	text, err := a.Settings.Page(r.ctx(), name)
	if err == nil {
		r.render("shop-page", shopPage{name, shopPageTitle(name), form{Values: url.Values{"text": {text}, shownInput: {snapshot(text)}}}})
	}
	return err
}

func (a *Admin) saveShopPage(r *request) error {
	shown, err := shopPageEditor.shown(r)
	if err != nil {
		return err
	}
	name, d := r.c.Param("name"), decoder{Values: r.posted()}
	err = a.Settings.RevisePage(r.ctx(), name, func(stored *string) error {
		_, err := shopPageEditor.apply(r, shown, d.edited("text", shown), stored)
		return err
	})
	if err == nil {
		r.redirect(shopPagePath(name), "The page is saved.")
	} else if !r.ask(err, shopPagePath(name)) {
		r.render("shop-page", shopPage{name, shopPageTitle(name), r.refused(err)})
	}
	return nil
}
