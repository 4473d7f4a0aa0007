package catalog_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

// A watchedConnector calls onQuery before each query.
type watchedConnector struct {
	driver.Connector
	onQuery func(context.Context)
}

func (w watchedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := w.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn.(store.Conn), w.onQuery}, nil
}

type watchedConn struct {
	store.Conn
	onQuery func(context.Context)
}

func (w watchedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	w.onQuery(ctx)
	return w.Conn.QueryContext(ctx, query, args)
}

func TestAnAbandonedSearchKeepsItsConnectionUntilTheServerHasDone(t *testing.T) {
	visit, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	queries := 0
	db := testdb.Open(t, testdb.DSN(t), func(c driver.Connector) driver.Connector {
		return watchedConnector{c, func(ctx context.Context) {
			queries++
			if hangUp(); ctx.Err() != nil {
				t.Error("the query was cancelled, which frees its connection and leaves the server at work")
			}
		}}
	})
	products := catalog.New(db, stock.New(db, nil))
	for range 2 { // the second is abandoned before it begins
		if _, err := products.Page(visit, "mug", "", 10); !errors.Is(err, context.Canceled) || queries != 1 {
			t.Errorf("got %v after %d queries", err, queries)
		}
	}
}
