package store

import (
	"fmt"
	"strings"
)

// sqlc has no statement for many rows or many ranges. So a query declares one,
// which sqlc type-checks, between these markers, and it is repeated at run time.
const (
	repeatMarker = "/*repeat*/ "
	endMarker    = " /*end*/"
)

// expand repeats the marked part of query, and drops the markers. It fails unless
// there is exactly one such part, and that part holds all of the query's parameters.
func expand(query, separator string, times int) (string, error) {
	head, rest, _ := strings.Cut(query, repeatMarker)
	part, tail, marked := strings.Cut(rest, endMarker)
	if !marked || strings.Contains(rest, repeatMarker) || strings.Contains(head, "?") || strings.Contains(tail, "?") {
		return "", fmt.Errorf("query must have all its parameters within one %s...%s: %s", repeatMarker, endMarker, query)
	}
	return head + strings.Repeat(part+separator, times-1) + part + tail, nil
}
