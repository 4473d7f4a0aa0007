package catalog

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

const (
	maxSearch   = 400 // bytes
	searchWords = 4
)

// Page lists visible products by name, each group once. With a search, it lists
// those whose name holds every word, whatever the case, accents or order.
func (c *Catalog) Page(ctx context.Context, search, cursor string, limit int) (store.Page[Listing], error) {
	count, badLimit := store.RowsFor(limit)
	after, badCursor := parsePosition(cursor)
	if err := cmp.Or(badLimit, badCursor, fault.CheckText("the search", search, maxSearch)); err != nil {
		return store.Page[Listing]{}, err
	}
	read, words := c.db.BrowsePage, searchPatterns(search)
	if search != "" {
		read = c.searchPage
	}
	rows, err := read(ctx, dbgen.BrowsePageParams{
		AfterName: after.Name, AfterSKU: after.SKU, Limit: count,
		Word1: words[0], Word2: words[1], Word3: words[2], Word4: words[3],
	})
	if err != nil {
		return store.Page[Listing]{}, err
	}
	positions := store.PageOf(rows, limit, positionCursor)
	listings, err := c.listings(ctx, positions.Items)
	return store.Page[Listing]{Items: listings, Next: positions.Next}, err
}

// searchPage lets ctx end the wait for a connection, but not the query. The server would go on
// with a cancelled query while the pool started another, so the pool would limit nothing.
func (c *Catalog) searchPage(ctx context.Context, params dbgen.BrowsePageParams) (rows []dbgen.BrowsePageRow, err error) {
	err = c.search.Try(ctx, func(tx *store.Tx) error {
		rows, err = tx.NoTx.BrowsePage(context.WithoutCancel(ctx), params)
		return err
	})
	return rows, err
}

// listings leaves out what was hidden since its position was read.
func (c *Catalog) listings(ctx context.Context, positions []dbgen.BrowsePageRow) ([]Listing, error) {
	var skus, groups []string
	for _, position := range positions {
		if position.GroupName == "" {
			skus = append(skus, position.SKU)
		} else {
			groups = append(groups, position.GroupName)
		}
	}
	alone, err := c.Offers(ctx, skus)
	var grouped map[string]Listing
	if err == nil && len(groups) > 0 {
		grouped, err = c.readGroups(ctx, groups)
	}
	var listings []Listing
	for _, position := range positions {
		if offer, ok := alone[position.SKU]; ok && !offer.Hidden {
			listings = append(listings, Listing{offer})
		} else if listing, ok := grouped[position.GroupName]; ok {
			listings = append(listings, listing)
		}
	}
	return listings, err
}

// searchPatterns keeps the longest words, longest first: it is the likeliest to rule a name out.
func searchPatterns(search string) (patterns [searchWords]string) {
	words := strings.Fields(search)
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	for i := range patterns {
		patterns[i] = "%"
		if i < len(words) {
			patterns[i] = store.Containing(words[i])
		}
	}
	return patterns
}

// A cursor carries the name too, so that renaming that product does not move the reader's position.
func positionCursor(position dbgen.BrowsePageRow) string {
	return base64.RawURLEncoding.EncodeToString([]byte(position.Name + "\n" + position.SKU))
}

func parsePosition(cursor string) (dbgen.BrowsePageRow, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	name, sku, whole := strings.Cut(string(text), "\n")
	if cursor != "" && (err != nil || !whole || !utf8.Valid(text)) {
		return dbgen.BrowsePageRow{}, store.ErrBadCursor
	}
	return dbgen.BrowsePageRow{Name: name, SKU: sku}, nil
}
