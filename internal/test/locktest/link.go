// Package locktest has what the tests of guards, named locks and jobs share: a link
// to the real server that can be watched, frozen and cut, and a holder that waits.
package locktest

import (
	"context"
	"database/sql/driver"
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"go.uber.org/goleak"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

// Main is testdb.Main for tests with links. It also fails on goroutines that are left.
func Main(m *testing.M) {
	// These tests mostly wait for leases to end, so more of them than cores can run at once.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	for _, network := range []string{"tcp", "unix"} {
		mysql.RegisterDialContext(network, dialer(network))
	}
	code := testdb.Run(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// A Link is one process's connections to the server.
type Link struct {
	Clock atomic.Int64 // unless 0, the Unix time at which the server's clock stands for this process
	Skew  atomic.Int64 // unless 0, by how many nanoseconds the server's clock is ahead for this process

	mu      sync.Mutex
	counts  map[string]int
	hooks   map[string]func()
	lose    string        // the query whose next statement is lost
	thawed  chan struct{} // nil unless frozen
	down    bool
	sockets []net.Conn
}

// NewLink makes a link with no connections.
func NewLink() *Link { return &Link{counts: map[string]int{}, hooks: map[string]func(){}} }

// Wrap sends a connector's connections through the link.
func (l *Link) Wrap(c driver.Connector) driver.Connector { return connector{c, l} }

// Sent counts the statements of one of sqlc's queries.
func (l *Link) Sent(query string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[query]
}

// Before runs hook ahead of each statement of a query.
func (l *Link) Before(query string, hook func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hooks[query] = hook
}

// Lose has the next statement of a query fail on its way, as when its connection breaks.
func (l *Link) Lose(query string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lose = query
}

// Freeze makes statements hang, with the connections open: the server hears nothing.
func (l *Link) Freeze() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.thawed = make(chan struct{})
}

// Thaw ends Freeze.
func (l *Link) Thaw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.thawed != nil {
		close(l.thawed)
	}
	l.thawed = nil
}

// Cut closes the node's connections and refuses new ones.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = true
	for _, socket := range l.sockets {
		_ = socket.Close()
	}
}

// Mend ends Cut.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = false
}

// pass reports whether a statement reaches the server.
func (l *Link) pass(statement string) bool {
	_, named, _ := strings.Cut(statement, "-- name: ")
	query, _, _ := strings.Cut(named, " ")
	l.mu.Lock()
	l.counts[query]++
	hook, thawed, lost := l.hooks[query], l.thawed, query != "" && query == l.lose
	if lost {
		l.lose = ""
	}
	l.mu.Unlock()
	if hook != nil {
		hook()
	}
	if thawed != nil {
		<-thawed
	}
	return !lost
}

type connector struct {
	driver.Connector
	link *Link
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(context.WithValue(ctx, linkKey{}, c.link))
	if err != nil {
		return nil, err
	}
	return &linkConn{conn.(store.Conn), c.link}, nil
}

type linkKey struct{}

// dialer gives each link its sockets to the test server, so that it can cut them.
func dialer(network string) mysql.DialContextFunc {
	return func(ctx context.Context, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if l, ok := ctx.Value(linkKey{}).(*Link); ok && err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			if l.sockets = append(l.sockets, socket); l.down {
				_ = socket.Close()
			}
		}
		return socket, err
	}
}

type linkConn struct {
	store.Conn
	link *Link
}

func (c *linkConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.admit(ctx, query); err != nil {
		return nil, err
	}
	return c.Conn.ExecContext(ctx, query, args)
}

func (c *linkConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.admit(ctx, query); err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(ctx, query, args)
}

// Close does not mind that the socket has been cut.
func (c *linkConn) Close() error {
	_ = c.Conn.Close()
	return nil
}

func (c *linkConn) admit(ctx context.Context, query string) error {
	if !c.link.pass(query) {
		return mysql.ErrInvalidConn
	}
	if now := c.link.Clock.Load(); now != 0 {
		_, err := c.Conn.ExecContext(ctx, fmt.Sprint("SET timestamp = ", now), nil)
		return err
	}
	if skew := time.Duration(c.link.Skew.Load()); skew != 0 {
		_, err := c.Conn.ExecContext(ctx, fmt.Sprintf("SET timestamp = %.6f", float64(time.Now().Add(skew).UnixMicro())/1e6), nil)
		return err
	}
	return nil
}
