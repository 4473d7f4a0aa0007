package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

// AllowLongIdle is a wrap for Open, for callers that pause a transaction on
// purpose: the server waits minutes for its next statement, not IdleTimeout.
func AllowLongIdle(inner driver.Connector) driver.Connector { return longIdleConnector{inner} }

type longIdleConnector struct{ driver.Connector }

func (c longIdleConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	statement := fmt.Sprintf("SET wait_timeout = %d", longTimeouts.idle/time.Second)
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
