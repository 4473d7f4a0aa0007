package order

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"unicode"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// SearchWindow is the most orders that one step of a search reads.
const SearchWindow = 2000

var (
	phoneLike = regexp.MustCompile(`^\+?[0-9 ().-]{5,}$`)
	notDigits = regexp.MustCompile(`[^0-9]`)
)

// Search pages through the orders that have each word of text in their name, email, reference,
// customer or id, or all of it in their phone or a payment's reference, newest first. It reads
// one window of orders a call, so a page may be short or empty and still have a Next.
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
	words, unspaced := searchPatterns(text)
	rows, err := s.db.OrderSearchWindow(ctx, dbgen.OrderSearchWindowParams{
		BeforeID: before.ID, LastID: last, StatusPattern: cmp.Or(string(status), "%"),
		Word1: words[0], Word2: words[1], Word3: words[2], Word4: words[3],
		Unspaced: unspaced, PhonePattern: phonePattern(text), Limit: count,
	})
	if err != nil {
		return none, err
	}
	page, err := s.pageOf(ctx, rows, limit)
	page.Next = cmp.Or(page.Next, last)
	return page, err
}

// anyApostrophe makes an apostrophe in a LIKE pattern match each way of typing one.
var anyApostrophe = strings.NewReplacer("'", "_", "’", "_", "‘", "_", "ʼ", "_", "`", "_", "´", "_")

// searchPatterns gives a pattern for each word, and one for a number that was typed in groups.
// The last pattern takes all remaining words, in their order.
func searchPatterns(text string) (words [4]string, unspaced string) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '#' })
	if len(fields) == 0 {
		fields = []string{text}
	}
	words = [4]string{"%", "%", "%", "%"}
	for i, field := range fields {
		if i > 0 {
			field = " " + field // only the first may begin inside a word, or "Flat 7" would find flat 17
		}
		words[min(i, len(words)-1)] += anyApostrophe.Replace(store.Containing(field))
	}
	return words, anyApostrophe.Replace(store.Containing(cmp.Or(Unspaced(text), text)))
}

// Unspaced gives a number as it is stored, from one typed with spaces or after a #.
func Unspaced(text string) string {
	return strings.TrimPrefix(strings.Join(strings.Fields(text), ""), "#")
}

// idBefore gives the id that is so many orders older than id, or "" if there are fewer.
func (s *Service) idBefore(ctx context.Context, id string, orders int32) (string, error) {
	older, err := s.db.OrderWindowEnd(ctx, dbgen.OrderWindowEndParams{BeforeID: id, Offset: orders - 1})
	return older, store.UnlessNoRows(err)
}

// phonePattern finds +4915112345678 from 0151 1234-5678 too. For other text it matches no phone.
func phonePattern(text string) string {
	digits := strings.TrimLeft(notDigits.ReplaceAllString(text, ""), "0")
	if !phoneLike.MatchString(text) || len(digits) < 4 {
		return "none"
	}
	return store.Containing(digits)
}
