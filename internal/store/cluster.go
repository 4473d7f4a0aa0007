package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
)

const noHost = -1

// A managed reader may have only innodb_read_only on, and MariaDB 12 gives read_only as a word. ServerDescribe asks the same.
const takesWrites = "SELECT CONCAT(@@global.read_only) IN ('0', 'OFF') AND CONCAT(@@global.innodb_read_only) IN ('0', 'OFF')"

// A cluster is what the connections of one source have learnt about its hosts.
type cluster struct {
	first   atomic.Int32 // the host to try first
	primary atomic.Int32 // the host last seen to take writes, or noHost
}

func (c *primaryConnector) findPrimary(ctx context.Context) (Conn, error) {
	var errs []error
	count, first := int32(len(c.hosts)), c.cluster.first.Load()
	for i := range count {
		host := (first + i) % count
		conn, err := c.connectIfPrimary(ctx, c.hosts[host])
		if err == nil {
			c.cluster.first.Store(host)
			if c.cluster.primary.Swap(host) != host {
				slog.Info("found the database's primary", "host", c.hosts[host])
			}
			return memberConn{conn, c.cluster, host}, nil
		}
		errs = append(errs, err)
		if errors.Is(err, errReadOnly) {
			c.cluster.primary.CompareAndSwap(host, noHost)
		}
		// A silent host may use up all of a caller's time, so the next caller starts past it.
		if !errors.Is(err, context.Canceled) {
			c.cluster.first.CompareAndSwap(host, (host+1)%count)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return nil, &unreachableError{errors.Join(errs...)}
}

func (c *primaryConnector) connectIfPrimary(ctx context.Context, host string) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := c.connectTo(ctx, host)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", host, err)
	}
	writable := make([]driver.Value, 1)
	rows, err := conn.QueryContext(ctx, takesWrites, nil)
	if err == nil {
		err = errors.Join(rows.Next(writable), rows.Close())
	}
	if err == nil && writable[0] != int64(1) {
		err = errReadOnly
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", host, err), conn.Close())
	}
	return conn, nil
}

// A memberConn leaves its pool once its host is not the primary. The driver drops
// only a connection that tries to write: one that just reads would stay on a
// demoted primary for ever, and serve what that host last heard.
type memberConn struct {
	Conn
	cluster *cluster
	host    int32
}

func (c memberConn) ResetSession(ctx context.Context) error {
	if c.cluster.primary.Load() != c.host {
		return driver.ErrBadConn // database/sql takes another, and the caller sees nothing
	}
	return c.Conn.ResetSession(ctx)
}
