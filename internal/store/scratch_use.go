package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"
)

// CheckScratch fails unless the user of dsn may drop the databases that
// NewScratch would make with prefix. A user who may only create them would leave them behind.
func CheckScratch(ctx context.Context, dsn, prefix string) error {
	source, err := parseDSN(dsn)
	if err != nil {
		return err
	}
	absent := Scratch{Name: prefix + strings.ToLower(rand.Text()[:12]), server: source.withDatabase("")}
	err = absent.exec(ctx, "DROP DATABASE IF EXISTS ")
	if source.knownVitess() {
		return errors.New("the lab does not run on Vitess, which hides MySQL's sessions and locks; run it without --dsn, or on MySQL itself")
	}
	if err != nil {
		return source.explain(err)
	}
	return nil
}

// Pool gives connections that run whole scripts and wait as long as they take. Close it before Drop.
func (s *Scratch) Pool() *sql.DB {
	return sql.OpenDB(s.server.withDatabase(s.Name).connector(longTimeouts))
}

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
