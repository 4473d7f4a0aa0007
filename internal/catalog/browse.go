package catalog

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// Scarce is the most stock of which a page says how little is left.
const Scarce = 5

// A Summary is a listing in brief. Its offer is the first that is in stock, if any is, and
// one that matches the search before others.
type Summary struct {
	Offer
	LowPrice, HighPrice int64
	Variants            int
	Stock               int64 // available of all variants; past Scarce, some may be left uncounted
	Preorder            bool  // it can be bought, but no variant without waiting for a delivery
}

// Unlimited reports whether Stock is no figure to show, as when a variant is untracked.
func (s Summary) Unlimited() bool { return s.Stock >= stock.MaxStock }

// Page lists visible products by name, each group once. With a search, it lists
// those whose name and variant hold every word, however it is typed.
func (c *Catalog) Page(ctx context.Context, search, cursor string, limit int) (store.Page[Summary], error) {
	count, badLimit := store.RowsFor(limit)
	after, badCursor := parsePlace(cursor)
	if err := cmp.Or(badLimit, badCursor, fault.CheckText("the search", search, maxSearch)); err != nil {
		return store.Page[Summary]{}, err
	}
	x, _, err := c.indexes.Load(ctx, struct{}{})
	if err != nil {
		return store.Page[Summary]{}, err
	}
	var found []*entry
	q := parseQuery(search)
	if find := func() { found = x.find(q, after, int(count)) }; search == "" {
		find()
	} else if err := c.searches.Do(ctx, find); err != nil {
		return store.Page[Summary]{}, err
	}
	page := store.PageOf(found, limit, placeCursor)
	listings := make([][]*entry, len(page.Items))
	for i, e := range page.Items {
		listings[i] = x.members(e, q)
	}
	summaries, err := c.summarize(ctx, listings)
	return store.Page[Summary]{Items: summaries, Next: page.Next}, err
}

// summarize reads the first product of each listing, and the rest of a group only if that one is scarce or a pre-order.
// It leaves out what was hidden since the index was read.
func (c *Catalog) summarize(ctx context.Context, listings [][]*entry) ([]Summary, error) {
	offers := map[string]Offer{}
	var skus, scarce []string
	for _, members := range listings {
		skus = append(skus, members[0].sku, firstWithPicture(members).sku)
	}
	if err := c.addOffers(ctx, offers, skus); err != nil {
		return nil, err
	}
	for _, members := range listings {
		if first := offers[members[0].sku]; len(members) > 1 && (first.Available() <= Scarce || first.IsPreorder(1)) {
			scarce = append(scarce, members[0].group)
		}
	}
	stocks, err := c.stocksInGroups(ctx, scarce)
	if err != nil {
		return nil, err
	}
	for sku, offer := range offers {
		stocks[sku] = offer.Terms
	}
	leads := make([]string, len(listings))
	for i, members := range listings {
		leads[i] = members[max(0, slices.IndexFunc(members, func(e *entry) bool { return stocks[e.sku].Available() > 0 }))].sku
	}
	if err := c.addOffers(ctx, offers, leads); err != nil {
		return nil, err
	}
	var summaries []Summary
	for i, members := range listings {
		lead, ok := offers[leads[i]]
		if !ok || lead.Hidden {
			continue
		}
		lead.Picture = cmp.Or(lead.Picture, offers[firstWithPicture(members).sku].Picture)
		s := Summary{Offer: lead, LowPrice: members[0].price, Variants: len(members)}
		for _, e := range members {
			s.LowPrice, s.HighPrice, s.Stock = min(s.LowPrice, e.price), max(s.HighPrice, e.price), s.Stock+stocks[e.sku].Available()
		}
		s.Preorder = s.Stock > 0 && !slices.ContainsFunc(members, func(e *entry) bool { return stocks[e.sku].Available() > 0 && !stocks[e.sku].IsPreorder(1) })
		summaries = append(summaries, s)
	}
	return summaries, nil
}

func firstWithPicture(members []*entry) *entry {
	return members[max(0, slices.IndexFunc(members, func(e *entry) bool { return e.hasPicture }))]
}

// addOffers reads those of skus that offers lacks.
func (c *Catalog) addOffers(ctx context.Context, offers map[string]Offer, skus []string) error {
	skus = slices.DeleteFunc(slices.Clone(skus), func(sku string) bool { return offers[sku].SKU != "" })
	if len(skus) == 0 {
		return nil
	}
	read, err := readOffers(ctx, c.browse.Queries, skus)
	maps.Copy(offers, read)
	return err
}

// stocksInGroups gives only the quantities of the terms, and leaves out the products that are sold out.
func (c *Catalog) stocksInGroups(ctx context.Context, groups []string) (map[string]stock.Terms, error) {
	stocks := map[string]stock.Terms{}
	if len(groups) == 0 {
		return stocks, nil
	}
	rows, err := c.browse.BrowseStockInGroups(ctx, groups)
	for _, row := range rows {
		stocks[row.SKU] = stock.Terms{Stock: row.Stock, Incoming: row.Incoming, Untracked: row.Untracked}
	}
	return stocks, err
}

// A cursor carries the name too, so that renaming that product does not move the reader's place.
func placeCursor(e *entry) string {
	return base64.RawURLEncoding.EncodeToString([]byte(e.name + "\n" + e.sku))
}

func parsePlace(cursor string) (place, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	name, sku, whole := strings.Cut(string(text), "\n")
	if cursor != "" && (err != nil || !whole || !utf8.Valid(text)) {
		return place{}, store.ErrBadCursor
	}
	return place{name, sku}, nil
}
