package order

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// SearchWindow is the most orders that one step of a search reads.
const SearchWindow = 5000

var (
	phoneLike = regexp.MustCompile(`^\+?[0-9 ().-]{5,}$`)
	notDigits = regexp.MustCompile(`[^0-9]`)
)

// Search pages through the orders that have text in their name, email, phone,
// reference, customer or id, newest first. It reads one window of orders a
// call, so a page may be short or empty and still have a Next.
func (s *Service) Search(ctx context.Context, text string, status Status, cursor string, limit int) (store.Page[Order], error) {
	var none store.Page[Order]
	count, badLimit := store.RowsFor(limit)
	before, badCursor := parseCursor(cursor)
	if err := cmp.Or(fault.CheckName("search", text, MaxText), Filter{Status: status}.check(), badLimit, badCursor); err != nil {
		return none, err
	}
	last, err := s.idBefore(ctx, before.ID, SearchWindow)
	if err != nil {
		return none, err
	}
	rows, err := s.db.OrderSearchWindow(ctx, dbgen.OrderSearchWindowParams{
		BeforeID: before.ID, LastID: last, StatusPattern: cmp.Or(string(status), "%"),
		TextPattern: store.Containing(text), PhonePattern: phonePattern(text), Limit: count,
	})
	if err != nil {
		return none, err
	}
	page, err := pageOf(rows, limit)
	page.Next = cmp.Or(page.Next, last)
	return page, err
}

// idBefore gives the id that is so many orders older than id, or "" if there are fewer.
func (s *Service) idBefore(ctx context.Context, id string, orders int32) (string, error) {
	older, err := s.db.OrderWindowEnd(ctx, dbgen.OrderWindowEndParams{BeforeID: id, Offset: orders - 1})
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return older, err
}

// phonePattern finds +4915112345678 from 0151 1234-5678 too. For other text it matches no phone.
func phonePattern(text string) string {
	digits := strings.TrimLeft(notDigits.ReplaceAllString(text, ""), "0")
	if !phoneLike.MatchString(text) || len(digits) < 4 {
		return "none"
	}
	return store.Containing(digits)
}
