package mysqllock

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

func queries(conn *sql.Conn) *lockdb.Queries { return lockdb.New(inlineConn{conn}) }

// An inlineConn writes arguments into the statement. With the driver's default
// settings, a statement with arguments is prepared first, which doubles the round trips.
type inlineConn struct{ *sql.Conn }

func (c inlineConn) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return c.Conn.ExecContext(ctx, inline(query, args))
}

func (c inlineConn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.Conn.QueryContext(ctx, inline(query, args))
}

func (c inlineConn) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return c.Conn.QueryRowContext(ctx, inline(query, args))
}

// inline writes text in hexadecimal, which means the same bytes in every character set and SQL mode.
func inline(query string, args []any) string {
	text := make([]byte, 0, len(query)+32*len(args))
	for _, arg := range args {
		var before string
		before, query, _ = strings.Cut(query, "?")
		text = append(text, before...)
		switch value := arg.(type) {
		case string:
			text = append(hex.AppendEncode(append(text, "x'"...), []byte(value)), '\'')
		case int64:
			text = strconv.AppendInt(text, value, 10)
		case int32:
			text = strconv.AppendInt(text, int64(value), 10)
		default:
			panic(fmt.Sprintf("mysqllock: a query has an argument of type %T", arg))
		}
	}
	return string(append(text, query...))
}

// A multiRowInsert collects the calls of a one-row INSERT, which is all that sqlc can
// generate, into one statement. The query marks the tuple to repeat.
type multiRowInsert struct {
	lockdb.DBTX
	head, tail string
	tuples     []string
}

func (m *multiRowInsert) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	head, rest, _ := strings.Cut(query, "/*repeat*/")
	tuple, tail, marked := strings.Cut(rest, "/*end*/")
	if !marked {
		return nil, fmt.Errorf("no tuple is marked in %s", query)
	}
	m.head, m.tail, m.tuples = head, tail, append(m.tuples, inline(tuple, args))
	return driver.ResultNoRows, nil
}

func (m *multiRowInsert) String() string { return m.head + strings.Join(m.tuples, ",") + m.tail }
