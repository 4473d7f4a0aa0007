package storefront

import (
	"cmp"
	"context"
	"html/template"
	"net/url"
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/money"
)

// pageSize fills rows of two, three or four.
const pageSize = 24

type cataloguePage struct {
	frame
	tileGrid
	PastFirstPage bool
	Preview       preview
}

// A tileGrid is the part of the catalogue that is the same for every visitor.
type tileGrid struct {
	Feature  *tile
	Tiles    template.HTML
	NextPath string
	Picture  string // of the feature, or else of the first tile
}

// A tile is a summary with its price written out.
type tile struct {
	catalog.Summary
	Price string
}

func (s *Storefront) showCatalogue(r *request) (err error) {
	search, after := strings.TrimSpace(r.Query("q")), r.Query("after")
	data := cataloguePage{frame: s.frame(r), PastFirstPage: after != ""}
	data.Search = search
	if search == "" && after == "" {
		// The front page is the busiest, so concurrent requests share one read and one rendering of its tiles.
		data.tileGrid, _, err = s.fronts.Load(r.ctx, r.lang)
	} else {
		data.tileGrid, err = s.readGrid(r.ctx, r.lang, search, after)
	}
	if err == nil {
		data.Preview = s.preview(data.Shop, "", "/", data.Picture)
		r.render("catalogue", data)
	}
	return err
}

func (s *Storefront) readFront(ctx context.Context, languages []*lang.Language) (fronts map[*lang.Language]tileGrid, err error) {
	fronts = map[*lang.Language]tileGrid{}
	for _, l := range languages { // one, but for the moment when the setting changes
		if fronts[l], err = s.readGrid(ctx, l, "", ""); err != nil {
			return nil, err
		}
	}
	return fronts, nil
}

func (s *Storefront) readGrid(ctx context.Context, l *lang.Language, search, after string) (found tileGrid, err error) {
	listings, err := s.Catalog.Page(ctx, search, after, pageSize)
	if listings.Next != "" {
		found.NextPath = "/?" + url.Values{"q": {search}, "after": {listings.Next}}.Encode()
	}
	if err != nil || len(listings.Items) == 0 {
		return found, err
	}
	tiles, currency := make([]tile, len(listings.Items)), s.Settings.Get().Currency
	for i, listing := range listings.Items {
		tiles[i] = tileOf(l, listing, currency)
	}
	if search == "" && after == "" {
		if found.Feature, err = s.withWholeStock(ctx, feature(tiles)); err != nil {
			return found, err
		}
	}
	found.Picture = cmp.Or(found.Feature, &tiles[0]).Picture
	found.Tiles, err = pages(l).Part("catalogue", "tiles", tiles)
	return found, err
}

func tileOf(l *lang.Language, summary catalog.Summary, currency money.Currency) tile {
	price := l.Money(currency, summary.LowPrice)
	if summary.HighPrice > summary.LowPrice {
		price = l.Text("catalogue.from", "price", price)
	}
	return tile{Summary: summary, Price: price}
}

// withWholeStock counts the rest of a group's stock, where its summary stopped.
func (s *Storefront) withWholeStock(ctx context.Context, t *tile) (*tile, error) {
	if t == nil || t.Variants == 1 {
		return t, nil
	}
	_, listing, err := s.Catalog.Listing(ctx, t.SKU)
	if fault.CodeOf(err) == fault.NotFound { // hidden meanwhile
		return t, nil
	}
	t.Stock = listing.Stock()
	return t, err
}

// feature picks a drop to show large: one that is on, or else the next to start.
func feature(tiles []tile) (next *tile) {
	for i, t := range tiles {
		switch {
		case t.Stock == 0:
		case t.Limit > 0 && !t.Upcoming():
			return &tiles[i]
		case t.Upcoming() && (next == nil || t.OpensIn < next.OpensIn):
			next = &tiles[i]
		}
	}
	return next
}
