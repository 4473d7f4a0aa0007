package stock

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

// A Showcase reads products as shoppers see them. Nothing is cached: when a
// crowd watches one product, those who wait together share one read.
type Showcase struct {
	db     *store.DB
	search *store.DB
	offers *batch.Loader[string, Offer]
	groups *batch.Loader[string, Listing]
}

// NewShowcase makes a showcase.
func NewShowcase(db *store.DB) *Showcase {
	// A search may walk the whole index of names, so few run at once.
	s := &Showcase{db: db, search: db.Fork("search", 2)}
	s.offers, s.groups = batch.NewLoader(s.readOffers), batch.NewLoader(s.readGroups)
	return s
}

// An Offer is a product as it stands for sale.
type Offer struct {
	SKU, Name, Variant, Group, Picture string

	Price, Stock int64
	Limit        int64 // per customer; 0 is none
	Hidden       bool
	OpensAt      time.Time
	OpensIn      time.Duration // by the database's clock, which is the one that orders go by
}

// Upcoming reports whether the sale has yet to start.
func (o Offer) Upcoming() bool { return o.OpensIn > 0 }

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

// Lead is the offer to show first: the first that is in stock, if any is.
func (l Listing) Lead() Offer {
	return l[max(0, slices.IndexFunc(l, func(o Offer) bool { return o.Stock > 0 }))]
}

// Stock adds up the stock of all offers.
func (l Listing) Stock() (stock int64) {
	for _, o := range l {
		stock += o.Stock
	}
	return stock
}

// Prices gives the lowest price and the highest.
func (l Listing) Prices() (low, high int64) {
	low, high = l[0].Price, l[0].Price
	for _, o := range l {
		low, high = min(low, o.Price), max(high, o.Price)
	}
	return low, high
}

// Label tells an offer from the others in the listing.
func (l Listing) Label(o Offer) string {
	if o.Variant == "" && l[0].Name == l[len(l)-1].Name {
		return o.SKU
	}
	return cmp.Or(o.Variant, o.Name)
}

// Listing reads a visible product, and those that share its page.
func (s *Showcase) Listing(sku string) (Offer, Listing, error) {
	if CheckSKU("sku", sku) != nil {
		return Offer{}, nil, errNotFound(sku)
	}
	offer, found, err := s.offers.Load(sku)
	found = found && !offer.Hidden
	listing := Listing{offer}
	if found && offer.Group != "" {
		listing, _, err = s.groups.Load(offer.Group)
		offer, found = listing.Find(sku)
	}
	if err == nil && !found {
		err = errNotFound(sku)
	}
	return offer, listing, err
}

// Offers reads the products that exist among skus, hidden ones too.
func (s *Showcase) Offers(ctx context.Context, skus []string) (map[string]Offer, error) {
	switch len(skus) {
	case 0:
		return nil, nil
	case 1: // the cart of a rush
		offer, found, err := s.offers.Load(skus[0])
		if !found {
			return nil, err
		}
		return map[string]Offer{offer.SKU: offer}, err
	default:
		return s.readOffers(ctx, skus)
	}
}

func (s *Showcase) readOffers(ctx context.Context, skus []string) (map[string]Offer, error) {
	rows, err := s.db.BrowseOffers(ctx, skus)
	offers := make(map[string]Offer, len(rows))
	for _, row := range rows {
		offers[row.SKU] = offerFrom(row)
	}
	return offers, err
}

func (s *Showcase) readGroups(ctx context.Context, groups []string) (map[string]Listing, error) {
	rows, err := s.db.BrowseOffersInGroups(ctx, groups)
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
	offer := Offer{
		SKU: row.SKU, Name: row.Name, Variant: row.Variant, Group: row.GroupName, Picture: row.Picture.String,
		Price: row.Price, Stock: row.Stock, Limit: row.LimitPerCustomer, Hidden: row.Hidden,
	}
	if start := row.SaleStartsAt; start.Valid && start.Time.After(row.Now) {
		offer.OpensAt, offer.OpensIn = start.Time, start.Time.Sub(row.Now)
	}
	return offer
}
