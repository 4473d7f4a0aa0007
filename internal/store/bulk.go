package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"shop/internal/dbgen"
)

// maxStatementBytes stays well below the smallest default max_allowed_packet, escaping included.
const maxStatementBytes = 1 << 20

// WriteRows runs a one-row INSERT of sqlc's for many rows at once, by repeating
// its VALUES tuple, and returns the number of rows affected. That keeps
// multi-row writes type-checked:
//
//	store.WriteRows(ctx, tx.Conn(), (*dbgen.Queries).OrderInsert, rows)
//
// All the query's parameters must stand in the tuple. Rows are written, and so locked, in the order given.
func WriteRows[Row any](ctx context.Context, conn dbgen.DBTX, insert func(*dbgen.Queries, context.Context, Row) error, rows []Row) (int64, error) {
	g := &gatherer{DBTX: conn, expected: len(rows)}
	queries := dbgen.New(g)
	for _, row := range rows {
		if err := insert(queries, ctx, row); err != nil {
			return 0, err
		}
	}
	err := g.flush(ctx)
	return g.affected, err
}

// A gatherer stands in for the connection and collects the calls of one query.
type gatherer struct {
	dbgen.DBTX
	expected    int
	query       string
	args        []any
	rows, bytes int
	affected    int64
}

func (g *gatherer) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if g.args == nil {
		g.query, g.args = query, make([]any, 0, g.expected*len(args))
	}
	g.args = append(g.args, args...)
	g.rows++
	for _, arg := range args {
		g.bytes += sizeOf(arg)
	}
	if g.bytes < maxStatementBytes {
		return driver.ResultNoRows, nil
	}
	return driver.ResultNoRows, g.flush(ctx)
}

func sizeOf(arg any) int {
	const literal = 24 // a number, a time, or the quotes around a text
	switch value := arg.(type) {
	case string:
		return literal + len(value)
	case []byte:
		return literal + len(value)
	default:
		return literal
	}
}

func (g *gatherer) flush(ctx context.Context) error {
	if g.rows == 0 {
		return nil
	}
	statement, err := repeatTuple(g.query, g.rows)
	if err != nil {
		return err
	}
	result, err := g.DBTX.ExecContext(ctx, statement, g.args...)
	if err != nil {
		return err
	}
	affected, err := result.RowsAffected()
	g.affected += affected
	g.args, g.rows, g.bytes = g.args[:0], 0, 0
	return err
}

var errNoTuple = errors.New("query has no VALUES (...) tuple")

func repeatTuple(query string, times int) (string, error) {
	head, rest, _ := strings.Cut(query, "VALUES (")
	depth := 1
	end := strings.IndexFunc(rest, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0
	})
	if end < 0 {
		return "", fmt.Errorf("%w: %s", errNoTuple, query)
	}
	return head + "VALUES (" + strings.Repeat(rest[:end]+"),(", times-1) + rest, nil
}
