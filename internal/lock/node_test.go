package lock

import (
	"errors"
	"testing"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { locktest.Main(m) }

var (
	must, check, is = locktest.Must, locktest.Check, locktest.Is

	errWork = errors.New("the work failed")
)

// A node stands for one process.
type node struct {
	*Locker
	*locktest.Link
	db *store.DB
}

func cluster(t *testing.T, count int) (nodes []*node) {
	t.Helper()
	dsn := testdb.DSN(t)
	for range count {
		link := locktest.NewLink()
		db := testdb.Open(t, dsn, link.Wrap)
		t.Cleanup(link.Thaw)
		nodes = append(nodes, &node{New(db), link, db})
	}
	return nodes
}

func (n *node) count(t *testing.T, query string) int {
	t.Helper()
	return testdb.Value[int](t, n.db, query)
}
