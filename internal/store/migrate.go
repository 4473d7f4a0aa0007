package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// WithMigrationConn runs fn on a connection of its own, whose statements may take
// an hour. Its session ends with fn, and so do the session's locks.
func WithMigrationConn(ctx context.Context, dsn string, fn func(*sql.Conn) error, wrap ...func(driver.Connector) driver.Connector) error {
	source, err := parseShopDSN(dsn)
	if err != nil {
		return err
	}
	connector := source.connector(migrating)
	for _, around := range wrap {
		connector = around(connector)
	}
	pool := sql.OpenDB(connector)
	defer func() { _ = pool.Close() }()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return source.explain(err)
	}
	defer func() { _ = conn.Close() }()
	return fn(conn)
}
