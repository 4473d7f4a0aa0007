// Package tap wraps a MySQL connector so that a hook sees each statement, and
// decides when it runs. The code that issues the statements cannot tell.
package tap

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/shop/shop/internal/store"
)

// The names of the statements that are not sqlc's.
const (
	Begin    = "BEGIN"
	Commit   = "COMMIT"
	Rollback = "ROLLBACK"
)

// A Statement is one round trip. If that holds several statements, it goes by the last.
type Statement struct {
	Name    string // sqlc's name for the query, or Begin, Commit or Rollback
	SQL     string
	Args    []driver.NamedValue
	Earlier []string // the names before it in its transaction, from Begin on; none outside one

	// Its outcome, once it has run.
	Columns  []string
	Rows     [][]driver.Value
	Affected int64
	Err      error
}

// A Hook must call run, which carries the statement out. It may call it again
// after a failure that undid only the statement; the caller gets the last outcome.
type Hook func(s *Statement, run func())

// Wrap is for store.Open.
func Wrap(hook Hook) func(driver.Connector) driver.Connector {
	return func(inner driver.Connector) driver.Connector { return connector{inner, hook} }
}

type connector struct {
	driver.Connector
	hook Hook
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: inner.(store.Conn), hook: c.hook}, nil
}

type conn struct {
	store.Conn
	hook    Hook
	earlier []string
}

func (c *conn) do(packet string, args []driver.NamedValue, run func(*Statement) error) *Statement {
	s := &Statement{Args: args}
	for query := range strings.SplitSeq(packet, store.Separator) {
		s.Name, s.SQL, s.Earlier = query, query, c.earlier
		if header, ok := strings.CutPrefix(query, "-- name: "); ok {
			s.Name, _, _ = strings.Cut(header, " ")
			_, s.SQL, _ = strings.Cut(header, "\n")
			if strings.HasPrefix(s.SQL, "/*M! SET STATEMENT ") { // MariaDB's time limit would hide the verb
				_, s.SQL, _ = strings.Cut(s.SQL, "*/ ")
			}
		}
		switch {
		case s.Name == Commit || s.Name == Rollback:
			c.earlier = nil
		case s.Name == Begin || c.earlier != nil:
			c.earlier = append(c.earlier, s.Name)
		}
	}
	c.hook(s, func() { s.Err = run(s) })
	return s
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (result driver.Result, err error) {
	s := c.do(query, args, func(s *Statement) error {
		if result, err = c.Conn.ExecContext(ctx, query, args); err == nil {
			s.Affected, err = result.RowsAffected()
		}
		return err
	})
	return result, s.Err
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s := c.do(query, args, func(s *Statement) error {
		rows, err := c.Conn.QueryContext(ctx, query, args)
		if err != nil {
			return err
		}
		return s.read(rows)
	})
	if s.Err != nil {
		return nil, s.Err
	}
	return &replay{s.Columns, s.Rows}, nil
}
