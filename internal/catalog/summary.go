package catalog

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/dbgen"

	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/stock"
)

const (
	// leadingMembers is how many of a group are read before all are. Mostly only a size or a colour is gone.
	leadingMembers   = 12
	minGroupsPerRead = 4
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

// A stockCount adds up the stock of an entry's members, in an order.
type stockCount struct {
	*entry
	order   []int32
	counted int
	lead    string // the first SKU in stock, or else the first
	units   int64
	onHand  bool // some unit is no pre-order
}

// settled reports whether the uncounted members would make no difference to a tile.
func (s *stockCount) settled() bool {
	return s.counted == len(s.members) || s.units > Scarce && s.onHand
}

// uncounted gives those of the first members that are not counted yet.
func (s *stockCount) uncounted(first int) []int32 {
	return s.order[s.counted:min(first, len(s.order))]
}

// count takes a member that stocks lacks for sold out.
func (s *stockCount) count(members []int32, stocks map[string]stock.Terms) {
	s.counted += len(members)
	for _, m := range members {
		if terms := stocks[s.sku(m)]; terms.Available() > 0 {
			if s.units == 0 {
				s.lead = s.sku(m)
			}
			s.units, s.onHand = s.units+terms.Available(), s.onHand || !terms.IsPreorder(1)
		}
	}
}

// firstWithPicture gives the SKU of that member, or else of the first.
func (s *stockCount) firstWithPicture() string {
	return s.sku(s.order[max(0, slices.IndexFunc(s.order, func(m int32) bool { return s.members[m].hasPicture }))])
}

// summarize reads the first product of each listing, and more of a group only while its stock is not settled.
// It leaves out what was hidden since the index was read.
func (c *Catalog) summarize(ctx context.Context, entries []*entry, q query) ([]Summary, error) {
	offers, counts := map[string]Offer{}, make([]*stockCount, len(entries))
	var skus []string
	for i, e := range entries {
		order := e.matchesFirst(q)
		counts[i] = &stockCount{entry: e, order: order, lead: e.sku(order[0])}
		skus = append(skus, counts[i].lead, counts[i].firstWithPicture())
	}
	if err := c.addOffers(ctx, offers, skus); err != nil {
		return nil, err
	}
	for _, s := range counts {
		s.count(s.uncounted(1), map[string]stock.Terms{s.lead: offers[s.lead].Terms})
	}
	if err := c.countLeading(ctx, unsettled(counts)); err != nil {
		return nil, err
	}
	if err := c.countGroups(ctx, unsettled(counts)); err != nil {
		return nil, err
	}
	for _, s := range counts {
		skus = append(skus, s.lead)
	}
	if err := c.addOffers(ctx, offers, skus); err != nil {
		return nil, err
	}
	var summaries []Summary
	for _, s := range counts {
		if lead, ok := offers[s.lead]; ok && !lead.Hidden {
			lead.Picture = cmp.Or(lead.Picture, offers[s.firstWithPicture()].Picture)
			low, high := s.priceRange()
			summaries = append(summaries, Summary{Offer: lead, LowPrice: low, HighPrice: high, Variants: len(s.members), Stock: s.units, Preorder: s.units > 0 && !s.onHand})
		}
	}
	return summaries, nil
}

func unsettled(counts []*stockCount) []*stockCount {
	return slices.DeleteFunc(slices.Clone(counts), (*stockCount).settled)
}

func (c *Catalog) countLeading(ctx context.Context, counts []*stockCount) error {
	if len(counts) == 0 {
		return nil
	}
	var skus []string
	for _, s := range counts {
		for _, m := range s.uncounted(leadingMembers) {
			skus = append(skus, s.sku(m))
		}
	}
	rows, err := c.browse.BrowseStock(ctx, skus)
	countRows(counts, leadingMembers, rows)
	return err
}

// countGroups costs the server a lookup for each product, so it reads the halves of a page side by side.
func (c *Catalog) countGroups(ctx context.Context, counts []*stockCount) error {
	var reads errgroup.Group
	for half := range slices.Chunk(counts, max(minGroupsPerRead, (len(counts)+1)/2)) {
		reads.Go(func() error {
			rows, err := c.browse.BrowseStockInGroups(ctx, list.Map(half, func(s *stockCount) string { return s.at(s.group) }))
			countRows(half, math.MaxInt, rows)
			return err
		})
	}
	return reads.Wait()
}

func countRows[Row dbgen.BrowseStockRow | dbgen.BrowseStockInGroupsRow](counts []*stockCount, first int, rows []Row) {
	stocks := make(map[string]stock.Terms, len(rows))
	for _, r := range rows {
		row := dbgen.BrowseStockRow(r)
		stocks[row.SKU] = stock.Terms{Stock: row.Stock, Incoming: row.Incoming, Untracked: row.Untracked}
	}
	for _, s := range counts {
		s.count(s.uncounted(first), stocks)
	}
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
