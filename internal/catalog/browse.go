package catalog

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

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
	summaries, err := c.summarize(ctx, page.Items, q)
	return store.Page[Summary]{Items: summaries, Next: page.Next}, err
}

// A cursor carries the name too, so that renaming that product does not move the reader's place.
func placeCursor(e *entry) string {
	p := e.place()
	return base64.RawURLEncoding.EncodeToString([]byte(p.name + "\n" + p.sku))
}

func parsePlace(cursor string) (place, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	name, sku, whole := strings.Cut(string(text), "\n")
	if cursor != "" && (err != nil || !whole || !utf8.Valid(text)) {
		return place{}, store.ErrBadCursor
	}
	return place{name, sku}, nil
}
