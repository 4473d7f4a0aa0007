package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"
)

// IdleTimeout is how long the server waits for a silent connection before it
// closes it and frees its locks. It bounds the harm that a frozen node can do.
const IdleTimeout = 3 * time.Second

const connectTimeout = 2 * time.Second

// timeouts are how long a connection and its server wait for each other.
type timeouts struct {
	lockWait, idle, io time.Duration
	// read is when the server ends a read, and on MariaDB any statement. It is below io, so that the server
	// stops before the connection is given up. With none, a read is interrupted when its context ends.
	read time.Duration
	// vitessTransaction stands in for idle, which Vitess lacks: it is the longest that a transaction may last.
	// With none, the limit is vttablet's.
	vitessTransaction time.Duration
}

var (
	shortTimeouts = timeouts{lockWait: time.Second, idle: IdleTimeout, io: 5 * time.Second, read: 4 * time.Second, vitessTransaction: 5 * time.Second}
	longTimeouts  = timeouts{lockWait: time.Minute, idle: 10 * time.Minute, io: 10 * time.Minute, read: 9 * time.Minute}
	// A migration may run long but is never idle, and a frozen node must give up the migration lock.
	migrating = timeouts{lockWait: time.Minute, idle: 10 * time.Second, io: time.Hour}
)

// setup overrides whatever the server and the DSN say, since correctness rests on it.
// Both servers would plan a long IN list by statistics that a sale outruns, and scan the table.
// MariaDB would also turn a long IN list into a join, and so lock rows out of order.
func (t timeouts) setup() string {
	return fmt.Sprintf("SET time_zone = '+00:00', autocommit = 1, completion_type = 'NO_CHAIN', eq_range_index_dive_limit = 0, "+
		"sql_mode = 'STRICT_ALL_TABLES,ONLY_FULL_GROUP_BY,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION', "+
		"innodb_lock_wait_timeout = %[1]d, lock_wait_timeout = %[1]d, wait_timeout = %[2]d, net_write_timeout = %[2]d, net_read_timeout = %[2]d"+
		" /*M! , in_predicate_conversion_threshold = 0, max_statement_time = %[3]d */ /*!80000 , max_execution_time = %[3]d000 */",
		t.lockWait/time.Second, t.idle/time.Second, t.read/time.Second) + Separator + "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
}

// A primaryConnector connects to whichever of a source's hosts takes writes.
type primaryConnector struct {
	source
	timeouts timeouts
}

func (s source) connector(t timeouts) driver.Connector {
	return &primaryConnector{source: s, timeouts: t}
}

func (*primaryConnector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c *primaryConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.connect(ctx)
	if err != nil || c.timeouts.read == 0 {
		return conn, err
	}
	return uninterruptedConn{diskWatcher{conn, c.hasRoom}}, nil
}

func (c *primaryConnector) connect(ctx context.Context) (Conn, error) {
	if len(c.hosts) > 1 {
		return c.findPrimary(ctx)
	}
	// A lone host is taken as it is: a replica can still serve an audit or an export.
	conn, err := c.connectTo(ctx, c.hosts[0])
	if err != nil {
		return nil, &unreachableError{err}
	}
	return conn, nil
}

func (c *primaryConnector) connectTo(ctx context.Context, host string) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	connector, err := c.hostConnector(host)
	if err != nil {
		return nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := opened.(Conn)
	ready, err := c.setUp(ctx, conn)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return ready, nil
}

func (c *primaryConnector) setUp(ctx context.Context, conn Conn) (Conn, error) {
	vitess, err := c.isVitess(ctx, conn)
	if err != nil {
		return nil, err
	}
	if vitess {
		return openVitess(ctx, conn, c.config.DBName, c.timeouts)
	}
	_, err = conn.ExecContext(ctx, c.timeouts.setup(), nil)
	return conn, err
}

func (c *primaryConnector) hostConnector(host string) (driver.Connector, error) {
	config := c.config.Clone()
	config.Addr = host
	if config.TLS != nil {
		config.TLS.ServerName, _, _ = net.SplitHostPort(host) // each host has its own name; a socket has none
	}
	config.Params = nil // they are fixedVariables
	config.Loc, config.ParseTime = time.UTC, true
	config.InterpolateParams = true // a statement is one round trip, not three
	config.ClientFoundRows = false  // version checks count the rows that changed
	config.RejectReadOnly = true    // a demoted primary's connections are dropped
	config.MultiStatements = true   // a batch's writes and its commit are one packet
	config.ColumnsWithAlias = false
	config.ReadTimeout, config.WriteTimeout = c.timeouts.io, c.timeouts.io
	config.Logger = driverLog{}
	if err := config.Apply(mysql.Charset("utf8mb4", "utf8mb4_general_ci"), mysql.TinyInt1IsBool(false), mysql.TimeTruncate(time.Microsecond)); err != nil {
		return nil, err
	}
	return mysql.NewConnector(config)
}

// Conn is all that database/sql asks of the driver's connection, and so what a wrap must pass on.
type Conn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// driverLog demotes the driver's messages: each failure also comes back as an error.
type driverLog struct{}

func (driverLog) Print(words ...any) { slog.Debug("mysql driver", "said", fmt.Sprint(words...)) }
