package storefront

import (
	"cmp"
	"context"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
)

type productPage struct {
	frame
	Offer       catalog.Offer
	Options     [][]option
	Description string
	Pictures    []string
	Preview     preview
	MostUnits   int64
}

func (s *Storefront) showProduct(r *request) error {
	return s.renderProduct(r, r.Query("sku"), page.Problem{})
}

func (s *Storefront) renderProduct(r *request, sku string, problem page.Problem) error {
	offer, listing, err := s.listing(r.ctx, sku)
	if err != nil {
		return err
	}
	data := productPage{
		frame: s.frame(r).with(problem, link{"/cart", "cart.see"}),
		Offer: offer, Options: optionRows(listing, offer), MostUnits: s.mostUnits(),
	}
	if offer.Limit > 0 {
		data.MostUnits = min(data.MostUnits, offer.Limit)
	}
	if !r.polled() {
		if data.Description, data.Pictures, err = s.describe(r.ctx, offer, listing); err != nil {
			return err
		}
		data.Preview = s.preview(offer.Name, data.Description, productPath(offer.SKU), offer.Picture)
	}
	r.renderLive("product", data)
	return nil
}

func (s *Storefront) listing(ctx context.Context, sku string) (catalog.Offer, catalog.Listing, error) {
	offer, listing, err := s.Catalog.Listing(ctx, sku)
	if fault.CodeOf(err) == fault.NotFound {
		err = lang.Refusal(fault.NotFound, "product.unknown")
	}
	return offer, listing, err
}

// describe gives a product's description and pictures. For either, it falls back on the group's first product.
func (s *Storefront) describe(ctx context.Context, offer catalog.Offer, listing catalog.Listing) (description string, pictures []string, err error) {
	product, err := s.Catalog.Get(ctx, offer.SKU)
	if err == nil && (product.Description == "" || product.Picture == "") && listing[0].SKU != offer.SKU {
		var first catalog.Product
		first, err = s.Catalog.Get(ctx, listing[0].SKU)
		product.Description = cmp.Or(product.Description, first.Description)
		if product.Picture == "" {
			product.SetPictures(first.Pictures())
		}
	}
	return product.Description, product.Pictures(), err
}

// mostUnits is how many units one order may have.
func (s *Storefront) mostUnits() int64 {
	if s.Caps.UnitsPerOrder == 0 {
		return order.MaxQuantity
	}
	return s.Caps.UnitsPerOrder
}
