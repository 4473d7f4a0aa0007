package store

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/shop/shop/internal/dbgen"
)

// A packet holds at most about twice maxStatementBytes. That is well below the
// smallest default max_allowed_packet, escaping included.
const maxStatementBytes = 1 << 20

// An Insert is a one-row INSERT of sqlc's, such as (*dbgen.Queries).OrderInsert.
// Its VALUES tuple is marked for expand.
type Insert[Row any] func(*dbgen.Queries, context.Context, Row) error

// WriteRows runs insert for many rows at once, by repeating its VALUES tuple, and
// returns the number of rows affected. That keeps multi-row writes type-checked.
// Rows are written, and so locked, in the order given.
func WriteRows[Row any](ctx context.Context, conn dbgen.DBTX, insert Insert[Row], rows []Row) (total int64, err error) {
	err = gather(ctx, insert, rows, func(statement string, args []any, _ []Row) error {
		result, err := conn.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		affected, err := result.RowsAffected()
		total += affected
		return err
	})
	return total, err
}

// BufferRows is WriteRows for rows whose count is not needed. They are sent with tx's next statement or its commit.
func BufferRows[Row any](ctx context.Context, tx *Tx, insert Insert[Row], rows []Row) error {
	return gather(ctx, insert, rows, func(statement string, args []any, _ []Row) error {
		return tx.session.buffer(ctx, statement, args)
	})
}

// What an upsert counts for one row. A row that it leaves as it was counts nothing.
const (
	Inserted = 1
	Updated  = 2
)

// CompareAndSetRows is BufferRows for an upsert that changes a row only if a condition holds.
// The transaction fails with ErrConflict unless each row counts as expected.
func CompareAndSetRows[Row any](ctx context.Context, tx *Tx, upsert Insert[Row], rows []Row, expected func(Row) int64) error {
	return gather(ctx, upsert, rows, func(statement string, args []any, rows []Row) error {
		var affected int64
		for _, row := range rows {
			affected += expected(row)
		}
		if err := tx.session.buffer(ctx, statement, args); err != nil {
			return err
		}
		return tx.Expect(ctx, affected)
	})
}

// gather makes as few statements of rows as their size allows, and hands each to send.
func gather[Row any](ctx context.Context, insert Insert[Row], rows []Row, send func(statement string, args []any, rows []Row) error) error {
	g := &gatherer{expected: len(rows)}
	queries, from := dbgen.New(g), 0
	for i, row := range rows {
		if err := insert(queries, ctx, row); err != nil {
			return err
		}
		if g.bytes < maxStatementBytes && i < len(rows)-1 {
			continue
		}
		statement, err := expand(g.query, ",", i+1-from)
		if err != nil {
			return err
		}
		if err := send(statement, g.args, rows[from:i+1]); err != nil {
			return err
		}
		g.args, g.bytes, from = g.args[:0], 0, i+1
	}
	return nil
}

// A gatherer stands in for the connection and collects the calls of one query.
type gatherer struct {
	dbgen.DBTX
	expected, bytes int
	query           string
	args            []any
}

func (g *gatherer) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	if g.args == nil {
		g.query, g.args = query, make([]any, 0, g.expected*len(args))
	}
	g.args = append(g.args, args...)
	g.bytes += sizeOf(args)
	return driver.ResultNoRows, nil
}

func sizeOf(args []any) int {
	const literal = 24 // a number, a time, or the quotes around a text
	size := literal * len(args)
	for _, arg := range args {
		switch value := arg.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	return size
}
