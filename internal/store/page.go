package store

import "github.com/shop/shop/internal/fault"

// Bounds on the items in one page of a list.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// ErrBadCursor refuses a cursor that no page gave.
var ErrBadCursor = fault.Invalid("cursor", "must be the next of an earlier page")

// A Page is part of a list. Lists page by key, so the last page is as quick as the first.
type Page[T any] struct {
	Items []T
	Next  string // the cursor of the next page; empty on the last
}

// RowsFor is how many rows to read for a page: one more than it shows, to learn whether another follows.
func RowsFor(limit int) (int32, error) {
	if err := fault.CheckRange("limit", int64(limit), 1, MaxPageSize); err != nil {
		return 0, err
	}
	return int32(limit) + 1, nil
}

// PageOf cuts items, read with RowsFor, to a page. cursor gives the cursor that follows an item.
func PageOf[T any](items []T, limit int, cursor func(T) string) Page[T] {
	if len(items) <= limit {
		return Page[T]{Items: items}
	}
	return Page[T]{Items: items[:limit], Next: cursor(items[limit-1])}
}
