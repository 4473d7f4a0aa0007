package tap

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/shop/shop/internal/store"
)

// WrapEach is Wrap for a hook that must come between the statements of a packet.
// They are sent one at a time, and end at the first failure, as they would in the server.
func WrapEach(hook Hook) func(driver.Connector) driver.Connector {
	return func(inner driver.Connector) driver.Connector { return splitConnector{connector{inner, hook}} }
}

type splitConnector struct{ driver.Connector }

func (c splitConnector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return splitConn{inner.(store.Conn)}, nil
}

type splitConn struct{ store.Conn }

// lead runs all of a packet but its last statement, and returns that.
func (c splitConn) lead(ctx context.Context, packet string, args []driver.NamedValue) (string, []driver.NamedValue, error) {
	for {
		first, rest, more := strings.Cut(packet, store.Separator)
		if !more {
			return packet, args, nil
		}
		own := strings.Count(first, "?")
		if _, err := c.Conn.ExecContext(ctx, first, args[:own]); err != nil {
			return "", nil, err
		}
		packet, args = rest, args[own:]
	}
}

func (c splitConn) ExecContext(ctx context.Context, packet string, args []driver.NamedValue) (driver.Result, error) {
	last, args, err := c.lead(ctx, packet, args)
	if err != nil {
		return nil, err
	}
	return c.Conn.ExecContext(ctx, last, args)
}

func (c splitConn) QueryContext(ctx context.Context, packet string, args []driver.NamedValue) (driver.Rows, error) {
	last, args, err := c.lead(ctx, packet, args)
	if err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(ctx, last, args)
}
