package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/stock"
)

// An Offer is a product as it stands for sale.
type Offer struct {
	SKU, Name, Variant, Picture string
	stock.Terms
}

// A Listing is the visible products that share a page: a group in its order, or one product.
// It is never empty, and readers share it, so it must not be changed.
type Listing []Offer

// Find gives the offer with that SKU.
func (l Listing) Find(sku string) (Offer, bool) {
	if i := slices.IndexFunc(l, func(o Offer) bool { return o.SKU == sku }); i >= 0 {
		return l[i], true
	}
	return Offer{}, false
}

// Stock adds up what is available of all offers.
func (l Listing) Stock() (units int64) {
	for _, o := range l {
		units += o.Available()
	}
	return units
}

// Label tells an offer from the others in the listing.
func (l Listing) Label(o Offer) string {
	if o.Variant == "" && l[0].Name == l[len(l)-1].Name {
		return o.SKU
	}
	return cmp.Or(o.Variant, o.Name)
}

// Listing reads a visible product, and those that share its page.
func (c *Catalog) Listing(ctx context.Context, sku string) (Offer, Listing, error) {
	if stock.CheckSKU("sku", sku) != nil {
		return Offer{}, nil, stock.NotFound(sku)
	}
	offer, found, err := c.offers.Load(ctx, sku)
	found = found && !offer.Hidden
	listing := Listing{offer}
	if found && offer.Group != "" {
		listing, _, err = c.groups.Load(ctx, offer.Group)
		offer, found = listing.Find(sku)
	}
	if err == nil && !found {
		err = stock.NotFound(sku)
	}
	return offer, listing, err
}

// Offers reads the products that exist among skus, hidden ones too.
func (c *Catalog) Offers(ctx context.Context, skus []string) (map[string]Offer, error) {
	switch len(skus) {
	case 0:
		return nil, nil
	case 1: // most carts in a rush, which then share a read
		offer, found, err := c.offers.Load(ctx, skus[0])
		if !found {
			return nil, err
		}
		return map[string]Offer{offer.SKU: offer}, err
	default:
		return c.readOffers(ctx, skus)
	}
}

// Terms is Offers, for pricing.
func (c *Catalog) Terms(ctx context.Context, skus []string) (map[string]stock.Terms, error) {
	offers, err := c.Offers(ctx, skus)
	terms := make(map[string]stock.Terms, len(offers))
	for sku, offer := range offers {
		terms[sku] = offer.Terms
	}
	return terms, err
}

func (c *Catalog) readOffers(ctx context.Context, skus []string) (map[string]Offer, error) {
	return readOffers(ctx, c.db.Queries, skus)
}

func readOffers(ctx context.Context, q *dbgen.Queries, skus []string) (map[string]Offer, error) {
	rows, err := q.BrowseOffers(ctx, skus)
	offers := make(map[string]Offer, len(rows))
	for _, row := range rows {
		offers[row.SKU] = offerFrom(row)
	}
	return offers, err
}

func (c *Catalog) readGroups(ctx context.Context, groups []string) (map[string]Listing, error) {
	rows, err := c.db.BrowseOffersInGroups(ctx, groups)
	listings := make(map[string]Listing, len(groups))
	for _, row := range rows {
		listings[row.GroupName] = append(listings[row.GroupName], offerFrom(dbgen.BrowseOffersRow(row)))
	}
	for _, listing := range listings {
		listing.sharePicture()
	}
	return listings, err
}

// sharePicture lends the group's first picture to those that have none.
func (l Listing) sharePicture() {
	if first := slices.IndexFunc(l, func(o Offer) bool { return o.Picture != "" }); first >= 0 {
		for i := range l {
			l[i].Picture = cmp.Or(l[i].Picture, l[first].Picture)
		}
	}
}

func offerFrom(row dbgen.BrowseOffersRow) Offer {
	return Offer{SKU: row.SKU, Name: row.Name, Variant: row.Variant, Picture: row.Picture.String, Terms: stock.Terms{
		Group: row.GroupName, Price: row.Price, Stock: row.Stock, Limit: row.LimitPerCustomer, Hidden: row.Hidden, TaxClass: row.TaxClass,
		Untracked: row.Untracked, Incoming: row.Incoming, ExpectedOn: stock.StillExpected(row.ExpectedOn, row.Now),
		SaleStart: stock.SaleStartAt(row.SaleStartsAt, row.Now),
	}}
}
