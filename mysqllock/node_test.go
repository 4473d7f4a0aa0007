package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { locktest.Main(m) }

var (
	must, check, is = locktest.Must, locktest.Check, locktest.Is

	errWork = errors.New("the work failed")
)

var allKinds = []Kind{UniqueIndex, CAS, ForUpdate}

func nothing(context.Context) error { return nil }

// A node stands for one process. Its pool has the driver's default settings, unless its DSN says otherwise.
type node struct {
	*Locker
	*locktest.Link
	db *sql.DB
}

func cluster(t *testing.T, count int) (nodes []*node) {
	t.Helper()
	dsn := testdb.Blank(t)
	for range count {
		nodes = append(nodes, start(t, dsn, ""))
	}
	return nodes
}

// start drops dsn's own parameters.
func start(t *testing.T, dsn, parameters string) *node {
	t.Helper()
	dsn, _, _ = strings.Cut(dsn, "?")
	config, err := mysql.ParseDSN(dsn + "?" + parameters)
	must(t, err)
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	must(t, err)
	link := locktest.NewLink()
	db := sql.OpenDB(link.Wrap(connector))
	t.Cleanup(func() { link.Thaw(); check(t, db.Close()) })
	must(t, CreateTables(t.Context(), db))
	return &node{New(db), link, db}
}

func (n *node) hold(t *testing.T, name string, opts Options) locktest.Holder {
	t.Helper()
	return locktest.Hold(t, func(inside func(context.Context) error) error { return n.Do(t.Context(), name, opts, inside) })
}

func (n *node) exec(t *testing.T, statement string, args ...any) {
	t.Helper()
	_, err := n.db.ExecContext(t.Context(), statement, args...)
	must(t, err)
}

func (n *node) count(t *testing.T, query string, args ...any) (count int) {
	t.Helper()
	must(t, n.db.QueryRowContext(t.Context(), query, args...).Scan(&count))
	return count
}
