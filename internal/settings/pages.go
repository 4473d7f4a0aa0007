package settings

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// MaxPage is the most characters in a page.
const MaxPage = 100_000

// PageNames are the pages that a merchant can write, in the footer's order. Each one's title is the message page.NAME.
var PageNames = []string{"shipping", "returns", "terms", "privacy", "imprint"}

// PageDigest is what Settings.Pages has for a page's text.
func PageDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Page reads a page's text from the database. It is empty if the merchant has written none.
func (c *Cache) Page(ctx context.Context, name string) (string, error) {
	return readPage(ctx, c.db.Queries, name)
}

// RevisePage edits a page's text, which is locked meanwhile. An empty text takes the page away.
func (c *Cache) RevisePage(ctx context.Context, name string, edit func(text *string) error) error {
	return c.reviseIn(ctx, func(tx *store.Tx, s *Settings) error {
		text, err := readPage(ctx, tx.Queries, name)
		if err != nil {
			return err
		}
		if err := edit(&text); err != nil {
			return err
		}
		if err := fault.CheckText("text", text, MaxPage); err != nil {
			return err
		}
		if s.Pages == nil {
			s.Pages = map[string]string{}
		}
		if s.Pages[name] = PageDigest(text); text == "" {
			delete(s.Pages, name)
		}
		return tx.ShopPageSave(ctx, dbgen.ShopPageSaveParams{Name: name, Body: text})
	})
}

func readPage(ctx context.Context, q *dbgen.Queries, name string) (string, error) {
	if !slices.Contains(PageNames, name) {
		return "", fault.New(fault.NotFound, "there is no such page")
	}
	text, err := q.ShopPageGet(ctx, name)
	return text, store.UnlessNoRows(err)
}
