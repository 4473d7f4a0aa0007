package storefront

import (
	"net/url"
	"strings"

	"shop/internal/fault"
	"shop/internal/money"
	"shop/internal/order"
	"shop/internal/page"
	"shop/internal/stock"
)

// pageSize fills rows of two, three or four.
const pageSize = 24

type cataloguePage struct {
	frame
	Feature  *tile
	Tiles    []tile
	Later    bool // than the first page
	NextPath string
}

// A tile is a listing in brief.
type tile struct {
	stock.Offer
	Price    string
	Stock    int64
	Variants int
}

func (s *Storefront) showCatalogue(v *visit) error {
	search, after := strings.TrimSpace(v.Query("q")), v.Query("after")
	listings, err := s.Showcase.Page(v.ctx, search, after, pageSize)
	if err != nil {
		return err
	}
	data := cataloguePage{frame: s.frame(v), Later: after != ""}
	data.Search = search
	for _, listing := range listings.Items {
		data.Tiles = append(data.Tiles, tileOf(listing, data.Currency))
	}
	if search == "" && after == "" {
		data.Feature = feature(data.Tiles)
	}
	if listings.Next != "" {
		data.NextPath = "/?" + url.Values{"q": {search}, "after": {listings.Next}}.Encode()
	}
	v.render("catalogue", data)
	return nil
}

func tileOf(listing stock.Listing, currency money.Currency) tile {
	low, high := listing.Prices()
	price := currency.Format(low)
	if high > low {
		price = "From " + price
	}
	return tile{Offer: listing.Lead(), Price: price, Stock: listing.Stock(), Variants: len(listing)}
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

type productPage struct {
	frame
	Offer       stock.Offer
	Options     [][]option
	Description string
	MostUnits   int64
}

func (s *Storefront) showProduct(v *visit) error {
	return s.renderProduct(v, v.Query("sku"), page.Problem{})
}

func (s *Storefront) renderProduct(v *visit, sku string, problem page.Problem) error {
	offer, listing, err := s.listing(sku)
	if err != nil {
		return err
	}
	data := productPage{
		frame: s.frame(v).with(problem, link{"/cart", "See your cart"}),
		Offer: offer, Options: optionRows(listing, offer), MostUnits: s.mostUnits(),
	}
	if offer.Limit > 0 {
		data.MostUnits = min(data.MostUnits, offer.Limit)
	}
	if !v.polled() {
		if data.Description, err = s.description(offer, listing); err != nil {
			return err
		}
	}
	v.renderLive("product", data)
	return nil
}

func (s *Storefront) listing(sku string) (stock.Offer, stock.Listing, error) {
	offer, listing, err := s.Showcase.Listing(sku)
	if fault.CodeOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "the shop does not sell this product")
	}
	return offer, listing, err
}

// description falls back on that of the group's first product.
func (s *Storefront) description(offer stock.Offer, listing stock.Listing) (string, error) {
	product, err := s.Inventory.Get(offer.SKU)
	if first := listing[0].SKU; err == nil && product.Description == "" && first != offer.SKU {
		product, err = s.Inventory.Get(first)
	}
	return product.Description, err
}

// mostUnits is how many units one order may have.
func (s *Storefront) mostUnits() int64 {
	if s.Caps.UnitsPerOrder == 0 {
		return order.MaxQuantity
	}
	return s.Caps.UnitsPerOrder
}
