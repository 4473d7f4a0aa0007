package recipe

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
)

// A connection has the server's own settings, not the shop's, but never times out.
type connection struct {
	*sql.Conn
	id        interleave.Conn
	variables map[string]string // as SQL literals

	tx          interleave.Transaction
	hasSnapshot bool // for certain
}

func connect(ctx context.Context, db scratch.Database, level Level) (*connection, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: conn, variables: map[string]string{}}
	_, err = conn.ExecContext(ctx, "SET sql_mode = DEFAULT, collation_connection = @@collation_database, "+
		"innodb_lock_wait_timeout = 3600, lock_wait_timeout = 3600, wait_timeout = 86400; "+
		"SET SESSION TRANSACTION ISOLATION LEVEL "+level.SQL())
	if err == nil {
		err = conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&c.id)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// close keeps the connection out of the pool, since a recipe may have changed its settings.
func (c *connection) close() { _ = c.Raw(func(any) error { return driver.ErrBadConn }) }

// clean leaves nothing of a run.
func (c *connection) clean(ctx context.Context) error {
	var packet strings.Builder
	packet.WriteString("ROLLBACK; UNLOCK TABLES; DO RELEASE_ALL_LOCKS(), LAST_INSERT_ID(0)")
	for name := range c.variables {
		packet.WriteString(", " + name + " := NULL")
	}
	clear(c.variables)
	c.tx, c.hasSnapshot = interleave.Transaction{}, false
	_, err := c.ExecContext(ctx, packet.String())
	return err
}

// give sets those of a session's variables that a statement uses and that the connection does not have.
func (c *connection) give(ctx context.Context, names []string, values map[string]string) error {
	var assignments []string
	for _, name := range names {
		if value := values[name]; value != c.variables[name] {
			assignments, c.variables[name] = append(assignments, name+" = "+value), value
		}
	}
	if assignments == nil {
		return nil
	}
	_, err := c.ExecContext(ctx, "SET "+strings.Join(assignments, ", "))
	return err
}

// take reads back the variables that a statement has set.
func (c *connection) take(ctx context.Context, names []string, values map[string]string) (result, error) {
	found, err := query(ctx, c.Conn, "SELECT "+strings.Join(names, ", "))
	if err != nil {
		return found, err
	}
	for i, name := range names {
		values[name], c.variables[name] = found.rows[0][i], found.rows[0][i]
	}
	return found, nil
}

// lockNames evaluates the names that a statement is about to ask GET_LOCK for.
func (c *connection) lockNames(ctx context.Context, s statement, expressions []string) (names []string, err error) {
	for _, expression := range expressions {
		var name sql.NullString
		err := s.blame(c.QueryRowContext(ctx, "SELECT "+expression).Scan(&name))
		if wrong, ok := errors.AsType[*Mistake](err); ok {
			wrong.Detail = fmt.Sprint("a lock's name must be made of values and variables: ", wrong.Detail)
		}
		if err != nil {
			return nil, err
		}
		names = append(names, name.String)
	}
	return names, nil
}
