package lock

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

	"github.com/go-sql-driver/mysql"
	"go.uber.org/goleak"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) {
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

// A node stands for one process. Its link to the real server can be watched, frozen and cut.
type node struct {
	*Locker
	db    *store.DB
	clock atomic.Int64 // unless 0, the Unix time that the server tells this node

	mu      sync.Mutex
	counts  map[string]int
	hooks   map[string]func()
	thawed  chan struct{} // nil unless frozen
	down    bool
	sockets []net.Conn
}

func cluster(t *testing.T, count int) []*node {
	t.Helper()
	dsn := testdb.DSN(t)
	nodes := make([]*node, count)
	for i := range nodes {
		nodes[i] = start(t, dsn)
	}
	return nodes
}

func start(t *testing.T, dsn string) *node {
	t.Helper()
	n := &node{counts: map[string]int{}, hooks: map[string]func(){}}
	n.db = testdb.Open(t, dsn, func(c driver.Connector) driver.Connector { return link{c, n} })
	n.Locker = New(n.db)
	t.Cleanup(n.thaw)
	return n
}

// sent counts the statements of one of sqlc's queries.
func (n *node) sent(query string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.counts[query]
}

// before runs hook ahead of each statement of a query.
func (n *node) before(query string, hook func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hooks[query] = hook
}

// freeze makes statements hang, with the connections open: the server hears nothing.
func (n *node) freeze() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.thawed = make(chan struct{})
}

func (n *node) thaw() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.thawed != nil {
		close(n.thawed)
	}
	n.thawed = nil
}

// cut closes the node's connections and refuses new ones.
func (n *node) cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = true
	for _, socket := range n.sockets {
		_ = socket.Close()
	}
}

func (n *node) mend() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = false
}

func (n *node) pass(statement string) {
	_, named, _ := strings.Cut(statement, "-- name: ")
	query, _, _ := strings.Cut(named, " ")
	n.mu.Lock()
	n.counts[query]++
	hook, thawed := n.hooks[query], n.thawed
	n.mu.Unlock()
	if hook != nil {
		hook()
	}
	if thawed != nil {
		<-thawed
	}
}

func (n *node) count(t *testing.T, query string) int {
	t.Helper()
	return testdb.Value[int](t, n.db, query)
}

type link struct {
	driver.Connector
	node *node
}

func (l link) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := l.Connector.Connect(context.WithValue(ctx, nodeKey{}, l.node))
	if err != nil {
		return nil, err
	}
	return &linkConn{conn.(store.Conn), l.node}, nil
}

type nodeKey struct{}

// dialer gives each node its sockets to the test server, so that it can cut them.
func dialer(network string) mysql.DialContextFunc {
	return func(ctx context.Context, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if n, ok := ctx.Value(nodeKey{}).(*node); ok && err == nil {
			n.mu.Lock()
			defer n.mu.Unlock()
			if n.sockets = append(n.sockets, socket); n.down {
				_ = socket.Close()
			}
		}
		return socket, err
	}
}

type linkConn struct {
	store.Conn
	node *node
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
	c.node.pass(query)
	if now := c.node.clock.Load(); now != 0 {
		_, err := c.Conn.ExecContext(ctx, fmt.Sprint("SET timestamp = ", now), nil)
		return err
	}
	return nil
}
