package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// Cancelling a read in the driver closes its connection but does not stop the server. The pool would
// then start another, and so limit nothing. So a context ends the wait for a connection, but a
// read that was sent keeps its connection until it is done or the server's time limit ends it.

// An uninterruptedConn finishes each read that it has begun.
type uninterruptedConn struct{ Conn }

func (c uninterruptedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(context.WithoutCancel(ctx), query, args)
}

// A promptPool lets its caller go when the context ends, while the read runs on.
type promptPool struct{ *sql.DB }

func (p promptPool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	var rows *sql.Rows
	var err error
	//nolint:rowserrcheck,sqlclosecheck // the caller reads them, or database/sql closes them because ctx has ended
	if !finishes(ctx, func() { rows, err = p.DB.QueryContext(ctx, query, args...) }) {
		return nil, ctx.Err()
	}
	return rows, err
}

func (p promptPool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	var row *sql.Row
	if !finishes(ctx, func() { row = p.DB.QueryRowContext(ctx, query, args...) }) {
		return p.DB.QueryRowContext(ctx, query) // sends nothing: it is the only way to make a Row with ctx's error
	}
	return row
}

// finishes runs read, and reports whether it returned before ctx ended.
func finishes(ctx context.Context, read func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		read()
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}
