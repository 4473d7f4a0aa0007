package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/shop/shop/internal/dbgen"
)

// ReadAny runs a SELECT of sqlc's for many sets of parameters at once, and gives
// the rows that match any. It is to ranges what sqlc.slice is to single values.
// The condition that is marked for expand is repeated with OR.
func ReadAny[Params, Row any](ctx context.Context, conn dbgen.DBTX, read func(*dbgen.Queries, context.Context, Params) ([]Row, error), each []Params) (rows []Row, err error) {
	queries := dbgen.New(&alternatives{DBTX: conn, expected: len(each)})
	for _, params := range each {
		rows, err = read(queries, ctx, params) // every call but the last only records its parameters
	}
	return rows, err
}

var errGathered = errors.New("parameters gathered")

// alternatives stands in for the connection, and sends the last of the expected calls for all of them.
type alternatives struct {
	dbgen.DBTX
	expected, calls int
	args            []any
}

func (a *alternatives) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	a.args = append(a.args, args...)
	if a.calls++; a.calls < a.expected {
		return nil, errGathered
	}
	query, err := expand(query, " OR ", a.calls)
	if err != nil {
		return nil, err
	}
	return a.DBTX.QueryContext(ctx, query, a.args...)
}
